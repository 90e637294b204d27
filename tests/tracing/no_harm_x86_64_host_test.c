/* Programs that are known to die under tracers, or to behave differently. */
#include "tests/support/support.h"

#include <glob.h>

/* Twice the links that can be closed at one time, and what probetop has open anyway. */
#define DESCRIPTORS_MAX 300

static void node_on_large_pages_survives(UNUSED_STATE)
{
	const char *node = keep(g_find_program_in_path("node"), g_free);
	Child *probetop = probetop_start("--count", "node::Start", "--", node, "--use-largepages=on", "-e",
	                                 "console.log('six', 2 * 3)");
	json_t *report = probetop_finish(probetop);

	assert_int_equal(fixture_number(probetop, "six"), 6);
	assert_int_equal(number_at(report, "target.exit_code"), 0);
	assert_contains(text_at(member_at(report, "probes.0"), "note"), "may copy its own code");
}

static void node_is_probed_from_its_start_otherwise(UNUSED_STATE)
{
	json_t *report = probetop_json("--count", "main", "--", "node", "-e", "0");

	assert_int_equal(report_hits(report, "main"), 1);
	assert_null(member_at(report_probe(report, "main"), "note"));
}

static void a_program_that_bolt_has_hugified_survives(UNUSED_STATE)
{
	const char *hugified = scratch_path("hugified");
	glob_t bolt;

	assert_int_equal(glob("/usr/lib/llvm-*/bin/llvm-bolt", 0, NULL, &bolt), 0);
	output_of(bolt.gl_pathv[0], fixture_path("shifty-relocatable"), "-hugify", "-o", hugified);
	globfree(&bolt);

	Child *probetop = probetop_start("--count", "scaled", "--", hugified, "w");
	json_t *report = probetop_finish(probetop);

	assert_int_equal(number_at(report, "target.exit_code"), 0);
	assert_contains(text_at(report_probe(report, "scaled"), "note"), "may copy its own code");
}

static void an_instruction_that_the_loader_changes_is_not_probed(UNUSED_STATE)
{
	Child *probetop = probetop_run("--sites", "entry", "--count", "locate", "--count", "main", "--",
	                               fixture_path("relocated_x86_64"));

	assert_contains(child_err(probetop), "a text relocation");
}

static void address_sanitizer_still_knows_who_called_malloc(UNUSED_STATE)
{
	json_t *report = probetop_json("--leaks", "--", fixture_path("forgiven"));

	assert_int_equal(number_at(report, "target.exit_code"), 0);
	assert_int_equal(stacks_sum(array_at(report, "leaks.stacks"), "lose_block", "bytes"), 10 * 4321);
}

static void semaphores_are_raised_whatever_the_linker(UNUSED_STATE)
{
	for (const char *const *name = ARGV("marked-lld", "marked-mold"); *name; name++) {
		json_t *report = probetop_json("--count", "usdt:shop:stock*", "--", fixture_path(*name));

		assert_int_equal(number_at(report, "probes.0.hits"), 10);
		assert_null(member_at(report, "probes.0.note"));
	}
}

static guint count_descriptors(pid_t pid)
{
	g_autoptr(GDir) folder = g_dir_open(textf("/proc/%d/fd", pid), 0, NULL);
	guint count = 0;

	while (g_dir_read_name(folder))
		count++;
	return count;
}

static void links_are_bounded_however_many_children_come_and_go(UNUSED_STATE)
{
	Child *shifty = fixture_start(private_copy(fixture_path("shifty")));
	Child *probetop =
		probetop_start("--links", "process", "--latency", "scaled", "-p", child_pid_text(shifty));
	guint most = 0;

	child_send(shifty, "s\n");
	WAIT_UNTIL((most = MAX(most, count_descriptors(child_pid(probetop)))) > DESCRIPTORS_MAX ||
	           strstr(child_out(shifty), "done 1"));
	assert_in_range(most, 1, DESCRIPTORS_MAX);

	json_t *report = probetop_stop(probetop);

	assert_int_equal(number_at(report, "target.children"), 1500);
	assert_in_range(report_hits(report, "scaled"), 1, 1500 - number_at(report, "target.missed_children"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(node_on_large_pages_survives),
		TEST(node_is_probed_from_its_start_otherwise),
		TEST(a_program_that_bolt_has_hugified_survives),
		TEST(an_instruction_that_the_loader_changes_is_not_probed),
		TEST(address_sanitizer_still_knows_who_called_malloc),
		TEST(semaphores_are_raised_whatever_the_linker),
		TEST(links_are_bounded_however_many_children_come_and_go),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
