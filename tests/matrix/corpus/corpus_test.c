/* One test for each cell that `run` has left in build/matrix/. Writes their sums there, as table.md. */
#include "tests/matrix/corpus/judge.h"
#include "tests/support/support.h"

#include <glob.h>

/* Of all cells together, and of each. clang's link-time optimisation stops passing up to one in seven. */
#define SCALARS_READ_PERCENT 95
#define CELL_SCALARS_READ_PERCENT 85

static const char *const HEADINGS[] = {
	[GROUP_SCALARS] = "Scalar parameters", [GROUP_FLOATS] = "Floats",    [GROUP_RESULTS] = "Results",
	[GROUP_MEMBERS] = "Members",           [GROUP_REGISTERS] = "`argN`",
};

/* Score by the first two columns of the table. */
static GTree *rows;
static Score total;

static void add_score(Score *sum, const Score *score)
{
	sum->builds += score->builds;
	sum->harmed += score->harmed;
	sum->calls += score->calls;
	sum->miscounted += score->miscounted;
	sum->wrong += score->wrong;
	for (Group group = 0; group < GROUPS; group++) {
		sum->asked[group] += score->asked[group];
		sum->read[group] += score->read[group];
	}
}

static void record(const char *folder, const Score *score)
{
	const char *compiler = text_match(file_text(textf("%s/facts", folder)), "^compiler (.*)");
	const char *key = textf("%s | %s", g_str_has_suffix(folder, "arm64") ? "arm64" : "x86-64", compiler);

	if (!g_tree_lookup(rows, key))
		g_tree_insert(rows, g_strdup(key), g_new0(Score, 1));
	add_score(g_tree_lookup(rows, key), score);
	add_score(&total, score);
}

static void free_text(void *text)
{
	g_string_free(text, true);
}

static GString *new_text(void)
{
	return keep(g_string_new(NULL), free_text);
}

static void is_unharmed_and_reported_truly(void **state)
{
	const char *folder = *state;
	GString *faults = new_text(), *unread = new_text();
	Score score = {0};

	if (g_file_test(textf("%s/skipped", folder), G_FILE_TEST_EXISTS)) {
		print_message("%s", file_text(textf("%s/build.log", folder)));
		skip();
	}
	judge_cell(folder, &score, faults, unread);
	record(folder, &score);
	assert_true(g_file_set_contents(textf("%s/unread", folder), unread->str, -1, NULL));
	if (100 * score.read[GROUP_SCALARS] < CELL_SCALARS_READ_PERCENT * score.asked[GROUP_SCALARS])
		g_string_append_printf(faults, "only %d of %d scalar parameters were read: see %s/unread\n",
		                       score.read[GROUP_SCALARS], score.asked[GROUP_SCALARS], folder);
	if (faults->len)
		fail_test("%.6000s", faults->str);
}

static void nearly_all_scalar_parameters_are_read(UNUSED_STATE)
{
	print_message("%d of %d were read\n", total.read[GROUP_SCALARS], total.asked[GROUP_SCALARS]);
	assert_true(100 * total.read[GROUP_SCALARS] >= SCALARS_READ_PERCENT * total.asked[GROUP_SCALARS]);
}

static gboolean append_row(void *key, void *value, void *table)
{
	const Score *score = value;

	g_string_append_printf(table, "| %s | %d | %d | %d | %d | %d |", (char *)key, score->builds, score->calls,
	                       score->harmed, score->miscounted, score->wrong);
	for (Group group = 0; group < G_N_ELEMENTS(HEADINGS); group++) {
		/* Rounded down, so that 100% means all. */
		int thousandths = score->asked[group] ? (int)(1000LL * score->read[group] / score->asked[group]) : -1;

		g_string_append(table, thousandths < 0 ? " |" : textf(" %g%% |", thousandths / 10.0));
	}
	g_string_append_c(table, '\n');
	return false;
}

static int write_table(UNUSED_STATE)
{
	g_autoptr(GString) table =
		g_string_new("| Processor | Compiler | Builds | Calls | Harmed | Miscounted | Wrong |");

	for (Group group = 0; group < G_N_ELEMENTS(HEADINGS); group++)
		g_string_append_printf(table, " %s |", HEADINGS[group]);
	g_string_append(table, "\n|---|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|\n");
	g_tree_foreach(rows, append_row, table);
	append_row("all | all", &total, table);
	return g_file_set_contents(source_path("build/matrix/table.md"), table->str, -1, NULL) ? 0 : -1;
}

static int compare_keys(const void *left, const void *right, G_GNUC_UNUSED void *data)
{
	return strverscmp(left, right);
}

int main(void)
{
	glob_t cells = {0};

	glob(source_path("build/matrix/*.*.*"), GLOB_ONLYDIR, NULL, &cells);

	g_autofree struct CMUnitTest *tests = g_new0(struct CMUnitTest, cells.gl_pathc + 1);

	for (size_t i = 0; i < cells.gl_pathc; i++)
		tests[i] = (struct CMUnitTest){strrchr(cells.gl_pathv[i], '/') + 1, is_unharmed_and_reported_truly,
		                               scope_begin, scope_end, cells.gl_pathv[i]};
	tests[cells.gl_pathc] = (struct CMUnitTest)TEST(nearly_all_scalar_parameters_are_read);
	rows = g_tree_new_full(compare_keys, NULL, g_free, g_free);

	int failures = _cmocka_run_group_tests("corpus", tests, cells.gl_pathc + 1, NULL, write_table);

	g_tree_unref(rows);
	globfree(&cells);
	return failures != 0;
}
