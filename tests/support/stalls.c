#include "tests/support/stalls.h"

#include "tests/support/support.h"

#define STALL_NS 200000000

const json_t *explained_request(const json_t *report, const char *request)
{
	const json_t *calls = array_at(report_probe(report, "serve"), "explained");
	const json_t *call = find_by(calls, "args.request", request);

	if (!call)
		fail_test("request %s was not explained: %s", request, describe_json(calls));
	return call;
}

static void check_lock(const json_t *call)
{
	const json_t *wait = find_by(array_at(call, "blocked"), "lock", "ledger_lock");

	assert_matches(text_at(call, "summary"), "blocked in \\w*pthread_mutex_lock on ledger_lock under "
	                                         "update_ledger, woken by auditor in audit_ledger$");
	assert_contains(stack_text(wait), "update_ledger<serve<main");
	assert_contains(stack_text(member_at(wait, "waker")), "audit_ledger<audit<");
	assert_string_equal(text_at(wait, "waker.kind"), "thread");
	assert_non_null(find_by(array_at(call, "syscalls"), "name", "futex"));
}

/* It spins until the thread's own CPU clock has gone on so far. Interrupts and a hypervisor can only add to
 * that. */
static void check_burst(const json_t *call)
{
	const json_t *samples = array_at(call, "samples");

	assert_true(number_at(call, "running_ns") >= STALL_NS / 100 * 98);
	assert_true(number_at(call, "blocked_ns") < STALL_NS / 10);
	assert_true(stacks_count(samples, "rebuild_index<serve") > stacks_count(samples, "") * 3 / 4);
	assert_sampled(samples, "", number_at(call, "running_ns") * number_at(call, "sample_hz") / 1000000000);
	if (number_at(call, "running_ns") > number_at(call, "waiting_ns"))
		assert_matches(text_at(call, "summary"), " running, in (spin|rebuild_index) ");
}

static void check_write(const json_t *call)
{
	const json_t *waits = array_at(call, "blocked");

	assert_true(number_at(call, "blocked_ns") + number_at(call, "waiting_ns") >= STALL_NS / 2);
	assert_true(stacks_sum(waits, "commit_journal<serve", "sum_ns") > number_at(call, "blocked_ns") * 9 / 10);
	assert_int_equal(number_at(find_by(array_at(call, "syscalls"), "name", "fsync"), "count"),
	                 number_at(find_by(array_at(call, "syscalls"), "name", "pwrite64"), "count"));
	if (number_at(call, "blocked_ns") > MAX(number_at(call, "running_ns"), number_at(call, "waiting_ns")))
		assert_contains(text_at(call, "summary"), "blocked in fsync under commit_journal");
}

/* On a busy machine, it waits behind other programs too. */
static void check_neighbour(const json_t *call)
{
	assert_contains(text_at(call, "summary"), "waiting for a CPU");
	assert_true(number_at(call, "waiting_ns") >= STALL_NS * 3 / 4);
	assert_non_null(find_by(array_at(call, "waiting"), "behind.comm", "neighbour"));
}

void assert_stalls_are_explained(const char *journal)
{
	const json_t *report = probetop_json("--explain", STALLS_SPEC, "--", fixture_path("stalls"), journal);

	check_lock(explained_request(report, "2000"));
	check_burst(explained_request(report, "4000"));
	if (journal)
		check_write(explained_request(report, "6000"));
	check_neighbour(explained_request(report, "8000"));
}
