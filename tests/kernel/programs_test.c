/* Each kernel's verifier has limits of its own, and each processor's programs need a different stack. */
#include "tests/support/support.h"

static void the_kernel_accepts_every_program(UNUSED_STATE)
{
	const char *log = scratch_write("verifier.log", "");
	Child *doctor = child_run(ARGV(probetop_path(), "--doctor"),
	                          &(ChildOptions){.environment = ARGV(textf("PROBETOP_BPF_LOG=%s", log))});

	child_succeed(doctor);
	if (text_match(child_out(doctor), "refused"))
		fail_test("%s%s", child_out(doctor), output_of("tail", "-n", "40", log));
	assert_matches(child_out(doctor), "^context switches +yes");
}

int main(void)
{
	const struct CMUnitTest tests[] = {TEST(the_kernel_accepts_every_program)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
