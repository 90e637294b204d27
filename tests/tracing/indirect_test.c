/* The fixture aborts if a probe changes any result. */
#include "tests/support/support.h"

static void assert_rounds(const json_t *report, int64_t rounds)
{
	for (const char *const *name = ARGV("memset", "memcpy", "strlen", "strchr"); *name; name++) {
		const json_t *probe = report_probe(report, *name);
		if (number_at(probe, "hits") != rounds || number_at(probe, "latency.count") != rounds)
			fail_test("expected %d calls: %s", (int)rounds, describe_json(probe));
	}
}

#define OWN_CALLS                                                                                            \
	"--latency", "libc:memset if arg2 == 777", "--latency", "libc:memcpy if arg2 == 777", "--latency",       \
		"libc:strlen if retval == 777", "--latency", "libc:strchr if arg1:u8 == 33"

static void the_implementation_in_use_is_probed_in_a_launched_command(UNUSED_STATE)
{
	Child *probetop = probetop_run("-b", "-f", "json", OWN_CALLS, "--", fixture_path("vectors"));
	json_t *report = probetop_finish(probetop);
	assert_int_equal(number_at(report, "target.exit_code"), 0);
	assert_rounds(report, fixture_number(probetop, "rounds"));
}

/* Its environment makes the fixture choose otherwise than probetop's own copy of the library would. */
static void a_running_process_is_probed_where_it_has_chosen(UNUSED_STATE)
{
	const char *tunables =
		"GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX512F,-AVX512VL,-AVX2,-AVX_Fast_Unaligned_Load";
	Child *fixture =
		child_start(ARGV(fixture_path("vectors")), &(ChildOptions){.environment = ARGV(tunables)});
	child_wait_for_out(fixture, "ready");
	Child *probetop = probetop_start("-p", child_pid_text(fixture), OWN_CALLS);
	fixture_finish(fixture);
	assert_rounds(probetop_finish(probetop), fixture_number(fixture, "rounds"));
}

static void a_static_program_is_probed_before_it_has_chosen(UNUSED_STATE)
{
	Child *probetop = probetop_run("-b", "-f", "json", "--count", "memset if arg2 == 777", "--",
	                               fixture_path("vectors-static"));
	assert_int_equal(report_hits(probetop_finish(probetop), "memset"), fixture_number(probetop, "rounds"));
}

#ifdef __x86_64__
static void functions_that_start_with_a_vector_instruction_are_unharmed(UNUSED_STATE)
{
	Child *probetop = probetop_run("-b", "-f", "json", "--count", "spread", "--latency", "merge", "--",
	                               fixture_path("vectors"));
	json_t *report = probetop_finish(probetop);
	int64_t calls = fixture_number(probetop, "vector");
	if (calls == 0) {
		print_message("this processor has no AVX2\n");
		skip();
	}
	assert_int_equal(number_at(report, "target.exit_code"), 0);
	assert_int_equal(report_hits(report, "spread"), calls);
	assert_int_equal(number_at(report_probe(report, "merge"), "latency.count"), calls);
}
#endif

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_running_process_is_probed_where_it_has_chosen),
		TEST(a_static_program_is_probed_before_it_has_chosen),
		TEST(the_implementation_in_use_is_probed_in_a_launched_command),
#ifdef __x86_64__
		TEST(functions_that_start_with_a_vector_instruction_are_unharmed),
#endif
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
