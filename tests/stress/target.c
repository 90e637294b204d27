#include "tests/stress/target.h"

#include <stdio.h>
#include <string.h>

int roll(int sides)
{
	static GRand *dice;
	if (!dice) {
		const char *chosen = g_getenv("STRESS_SEED");
		uint32_t seed = chosen ? g_ascii_strtoull(chosen, NULL, 10) : g_random_int();
		printf("STRESS_SEED=%u\n", seed);
		dice = g_rand_new_with_seed(seed);
	}
	return g_rand_int_range(dice, 0, sides);
}

const char *one_of(const char *const *choices)
{
	return choices[roll((int)g_strv_length((char **)choices))];
}

void toil_await_round(Child *toil)
{
	size_t before = child_out_length(toil);
	WAIT_UNTIL(child_out_length(toil) > before);
}

void toil_finish_unharmed(Child *toil)
{
	const char *expected = text_match(output_of(fixture_path("toil")), "^checksum \\d+$");
	fixture_finish(toil);
	g_auto(GStrv) lines = g_strsplit(child_out(toil), "\n", -1);
	for (char **line = lines; *line; line++)
		if (**line && strcmp(*line, "ready") != 0)
			assert_string_equal(*line, expected);
	printf("the target's %u rounds all gave %s\n", g_strv_length(lines) - 2, expected);
}
