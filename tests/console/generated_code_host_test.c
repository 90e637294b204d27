/* Code that is generated at run time: what the console advises, and names that come late. */
#include "tests/console/driver.h"

#include <sys/stat.h>
#include <unistd.h>

#define UNNAMED "[unnamed generated code]"
#define SPINNING_SCRIPT                                                                                      \
	"function spin(n) { for (let i = 0; i < 1e6; i++) n = (n * 31 + i) | 0; return n; }"                     \
	"for (let round = 0, n = 1;; round++) { n = spin(n); if (round == 50) fs.writeSync(1, 'ready\\n'); }"

static void remove_file(void *path)
{
	unlink(path);
}

static const char *map_of(const Child *child)
{
	return keep((char *)textf("/tmp/perf-%d.map", child_pid(child)), remove_file);
}

static json_t *save_and_read(Terminal *terminal, const char *name)
{
	const char *path = scratch_path(name);
	console_command(terminal, textf("save %s", path));
	terminal_wait_for(terminal, textf("[Ss]aved.*%s", name));
	return probetop_json("--view", path);
}

static void a_late_map_names_what_was_collected_and_later_code_does_not(UNUSED_STATE)
{
	Child *fixture = fixture_start("late_map");
	map_of(fixture);
	Terminal *terminal = console_start(160, 45, "-p", child_pid_text(fixture), "--interval", "0.2",
	                                   "--stacks", "callee", "--explain", "callee", "--offcpu");
	console_command(terminal, "view stacks");
	terminal_wait_for(terminal, "No calls yet");
	fixture_go(fixture);
	terminal_wait_for(terminal, " 70 +100% .*run→\\[unnamed generated code\\]→callee");
	console_command(terminal, textf("export %s", scratch_path("early.json")));
	terminal_wait_for(terminal, "Exported.*early.json");
	assert_int_equal(
		json_array_size(report_stacks(parse_json(file_text(scratch_path("early.json"))), "callee")), 1);
	fixture_go(fixture);
	terminal_wait_for(terminal, " 40 .*→hot→callee(.|\n)* 20 .*→warm→callee(.|\n)* 10 .*code\\]→callee");
	fixture_go(fixture);
	terminal_wait_for(terminal, " 10 .*→cold→callee");
	fixture_go(fixture);
	terminal_wait_for(terminal, " 40 .*→hot→callee(.|\n)* 30 .*→successor→callee");

	json_t *report = save_and_read(terminal, "late");
	json_t *stacks = report_stacks(report, "callee");
	assert_all_complete(stacks, "callee<hot<run<main", 40);
	assert_all_complete(stacks, "callee<successor<run<main", 30);
	assert_true(stacks_count(array_at(report, "offcpu"), "callee<warm<run") > 0);
	assert_true(json_array_size(array_at(report_probe(report, "callee"), "explained")) > 0);
	assert_contains(file_text(scratch_path("late")), "successor");
	assert_lacks(file_text(scratch_path("late")), UNNAMED);
	console_quit(terminal);
}

static void unnamed_code_is_one_frame_in_a_report(UNUSED_STATE)
{
	json_t *stacks = report_stacks(
		probetop_json("--stacks", "callee", "--", fixture_path("late_map"), "unnamed"), "callee");
	assert_int_equal(json_array_size(stacks), 1);
	assert_all_complete(stacks, "callee<" UNNAMED "<run<main", 70);
}

static Child *start_until_ready(const char *const *argv, uid_t user)
{
	Child *child = child_start(argv, &(ChildOptions){.directory = scratch_path("."), .user = user});
	map_of(child);
	child_wait_for_out(child, "ready");
	child_allow_sampling();
	return child;
}

static const char *warnings_about(const Child *child)
{
	json_t *report = probetop_json("-p", child_pid_text(child), "--profile", "-d", "0.5");
	return describe_json(array_at(report, "warnings"));
}

static void node_is_told_its_option_unless_it_has_it(UNUSED_STATE)
{
	Child *node = start_until_ready(ARGV("node", "-e", SPINNING_SCRIPT), 0);
	assert_matches(warnings_about(node), textf("Node \\(pid %d\\).*--perf-basic-prof", child_pid(node)));
	child_reap(node);
	node = start_until_ready(ARGV("node", "--perf-basic-prof", "-e", SPINNING_SCRIPT), 0);
	assert_lacks(warnings_about(node), "Node");
}

static Child *start_java(const char *option)
{
	const char *source = scratch_write("Hot.java", file_text(source_path("tests/fixtures/Hot.java")));
	assert_int_equal(chmod(source, 0644), 0);
	return start_until_ready(ARGV("java", option, "-XX:-Inline", "-XX:-UsePerfData", source), NOBODY);
}

static void java_names_its_code_after_a_yes(UNUSED_STATE)
{
	Child *java = start_java("-XX:-PreserveFramePointer");
	assert_matches(warnings_about(java),
	               textf("jcmd %d Compiler.perfmap(.|\n)*-XX:\\+PreserveFramePointer", child_pid(java)));

	Terminal *terminal = console_start_on(java, 80, 24);
	terminal_wait_for(terminal, "Java \\(pid \\d+\\) has not named(.|\n)*:jcmd");
	console_command(terminal, "jcmd");
	terminal_wait_for(terminal, "Run jcmd");
	terminal_keys(terminal, "n");
	assert_contains(describe_json(array_at(save_and_read(terminal, "before"), "warnings")),
	                "Compiler.perfmap");
	assert_int_equal(access(map_of(java), F_OK), -1);
	console_command(terminal, "jcmd");
	terminal_wait_for(terminal, "Run jcmd");
	terminal_keys(terminal, "y");
	terminal_wait_for(terminal, textf("has named its code(.|\n)*uid\\s+%d", NOBODY));
	terminal_wait_for(terminal, "PreserveFramePointer");

	json_t *samples = array_at(save_and_read(terminal, "after"), "profile");
	assert_true(stacks_count(samples, "long Hot.spin(long)") > 10 * stacks_count(samples, UNNAMED));
	assert_true(stacks_count_complete(samples) <=
	            stacks_count(samples, "") - stacks_count(samples, "long Hot.spin(long)"));
	console_quit(terminal);
}

static void jcmd_is_not_run_where_its_signal_would_end_java(UNUSED_STATE)
{
	Child *java = start_java("-Xrs");
	Terminal *terminal = console_start_on(java, 160, 45);
	terminal_wait_for(terminal, ":jcmd");
	console_command(terminal, "jcmd");
	terminal_wait_for(terminal, "Run jcmd");
	terminal_keys(terminal, "y");
	terminal_wait_for(terminal, "jcmd was not run");
	assert_true(child_running(java));
	console_quit(terminal);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_late_map_names_what_was_collected_and_later_code_does_not),
		TEST(unnamed_code_is_one_frame_in_a_report),
		TEST(node_is_told_its_option_unless_it_has_it),
		TEST(java_names_its_code_after_a_yes),
		TEST(jcmd_is_not_run_where_its_signal_would_end_java),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
