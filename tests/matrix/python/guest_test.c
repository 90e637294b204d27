/* Python's frames under the oldest kernel, on each processor. GUEST_PYTHON names another than the guest's. */
#include "tests/support/python.h"
#include "tests/support/support.h"

static const char *python(void)
{
	return g_getenv("GUEST_PYTHON") ?: SYSTEM_PYTHON;
}

static void a_user_probe_and_a_kernel_function_have_the_stacks_of_tracebacks(UNUSED_STATE)
{
	const char *function =
		text_match(output_of("uname", "-m"), "aarch64") ? "k:__arm64_sys_getppid" : "k:__do_sys_getppid";
	Child *script = fixture_start(python(), python_script("stacks.py"));
	Child *probetop = probetop_start("-p", child_pid_text(script), "--max-overhead", "100", "--stacks",
	                                 "libc:getppid", "--stacks", function);

	fixture_finish(script);

	json_t *report = probetop_finish(probetop);

	python_assert_same_stacks(array_at(report, "probes.0.stacks"), child_out(script));
	python_assert_same_stacks(array_at(report, "probes.1.stacks"), child_out(script));
}

static void waits_have_them_and_those_for_the_gil_are_named(UNUSED_STATE)
{
	Child *script = fixture_start(python(), python_script("scenes.py"), "contend");
	Child *probetop = probetop_start("-p", child_pid_text(script), "--offcpu");

	fixture_finish(script);
	python_assert_gil_is_named(probetop_finish(probetop));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_user_probe_and_a_kernel_function_have_the_stacks_of_tracebacks),
		TEST(waits_have_them_and_those_for_the_gil_are_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
