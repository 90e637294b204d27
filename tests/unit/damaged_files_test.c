#include "tests/fuzz/elf.h"
#include "tests/support/support.h"

static void damage_and_check(const char *fixture, int rounds, int most_bytes)
{
	g_autofree char *original = NULL;
	g_autoptr(GRand) random = g_rand_new_with_seed(g_str_hash(fixture));
	size_t size;
	int opened = 0;

	assert_true(g_file_get_contents(fixture_path(fixture), &original, &size, NULL));
	for (int round = 0; round < rounds; round++) {
		g_autofree uint8_t *bytes = g_memdup2(original, size);

		for (int count = g_rand_int_range(random, 1, most_bytes); count > 0; count--)
			bytes[g_rand_int_range(random, 0, (int32_t)size)] = (uint8_t)g_rand_int(random);
		opened +=
			check_elf(bytes, round % 10 == 0 ? (size_t)g_rand_int_range(random, 0, (int32_t)size) : size);
	}
	assert_true(opened > rounds / 2);
}

static void a_cut_or_corrupt_file_is_listed_safely_or_refused(UNUSED_STATE)
{
	for (const char *const *fixture = ARGV("folded", "names-clang", "panel", "marked", "libversions.so");
	     *fixture; fixture++)
		damage_and_check(*fixture, 100, 60);
	damage_and_check("tollgate-stripped", 10, 2000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {TEST(a_cut_or_corrupt_file_is_listed_safely_or_refused)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
