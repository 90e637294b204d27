/* What it costs to time a function that cannot have a return probe, and how many can do without a step. */
#include "tests/bench/workload.h"

#include "symbols/sites/exits.h"
#include "symbols/sites/stand_ins.h"

#define CALLS 10000
#define ROUNDS 31
#define GOAL_COUNTS 3

static void compare(const char *what, const char *fixture, char work, const char *function,
                    const char *values)
{
	Workload *plain = workload_start(fixture, NULL);
	Workload *counted = workload_start(fixture, NULL);
	Workload *timed = workload_start(fixture, NULL);

	workload_trace(counted, "--count", function);
	workload_trace(timed, "--latency", textf("%s %s", function, values));
	workloads_alternate(WORKLOADS(plain, counted, timed), work, CALLS, ROUNDS);
	assert_int_equal(report_hits(probetop_stop(counted->tracer), function), counted->done);
	assert_int_equal(number_at(report_probe(probetop_stop(timed->tracer), function), "latency.count"),
	                 timed->done);
	table_row("%s | %.0f | %.0f | %s | %s", what, added_ns(timed, plain), added_ns(counted, plain),
	          added_ratio_text(timed, counted, plain),
	          goal_text(added_ns(timed, plain) / added_ns(counted, plain), "", GOAL_COUNTS));
}

static void latency(UNUSED_STATE)
{
	table_begin("Latency where no return probe is safe", "Function | Timed, ns | Counted, ns | Ratio | Goal");
	compare("C++ that may throw", "timed_throwing", 'c', "target", "");
	compare("The same, called through a pointer", "timed_throwing", 'p', "virtual_target", "");
	compare("Go, whose caller tests the result", "timed_go", 't', "main.target", "");
	compare("Go, whose caller overwrites the result at once", "timed_go", 'c', "main.target", "");
	compare("The same, with only its argument asked for", "timed_go", 'c', "main.target", "value");
}

typedef enum {
	BEFORE_RETURNS,
	AFTER_CALLS,
	RETURN_PROBE,
	AFTER_SOME_CALLS,
	STEPPED,
	WAYS,
} Way;

static bool is_never_too_busy(G_GNUC_UNUSED const void *data, G_GNUC_UNUSED uint64_t jump)
{
	return false;
}

static Way way_of(Module *module, uint64_t entry, GArray *returns)
{
	g_autoptr(GArray) before = g_array_new(FALSE, FALSE, sizeof(StandIn));
	const ProcessorFacts *processor = processor_facts();
	CallerNeeds needs = {.is_too_busy = is_never_too_busy};
	bool are_emulated = true;

	stand_ins_before_returns(module, entry, returns, before);
	if (returns->len == 0)
		return BEFORE_RETURNS;
	needs.result.bytes[processor->c.results[0]] = sizeof(int);

	g_autoptr(GArray) after =
		stand_ins_know_callers(module, entry) ? stand_ins_after_calls(module, entry, &needs) : NULL;

	for (guint i = 0; after && i < after->len; i++)
		are_emulated &= g_array_index(after, StandIn, i).emulated;
	if (after && are_emulated)
		return AFTER_CALLS;
	return exits_allow_return_probe(module, entry) ? RETURN_PROBE : after ? AFTER_SOME_CALLS : STEPPED;
}

static void survey(const char *name, const char *path)
{
	g_autoptr(Module) module = module_open(path, NULL, NULL);
	g_autoptr(GString) shares = g_string_new(NULL);
	int functions = 0, counts[WAYS] = {0};

	assert_non_null(module);

	const GArray *extents = module_extents(module);

	for (guint i = 0; i < extents->len; i++) {
		uint64_t entry = g_array_index(extents, Extent, i).start;
		Exits exits;

		if (!site_is_entry(module, entry) || !exits_find(module, entry, &exits, NULL))
			continue;
		if (exits.returns->len > 0) {
			functions++;
			counts[way_of(module, entry, exits.returns)]++;
		}
		exits_clear(&exits);
	}
	assert_true(functions > 0);
	for (Way way = 0; way < WAYS; way++)
		g_string_append_printf(shares, " | %.0f%%", 100.0 * counts[way] / functions);
	table_row("%s | %d%s", name, functions, shares->str);
}

static void real_programs(UNUSED_STATE)
{
	table_begin("How returns are seen, with a 32-bit result",
	            "File | Functions | Before each return | After each call | Return probe | After some calls | "
	            "Stepped");
	survey("libc", loaded_library("libc.so.6"));
	survey("redis", private_copy("redis-check-rdb"));
	survey("nginx", private_copy("nginx"));
	survey("a Go program", fixture_path("timed_go"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {TEST(latency), TEST(real_programs)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
