/* Views, reports and exports agree on which paths are the same. */
#include "engine/results/call_tree.h"
#include "tests/unit/made_up.h"
#include "tests/unit/stage.h"

static void add_stack(Snapshot *snapshot, Probe *probe, const char *frames, int pid, uint64_t count)
{
	stage_stack(snapshot, probe, frames, count, 0);
	Stack *stack = &g_array_index(probe->stacks, Stack, probe->stacks->len - 1);
	Path path = *stack->path;
	path.process = textf("server (%d)", pid);
	stack->path = store_path(snapshot->store, &path);
}

static Snapshot *run_by_process(int pid)
{
	Snapshot *snapshot = stage_snapshot();
	Probe *probe = stage_probe(snapshot, "find");
	add_stack(snapshot, probe, "find:5<get:10<main:20", pid, 40);
	add_stack(snapshot, probe, "find:5<get:11<main:20", pid, 10);
	add_stack(snapshot, probe, "find:5<get:10<main:20", pid + 1, 25);
	add_stack(snapshot, probe, "find:5<put:30<main:21", pid + 1, 25);
	return snapshot;
}

static const char *report(const Snapshot *snapshot, const Snapshot *baseline, ExportFormat format)
{
	return file_text(
		exported_file(snapshot, (ExportRequest){format, {.kind = GRAPH_STACKS}, .baseline = baseline}));
}

static void within_a_run_processes_stay_apart_and_lines_do_not(UNUSED_STATE)
{
	Snapshot *run = run_by_process(100);
	assert_string_equal(report(run, NULL, EXPORT_FOLDED), "server (100);main;get;find 50\n"
	                                                      "server (101);main;get;find 25\n"
	                                                      "server (101);main;put;find 25\n");
	assert_contains(report(run, NULL, EXPORT_TEXT), "50  50.0%  server (100)");
	Console *console = stage_console(80, 24);
	stage_publish(console, run);
	assert_matches(stage_screen(console), "50 +50.0% .*server \\(100\\) main→get→find");
	stage_press(console, "5");
	assert_matches(stage_screen(console), "▏server \\(100\\) +50.0% ▏server \\(101\\) +50.0%");
}

static void identical_runs_with_other_pids_are_unchanged_everywhere(UNUSED_STATE)
{
	Snapshot *before = run_by_process(100);
	Snapshot *after = run_by_process(200);
	assert_contains(report(after, before, EXPORT_TEXT), "paths whose share changed: 0");
	assert_string_equal(report(after, before, EXPORT_FOLDED), "main;get;find 75 75\nmain;put;find 25 25\n");
	assert_contains(report(after, before, EXPORT_SVG), "get (75 hits, 75.0%; 75.0% in the baseline)");
	assert_contains(report(after, before, EXPORT_SVG), "paths with 0% of it are gone");

	Console *console = stage_console(80, 24);
	console_set_baseline(console, before);
	stage_publish(console, after);
	assert_matches(stage_screen(console), "75.0% .* \\+0.0 main→get→find.*\n.*25.0% .* \\+0.0 main→put→find");
	assert_lacks(stage_screen(console), "gone");
	stage_press(console, "5 k k");
	assert_matches(stage_screen(console), "total 75 hits \\(75.0%\\).* baseline 75.0%");
}

static void functions_of_one_name_stay_apart_where_the_format_can_say_so(UNUSED_STATE)
{
	Snapshot *run = stage_snapshot();
	Probe *probe = stage_probe(run, "find");
	stage_stack(run, probe, "find<helper", 3, 0);
	stage_stack(run, probe, "find<helper", 1, 0);
	Stack *other = &g_array_index(probe->stacks, Stack, 1);
	const Frame *frames[] = {
		other->path->frames[0],
		store_frame(run->store, &(Frame){"helper", "libz.so", .spec = "libz.so:helper"})};
	other->path = store_path(run->store, &(Path){.depth = 2, .frames = frames});

	assert_matches(report(run, NULL, EXPORT_TEXT), "3  75.0%(.|\n)*1  25.0%(.|\n)*libz.so");
	assert_contains(report(run, NULL, EXPORT_SVG), "helper (1 hits, 25.0%)");
	assert_string_equal(report(run, NULL, EXPORT_FOLDED), "helper;find 4\n");
}

/* The chains are those that the stacks were made from, each a letter for a frame. */
static void check_node(const CallNode *node, const char *prefix, const GPtrArray *chains)
{
	uint64_t total = 0;
	uint64_t self = 0;
	for (guint i = 0; i < chains->len; i++) {
		total += g_str_has_prefix(chains->pdata[i], prefix) ? i + 1 : 0;
		self += g_str_equal(chains->pdata[i], prefix) ? i + 1 : 0;
	}
	assert_int_equal(node->total, total);
	assert_int_equal(node->self, self);
	CHILDREN_FOREACH (child, node) {
		assert_true(!child->next_sibling || strcmp(child->name, child->next_sibling->name) < 0);
		check_node(child, textf("%s%s", prefix, child->name), chains);
		self += child->total;
	}
	assert_int_equal(self, total);
}

static void every_node_of_a_tree_has_the_stacks_that_pass_through_it(UNUSED_STATE)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	for (int inverted = 0; inverted <= 1; inverted++) {
		Snapshot *run = made_up_snapshot();
		g_autoptr(GPtrArray) chains = g_ptr_array_new();
		for (uint64_t count = 1; count <= 400; count++) {
			const char *frames = "";
			const char *chain = "";
			for (int depth = g_rand_int_range(random, 1, 9); depth > 0; depth--) {
				char name = "aaaabc"[g_rand_int_range(random, 0, 6)];
				frames = textf("%c:%d%s%s", name, g_rand_int_range(random, 1, 3), *frames ? "<" : "", frames);
				chain = inverted ? textf("%c%s", name, chain) : textf("%s%c", chain, name);
			}
			made_up_stack(run, &run->profiles[PROFILE_CPU].stacks, frames, count);
			g_ptr_array_add(chains, (void *)chain);
		}
		g_auto(Query) query =
			query_of_snapshot(run, NULL, &(GraphRequest){GRAPH_PROFILE, .inverted = inverted});
		g_autoptr(CallTree) tree = call_tree_new(&query);
		check_node(call_tree_root(tree), "", chains);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(within_a_run_processes_stay_apart_and_lines_do_not),
		TEST(identical_runs_with_other_pids_are_unchanged_everywhere),
		TEST(functions_of_one_name_stay_apart_where_the_format_can_say_so),
		TEST(every_node_of_a_tree_has_the_stacks_that_pass_through_it),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
