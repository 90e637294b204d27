#include "tests/support/support.h"
#include "tui/core/finder.h"
#include "tui/screen/filter.h"

#include <fnmatch.h>

static char *random_text(GRand *random, const char *const *parts, int most)
{
	GString *text = g_string_new(NULL);
	for (int count = g_rand_int_range(random, 0, most + 1); count > 0; count--)
		g_string_append(text, parts[g_rand_int_range(random, 0, (int)g_strv_length((char **)parts))]);
	return g_string_free(text, false);
}

static void globs_match_as_the_c_library_says(UNUSED_STATE)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(7);
	for (int i = 0; i < 50000; i++) {
		g_autofree char *pattern =
			random_text(random, ARGV("a", "b", "c", "*", "*", "?", "[ab]", "[!a]", "[b-d]"), 5);
		g_autofree char *text = random_text(random, ARGV("a", "b", "c", "d"), 6);
		if (filter_glob_match(pattern, text, text + strlen(text)) != (fnmatch(pattern, text, 0) == 0))
			fail_test("\"%s\" against \"%s\"", pattern, text);
	}
}

static void parameters_are_told_from_the_name(UNUSED_STATE)
{
	static const char *const cases[][2] = {
		{"plain", ""},
		{"a::f", "(int, void (*)(char)) const"},
		{"(anonymous namespace)::f", "()"},
		{"(anonymous namespace)::g", ""},
		{"f(int)::{lambda(char)#1}::operator()", "(char) const"},
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		assert_int_equal(name_without_parameters(textf("%s%s", cases[i][0], cases[i][1])),
		                 strlen(cases[i][0]));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(globs_match_as_the_c_library_says),
		TEST(parameters_are_told_from_the_name),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
