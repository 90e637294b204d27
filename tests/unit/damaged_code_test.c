#include "tests/fuzz/code.h"
#include "tests/support/support.h"

#define ROUNDS 150

static void damage_and_check(const char *fixture, uint32_t seed)
{
	g_autofree char *original = NULL;
	size_t size;
	assert_true(g_file_get_contents(fixture_path(fixture), &original, &size, NULL));
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	int opened = 0;
	for (int round = 0; round < ROUNDS; round++) {
		g_autofree uint8_t *bytes = g_memdup2(original, size);
		for (int count = round; count > 0; count--)
			bytes[g_rand_int_range(random, 0, (int32_t)size)] = (uint8_t)g_rand_int(random);
		opened += check_code(bytes, size);
	}
	assert_true(opened > ROUNDS / 2);
}

static void damaged_files_give_only_safe_sites_and_ordered_rows(UNUSED_STATE)
{
	damage_and_check("arguments", 1);
	damage_and_check("arguments-clang", 2);
	damage_and_check("objects", 3);
	damage_and_check("returns", 4);
}

int main(void)
{
	const struct CMUnitTest tests[] = {TEST(damaged_files_give_only_safe_sites_and_ordered_rows)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
