/* Python's own functions are in every stack. */
#include "tests/support/python.h"
#include "tests/support/support.h"

static void stacks_equal_tracebacks(UNUSED_STATE)
{
	python_assert_stacks(SYSTEM_PYTHON);
}

int main(void)
{
	const struct CMUnitTest tests[] = {TEST(stacks_equal_tracebacks)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
