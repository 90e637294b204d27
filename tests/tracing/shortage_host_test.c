/* probetop with too few file descriptors. */
#include "tests/support/support.h"

static void it_says_so_wherever_they_run_out(UNUSED_STATE)
{
	Child *fixture = fixture_start("paths", "1");
	int limit = 16;

	for (;; limit += 1 + limit / 12) {
		Child *probetop =
			child_run(ARGV("prlimit", textf("--nofile=%d", limit), probetop_path(), "-f", "json", "-d",
		                   "0.05", "--count", "leaf", "-p", child_pid_text(fixture)),
		              NULL);

		if (child_wait(probetop) == 0) {
			assert_string_equal(text_at(report_probe(probetop_finish(probetop), "leaf"), "state"),
			                    "attached");
			break;
		}
		assert_int_equal(child_wait(probetop), 1);
		assert_contains(child_err(probetop), "run out of file descriptors");
		assert_lacks(child_err(probetop), "has exited");
	}
	assert_in_range(limit, 32, 256);
	fixture_finish(fixture);
}

int main(void)
{
	const struct CMUnitTest tests[] = {TEST(it_says_so_wherever_they_run_out)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
