#include "tests/support/support.h"

static void every_site_is_counted_and_the_semaphore_is_raised(UNUSED_STATE)
{
	Child *probetop = probetop_run("-b", "-f", "json", "--count", "usdt:shop:sale", "--count",
	                               "usdt:marked:shop:stock-taken", "--", fixture_path("marked"));
	json_t *report = probetop_finish(probetop);

	assert_int_equal(report_hits(report, "shop:sale"), fixture_number(probetop, "shop:sale"));
	assert_int_equal(fixture_number(probetop, "shop:stock__taken"), 10);
	assert_int_equal(report_hits(report, "shop:stock__taken"), 10);
}

static void the_semaphore_falls_again_on_detaching(UNUSED_STATE)
{
	Child *fixture = fixture_start("marked");

	probetop_stop(probetop_start("-p", child_pid_text(fixture), "--count", "usdt:shop:*"));
	fixture_finish(fixture);
	assert_int_equal(fixture_number(fixture, "shop:stock__taken"), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(every_site_is_counted_and_the_semaphore_is_raised),
		TEST(the_semaphore_falls_again_on_detaching),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
