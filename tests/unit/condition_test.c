#include "tests/support/support.h"
#include "tests/unit/condition_machine.h"

#include <fcntl.h>

static const ValuePlan *plan_of(const char *condition)
{
	g_autoptr(GError) error = NULL;
	ValuePlan *plan = machine_plan(condition, &error);

	if (!plan)
		fail_test("`%s` is refused: %s", condition, error->message);
	return keep(plan, (GDestroyNotify)value_plan_unref);
}

static void random_conditions_agree_with_a_plain_evaluator(UNUSED_STATE)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(15);
	int seen[TRUTH_YES + 1] = {0};

	for (int i = 0; i < 3000; i++) {
		const Formula *formula = formula_random(random);
		const ValuePlan *plan = plan_of(formula_text(formula));

		for (unsigned j = 0; j < JUDGED_CALLS; j++) {
			JudgedCall call = judged_call(j);
			bool is_kept_open;
			Truth found = machine_run(plan, &call, &is_kept_open), expected = formula_truth(formula, &call);

			if (found != expected)
				fail_test("`%s` is %d and not %d for call %u", formula_text(formula), found, expected, j);
			if (is_kept_open && formula_fails_at_entry(formula, &call))
				fail_test("`%s` keeps call %u open", formula_text(formula), j);
			seen[found]++;
		}
	}
	assert_true(seen[TRUTH_NO] > 20000 && seen[TRUTH_UNKNOWN] > 20000 && seen[TRUTH_YES] > 20000);
}

static void check_all(const char *const *conditions, Truth expected)
{
	JudgedCall call = {
		.wide = -1, .size = UINT64_MAX, .small = 7, .byte = 'a', .name = "other", .result = -22};
	bool is_kept_open;

	for (; *conditions; conditions++)
		if (machine_run(plan_of(*conditions), &call, &is_kept_open) != expected)
			fail_test("`%s` is not %d", *conditions, expected);
}

static void operators_and_names_mean_what_the_manual_says(UNUSED_STATE)
{
	check_all(ARGV("small & 4 == 4", "small&4", "wide < size", "size - 1 > 0", "1 + 2 * 3 == small",
	               "-7 / 2 == -3", "small == 1 && wide == 0 || byte", "small == 1 or wide == -1 and !box",
	               "retval == -EINVAL", "colour == EINVAL", "colour & Colour::RED", "small == SIGBUS",
	               "arg9 == SIGBUS", "arg9 == small",
	               textf("O_CREAT | O_DIRECTORY == %d", O_CREAT | O_DIRECTORY), "byte == 'a'", "name",
	               "name != (other)", "\"other\" == name", "name ~ \"o*h?r\"", "name~'*'",
	               "box != MAP_FAILED", "small % -4 == 3", "small & ~3 == 4"),
	          TRUTH_YES);
}

static void released_spellings_keep_their_meaning(UNUSED_STATE)
{
	check_all(ARGV("name == other", "name != kworker/0:1", "name != a-b.c&&small=7", "letter == a",
	               "box == NULL", "name != \"NULL\"", "colour != \"RED\"", "((small>=07 and (wide==-1)))",
	               "box < -4096", "arg9 != word", "$small == 0x7", "byte != false"),
	          TRUTH_YES);
}

static void a_hit_is_untested_only_if_the_outcome_depends_on_it(UNUSED_STATE)
{
	check_all(ARGV("small || box->held", "box->held || small", "box->held || retval < 0"), TRUTH_YES);
	check_all(ARGV("box != 0 && box->held > 1", "box->held > 1 && box", "box->held && retval > 0"), TRUTH_NO);
	check_all(ARGV("!box->held", "box->held && retval < 0", "1 / (small - 7)", "size + 1", "1 << wide"),
	          TRUTH_UNKNOWN);
}

static void what_may_be_a_slip_gets_a_note(UNUSED_STATE)
{
	assert_contains(plan_of("comm == \"work*\"")->note, "write comm ~ \"work*\"");
	assert_contains(plan_of("name == other")->note, "write (other)");
	assert_contains(plan_of("arg9 == O_CRAET")->note, "taken as the text");
	assert_contains(plan_of("small & O_RDONLY")->note, "O_ACCMODE");
	assert_null(plan_of("comm ~ \"work*\" && name == word && duration > 1.5 ms")->note);
}

static const char *repeated(const char *text, int count)
{
	return count ? textf("%s%s", text, repeated(text, count - 1)) : "";
}

static void a_mistake_has_its_column_and_what_would_do(UNUSED_STATE)
{
	const char *const rows[][2] = {
		{"1 < small < 9", "column 16.*join tests with &&"},
		{"!small == 1", "column 6.*write !\\(\\.\\.\\.\\)"},
		{"(small || wide", "column 6.*never closed"},
		{"small)", "column 11.*never opened"},
		{"small wide", "column 12.*an operator"},
		{"small + * ", "column 14"},
		{"name ~ a*", "column 13.*in quotes"},
		{"small ~ \"a\"", "column 6.*add :string"},
		{"name < \"a\"", "column 6.*==, !=, ~ and !~"},
		{"comm + 1", "column 6.*it is a string"},
		{"small / (2 - 2)", "column 12.*divides by zero"},
		{"small << 64", "column 12.*0 to 63"},
		{"size == -EINVAL", "column 6.*add :int"},
		{"small & O_CRAET", "column 14.*O_CREAT"},
		{"colour == BLUE", "column 16.*RED, EINVAL"},
		{"small > smal", "column 14.*Valid names: wide, size, small"},
		{"small == 10.0.0.1", "column 15.*in quotes"},
		{"small:ip == \"10.0.0\"", "column 18.*an IPv4 address"},
		{"small:ip < \"10.0.0.1\"", "column 15.*mask one"},
		{"small > 5ms", "column 14.*without a unit"},
		{"5 < duration", "column 6.*with its unit"},
		{"in(f x)", "column 9.*one point"},
		{"in(f .. g)", "column 9.*one point"},
		{textf("%ssmall", repeated("(", 33)), "column 38.*at most 32 deep"},
		{textf("%s1", repeated("small||", 32)), "column 230.*at most 32 tests"},
		{textf("%s1", repeated("1+", 200)), "column \\d+.*at most 256"},
		{textf("name == \"%s\"", repeated("a", 257)), "column 6.*at most 256 bytes"},
		{textf("%s1", repeated(textf("name == %s ||", repeated("a", 200)), 3)),
	     "column \\d+.*512 bytes in all"},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
		g_autoptr(GError) error = NULL;

		if (machine_plan(rows[i][0], &error))
			fail_test("`%s` is accepted", rows[i][0]);
		assert_matches(error->message, rows[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(random_conditions_agree_with_a_plain_evaluator),
		TEST(operators_and_names_mean_what_the_manual_says),
		TEST(released_spellings_keep_their_meaning),
		TEST(a_hit_is_untested_only_if_the_outcome_depends_on_it),
		TEST(what_may_be_a_slip_gets_a_note),
		TEST(a_mistake_has_its_column_and_what_would_do),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
