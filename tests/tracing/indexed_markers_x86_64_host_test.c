#include "tests/support/support.h"

static void an_operand_with_an_index_register_is_read(UNUSED_STATE)
{
	for (const char *const *name = ARGV("indexed_x86_64", "indexed_x86_64-fixed"); *name; name++) {
		assert_matches(output_of("readelf", "-n", fixture_path(*name)),
		               "Arguments: 8@\\(%\\w+,%\\w+,8\\) -4@\\w*\\(.*,4\\)");

		const json_t *report =
			probetop_json("--count", "usdt:shop:sale by arg0:string,arg1", "--", fixture_path(*name));
		const json_t *groups = array_at(report_probe(report, "shop:sale"), "groups");

		assert_int_equal(number_at(find_by(groups, "key.arg0:string", "atlas"), "hits"), 3);
		assert_int_equal(number_at(find_by(groups, "key.arg0:string", "road"), "key.arg1"), -20);
		assert_int_equal(number_at(find_by(groups, "key.arg0:string", "tide"), "key.arg1"), 300);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {TEST(an_operand_with_an_index_register_is_read)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
