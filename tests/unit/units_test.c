#include "engine/export/units.h"
#include "tests/support/support.h"

#define SECOND UINT64_C(1000000000)

static void counts_keep_three_digits_across_each_boundary(UNUSED_STATE)
{
	assert_string_equal(units_count(999).text, "999");
	assert_string_equal(units_count(1000).text, "1.00k");
	assert_string_equal(units_count(9996).text, "10.0k");
	assert_string_equal(units_count(48240).text, "48.2k");
	assert_string_equal(units_count(999499).text, "999k");
	assert_string_equal(units_count(999500).text, "1.00M");
	assert_string_equal(units_exact(UINT64_MAX).text, "18446744073709551615");
}

static void a_slow_rate_is_not_shown_as_none(UNUSED_STATE)
{
	assert_string_equal(units_rate(1, 2 * SECOND).text, "0.50");
	assert_string_equal(units_rate(1, 3600 * SECOND).text, "<0.01");
	assert_string_equal(units_rate(0, SECOND).text, "0");
	assert_string_equal(units_rate(5, 0).text, "0");
}

static void durations_and_sizes_change_unit(UNUSED_STATE)
{
	assert_string_equal(units_duration(850).text, "850ns");
	assert_string_equal(units_duration(1100).text, "1.10us");
	assert_string_equal(units_duration(4 * SECOND).text, "4.00s");
	assert_string_equal(units_duration(725 * SECOND).text, "12m05s");
	assert_string_equal(units_duration(11220 * SECOND).text, "3h07m");
	assert_string_equal(units_bytes(512).text, "512B");
	assert_string_equal(units_bytes(1536).text, "1.50KiB");
	assert_string_equal(units_bytes(212 << 20).text, "212MiB");
}

static void only_the_whole_is_a_hundred_percent(UNUSED_STATE)
{
	assert_string_equal(units_share(999999, 1000000).text, "99.9%");
	assert_string_equal(units_share(7, 7).text, "100%");
	assert_string_equal(units_share(1, 1000000).text, "<0.1%");
	assert_string_equal(units_share(0, 0).text, "0%");
}

static void no_value_is_wider_than_promised(UNUSED_STATE)
{
	for (uint64_t value = 1; value < UINT64_MAX / 2; value += value / 500 + 1) {
		assert_in_range(strlen(units_count(value).text), 1, 5);
		assert_in_range(strlen(units_rate(value, 7 * SECOND).text), 1, 5);
		assert_in_range(strlen(units_duration(value).text), 1, 6);
		assert_in_range(strlen(units_bytes(value).text), 1, 7);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(counts_keep_three_digits_across_each_boundary),
		TEST(a_slow_rate_is_not_shown_as_none),
		TEST(durations_and_sizes_change_unit),
		TEST(only_the_whole_is_a_hundred_percent),
		TEST(no_value_is_wider_than_promised),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
