/* Kernel functions, by each mechanism that this kernel has, against the reads that the fixture is known to
 * make. */
#include "tests/support/support.h"

#include <fcntl.h>
#include <unistd.h>

#define ROUNDS 5
/* More than the return probes of two CPUs can wait for. */
#define WAITERS 16
/* Of /dev/zero, as the kernel writes it. */
#define ZERO_DEVICE (1 << 20 | 5)
#define FILE_NAME "file->f_path.dentry->d_name.name:string"

static Child *start_with(const char *mechanism, const char *const *arguments)
{
	ChildOptions options = {.environment = ARGV(textf("PROBETOP_KERNEL_MECHANISM=%s", mechanism))};
	Child *probetop = child_start(argv_join(ARGV(probetop_path(), "-b", "-f", "json"), arguments), &options);
	probetop_wait_until_tracing(probetop);
	return probetop;
}

static void check_zero_reads(const json_t *report)
{
	const json_t *events = array_at(report, "events");
	assert_int_equal(json_array_size(events), 2 * ROUNDS);
	for (size_t round = 0; round < ROUNDS; round++) {
		const json_t *user = json_array_get(events, 2 * round),
					 *kernel = json_array_get(events, 2 * round + 1);
		assert_string_equal(text_at(user, "args.round"), textf("%zu", round));
		assert_string_equal(text_at(kernel, "probe"), "vfs_read");
		assert_string_equal(text_at(kernel, "args.count"), "1234");
		assert_string_equal(text_at(kernel, "args.file->f_inode->i_rdev"), textf("%d", ZERO_DEVICE));
		assert_string_equal(json_string_value(json_object_get(member_at(kernel, "args"), FILE_NAME)),
		                    "\"zero\"");
		assert_string_equal(text_at(kernel, "return"), "1234");
	}

	const json_t *stacks = report_stacks(report, "read_zero");
	assert_int_equal(stacks_count(stacks, "read_zero<vfs_read<ksys_read"), ROUNDS);
	assert_int_equal(stacks_count(stacks, "read<read_zeros<main"), ROUNDS);
	assert_int_equal(stacks_count_complete(stacks), ROUNDS);
	assert_string_equal(text_at(stacks, "0.frames.0.function"), "read_zero");
}

/* Reads of the pipe are told by their result, so their stacks are taken at the return. */
static json_t *trace_reads(const char *mechanism, Child *fixture)
{
	Child *bystander = fixture_start("reader", "3");
	Child *probetop = start_with(
		mechanism, ARGV("-p", child_pid_text(fixture), "--events", "before_read", "--events",
	                    ("k:vfs_read count retval file->f_inode->i_rdev " FILE_NAME " if count == 1234"),
	                    "--stacks", "k:read_zero", "--latency", "k:ksys_read if count == 77 && retval == 77",
	                    "--stacks", "k:ksys_read"));
	fixture_finish(bystander);
	fixture_finish(fixture);
	json_t *report = probetop_finish(probetop);
	check_zero_reads(report);

	const json_t *latency = member_at(report_probe(report, "ksys_read"), "latency");
	const json_t *stacks = report_stacks(report, "ksys_read");
	assert_in_range(number_at(latency, "min_ns"), fixture_number(fixture, "least_wait_ns"),
	                number_at(latency, "max_ns"));
	assert_true(number_at(latency, "max_ns") <= fixture_number(fixture, "longest_wait_ns"));
	assert_int_equal(stacks_count(stacks, "read<wait_on_pipe"), number_at(latency, "count"));
	assert_string_equal(text_at(stacks, "0.frames.0.function"), "ksys_read");
	assert_string_not_equal(text_at(stacks, "0.frames.1.function"), "ksys_read");
	assert_null(text_match(text_at(stacks, "0.frames.1.function"), "^(0x|bpf_)"));
	return report;
}

static void every_measure_matches_the_fixture_by_the_best_mechanism(UNUSED_STATE)
{
	json_t *report = trace_reads("", fixture_start("reader", G_STRINGIFY(ROUNDS), "2"));
	assert_int_equal(number_at(report_probe(report, "ksys_read"), "latency.count"), 2);
	assert_nothing_lost(report);
}

static void return_probes_account_for_the_returns_that_they_miss(UNUSED_STATE)
{
	bool has_multi = g_str_equal(g_getenv("TEST_GUEST"), "6.12");
	json_t *report = trace_reads(has_multi ? "multi" : "kprobe",
	                             fixture_start("reader", G_STRINGIFY(ROUNDS), G_STRINGIFY(WAITERS)));
	const json_t *latency = member_at(report_probe(report, "ksys_read"), "latency");
	assert_true(number_at(latency, "unfinished") > 0);
	assert_int_equal(number_at(latency, "count") + number_at(latency, "unfinished"), WAITERS);
}

/* Where the kernel preempts itself, a thread that is preempted in a trampoline shuts the others out of it. */
static void trampolines_tell_of_the_returns_that_they_miss(UNUSED_STATE)
{
	Child *fixture = fixture_start("reader", "1", G_STRINGIFY(WAITERS), "together");
	Child *probetop = start_with("", ARGV("-p", child_pid_text(fixture), "--stacks", "k:ksys_read",
	                                      "--latency", "k:ksys_read if count == 77 && retval == 77"));
	fixture_finish(fixture);

	const json_t *probe = report_probe(probetop_finish(probetop), "ksys_read");
	int64_t timed = number_at(probe, "latency.count");

	/* Linux 6.1 has no trampolines on arm64, and a return that a kprobe misses leaves its call unfinished. */
	if (!strstr(text_at(probe, "sites"), "fexit"))
		timed += number_at(probe, "latency.unfinished");

	/* The last of the warnings has the total. */
	const char *skipped =
		text_match(child_err(probetop), "(?s).*skipped hits [^(]*\\((\\d+) (?:so far|in all)");
	assert_in_range(timed, MAX(WAITERS - g_ascii_strtoll(skipped ?: "0", NULL, 10), 0), WAITERS);
}

static bool has_counted_an_open(Child *probetop)
{
	close(open("/dev/net/tun", O_RDWR | O_CLOEXEC));
	return text_match(child_out(probetop), "^ *[1-9]\\d* .* tun_chr_open +tun");
}

static void the_whole_machine_is_traced_by_process_with_modules_loaded_later(UNUSED_STATE)
{
	Child *first = fixture_start("reader", "3"), *second = fixture_start("reader", "4");
	Child *probetop =
		child_start(ARGV(probetop_path(), "-b", "-i", "1", "--by-process", "--count", "k:read_zero",
	                     "--count", "k:tun:tun_chr_open", "--count", "k:*sys_bpf"),
	                NULL);
	probetop_wait_until_tracing(probetop);
	assert_contains(child_err(probetop), "its module is not loaded");
	assert_contains(child_err(probetop), "that tracing itself depends on");
	fixture_finish(first);
	fixture_finish(second);
	output_of("modprobe", "tun");
	WAIT_UNTIL(has_counted_an_open(probetop));
	child_signal(probetop, SIGINT);
	child_succeed(probetop);
	assert_matches(child_out(probetop), textf("^ *3 .*reader \\(%d\\)", child_pid(first)));
	assert_matches(child_out(probetop), textf("^ *4 .*reader \\(%d\\)", child_pid(second)));
	assert_null(text_match(child_out(probetop), "^ *[1-9]\\d* .* __sys_bpf "));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(every_measure_matches_the_fixture_by_the_best_mechanism),
		TEST(return_probes_account_for_the_returns_that_they_miss),
		TEST(trampolines_tell_of_the_returns_that_they_miss),
		TEST(the_whole_machine_is_traced_by_process_with_modules_loaded_later),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
