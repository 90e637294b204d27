/* The floor of a latency is made of the traps that calls really take. */
#include "tests/support/support.h"

static void stepped_candidates_and_sites_on_the_way_raise_the_floor(UNUSED_STATE)
{
	Child *probetop = probetop_run("-b", "-f", "json", "--latency", "emulated", "--latency", "indirect",
	                               "--latency", "jumping", "--", fixture_path("traps_x86_64"));
	json_t *report = probetop_finish(probetop);
	int64_t lowest = number_at(report_probe(report, "emulated"), "latency.floor_ns");

	assert_true(lowest > 0);
	for (const char *const *name = ARGV("indirect", "jumping"); *name; name++) {
		const json_t *probe = report_probe(report, *name);

		assert_int_equal(number_at(probe, "latency.count"), fixture_number(probetop, "rounds"));
		/* A single step takes a second trap, where the emulated function's time holds about one. */
		if (2 * number_at(probe, "latency.floor_ns") < 3 * lowest)
			fail_test("the floor should be well above %d ns: %s", (int)lowest, describe_json(probe));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {TEST(stepped_candidates_and_sites_on_the_way_raise_the_floor)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
