/* Runs in a guest. One test for each build of probetop that PROBETOP_BUILDS names. */
#include "tests/support/support.h"

/* The rows of --doctor that must say yes wherever the full tier runs. */
static const char *const ALWAYS[] = {
	"BPF programs", "uprobes",         "tracepoints", "timer samples",    "context switches",
	"heap probes",  "call breakdowns", "kprobes",     "kernel functions", NULL,
};

static const char *const *further_abilities(const char *guest)
{
	static const char *const none[] = {NULL};
	static const char *const trampolines[] = {"fentry and fexit", NULL};
	static const char *const some[] = {"fentry and fexit", "multi-uprobes", NULL};
	static const char *const all[] = {"fentry and fexit", "multi-uprobes", "multi-kprobes", NULL};
	bool is_arm64 = text_match(output_of("uname", "-m"), "aarch64");

	if (text_match(guest, "^6\\.1(-|$)"))
		return is_arm64 ? none : trampolines;
	return is_arm64 && g_str_has_prefix(guest, "6.12") ? some : all;
}

static void assert_rows(const char *table, const char *const *rows, const char *answer)
{
	for (; *rows; rows++)
		assert_matches(table, textf("^%s +%s", *rows, answer));
}

static Child *count_calls(const char *probetop)
{
	return child_run(ARGV(probetop, "-f", "json", "--count", "leaf", "--", fixture_path("paths"), "10"),
	                 NULL);
}

static void loads_every_program_and_counts_exactly(void **state)
{
	const char *probetop = source_path(*state), *log = scratch_write("verifier.log", "");
	ChildOptions options = {.environment = ARGV(textf("PROBETOP_BPF_LOG=%s", log))};
	Child *doctor = child_run(ARGV(probetop, "--doctor"), &options);

	child_succeed(doctor);
	if (text_match(child_out(doctor), "refused"))
		fail_test("%s%s", child_out(doctor), output_of("tail", "-n", "40", log));
	assert_matches(child_out(doctor), ": full tier$");
	assert_rows(child_out(doctor), ALWAYS, "yes");
	assert_rows(child_out(doctor), further_abilities(g_getenv("TEST_GUEST")), "yes");

	Child *counter = count_calls(probetop);

	assert_int_equal(report_hits(probetop_finish(counter), "leaf"), fixture_number(counter, "leaf"));
}

int main(void)
{
	g_auto(GStrv) builds = g_strsplit(g_getenv("PROBETOP_BUILDS") ?: "", " ", -1);
	guint count = g_strv_length(builds);
	g_autofree struct CMUnitTest *tests = g_new0(struct CMUnitTest, count);

	if (count == 0 || !g_getenv("TEST_GUEST"))
		g_error("run this with make check-kernels");
	for (guint i = 0; i < count; i++)
		tests[i] = (struct CMUnitTest){builds[i], loads_every_program_and_counts_exactly, scope_begin,
		                               scope_end, builds[i]};
	return _cmocka_run_group_tests("loading", tests, count, NULL, NULL) != 0;
}
