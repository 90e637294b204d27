/* Code in memory that is not the file's: the program runs as it would untraced, and missing hits are
 * explained. */
#include "tests/support/support.h"

/* What the fixture's `w` prints: for its own function, for the one that its hook jumps to, and when rebuilt.
 */
#define OWN_SUM 34750
#define HOOKED_SUM 5150
#define REBUILT_SUM 4955050
#define CALLS 100

static void order(Child *shifty, const char *orders, int line)
{
	child_send(shifty, textf("%s\n", orders));
	child_wait_for_out(shifty, textf("^done %d$", line));
}

static const char *note_of(const json_t *report)
{
	return text_at(report_probe(report, "scaled"), "note");
}

static void assert_refused(const char *fixture, const char *orders, const char *reason, int64_t sum)
{
	Child *shifty = fixture_start(fixture, orders);
	Child *probetop = probetop_run("--sites", "entry", "--count", "scaled", "-p", child_pid_text(shifty));

	assert_int_equal(child_wait(probetop), 1);
	assert_contains(child_err(probetop), reason);
	order(shifty, "w", 1);
	assert_int_equal(fixture_number(shifty, "sum"), sum);
}

static void a_hooked_function_is_refused_and_stays_hooked(UNUSED_STATE)
{
	assert_refused("shifty", "h", "has other code here than its file has", HOOKED_SUM);
}

static void writable_code_is_refused(UNUSED_STATE)
{
	assert_refused("shifty", "o", "keeps this code writable", OWN_SUM);
}

static void code_that_has_been_moved_is_refused(UNUSED_STATE)
{
	assert_refused("shifty-moving", "m", "has moved this code", OWN_SUM);
}

static void a_breakpoint_of_somebody_elses_is_left_in(UNUSED_STATE)
{
	Child *shifty = fixture_start("shifty", "b");
	Child *probetop = probetop_run("--sites", "entry", "--count", "scaled", "-p", child_pid_text(shifty));

	assert_matches(child_err(probetop), "cannot attach scaled: .*breakpoint of a debugger's");
	child_send(shifty, "w\n");
	assert_int_equal(fixture_number(shifty, "trapped"), SIGTRAP);
}

static void a_command_that_moves_its_code_survives(UNUSED_STATE)
{
	Child *probetop = probetop_start("--count", "scaled", "--", fixture_path("shifty-moving"), "mw");
	json_t *report = probetop_finish(probetop);

	assert_int_equal(fixture_number(probetop, "sum"), OWN_SUM);
	assert_int_equal(number_at(report, "target.exit_code"), 0);
	assert_contains(note_of(report), "may copy its own code");
}

static void a_command_that_could_move_its_code_but_does_not_is_probed_later(UNUSED_STATE)
{
	Child *shifty = fixture_start("shifty-moving");
	Child *probetop = probetop_start("--count", "scaled", "-p", child_pid_text(shifty));

	WAIT_UNTIL(process_patched_bytes(child_pid(shifty)) > 0 && process_holds_probe_link(child_pid(probetop)));
	order(shifty, "w", 1);
	assert_int_equal(report_hits(probetop_stop(probetop), "scaled"), CALLS);
}

static void a_hook_that_overwrites_the_probe_is_noted(UNUSED_STATE)
{
	Child *shifty = fixture_start("shifty");
	Child *probetop = probetop_start("--count", "scaled", "-p", child_pid_text(shifty));

	order(shifty, "hw", 1);
	assert_contains(note_of(probetop_stop(probetop)), "has other code here than its file has");
	order(shifty, "w", 2);
	assert_string_equal(child_out(shifty),
	                    textf("ready\nsum %d\ndone 1\nsum %d\ndone 2\n", HOOKED_SUM, HOOKED_SUM));
}

static void a_dropped_page_gets_its_breakpoint_back(UNUSED_STATE)
{
	Child *shifty = fixture_start("shifty");
	Child *probetop = probetop_start("--count", "scaled", "-p", child_pid_text(shifty));

	order(shifty, "d", 1);
	child_wait_for_err(probetop, "lost the breakpoint");
	order(shifty, "w", 2);

	json_t *report = probetop_stop(probetop);

	assert_int_equal(report_hits(report, "scaled"), CALLS);
	assert_contains(note_of(report), "calls in between are missing");
}

static void a_child_that_is_not_followed_loses_the_breakpoint(UNUSED_STATE)
{
	Child *shifty = fixture_start("shifty");
	Child *probetop = probetop_start("--no-follow", "--count", "scaled", "-p", child_pid_text(shifty));

	order(shifty, "f", 1);

	pid_t child = (pid_t)fixture_number(shifty, "child");

	WAIT_UNTIL(process_patched_bytes(child) == 0);
	order(shifty, "w", 2);
	assert_int_equal(report_hits(probetop_stop(probetop), "scaled"), CALLS);
}

/* Touching a file of a lower layer copies it up, and probes then go to the copy, which the process does not
 * run. */
static void a_file_that_an_overlay_has_copied_up_is_refused(UNUSED_STATE)
{
	const char *script =
		"mkdir layers root && mount -t tmpfs layers layers && mkdir layers/low layers/up layers/work &&"
		"cp \"$0\" layers/low/shifty &&"
		"mount -t overlay -o lowerdir=layers/low,upperdir=layers/up,workdir=layers/work overlay root &&"
		"exec root/shifty";
	Child *shifty = child_start(ARGV("unshare", "--mount", "sh", "-c", script, fixture_path("shifty")),
	                            &(ChildOptions){.directory = scratch_path("")});

	child_wait_for_out(shifty, "^ready$");
	output_of("chmod", "700", textf("/proc/%d/cwd/root/shifty", child_pid(shifty)));
	assert_contains(child_err(probetop_run("-d", "1", "--count", "scaled", "-p", child_pid_text(shifty))),
	                "runs another copy of the file");
}

static void assert_follows(const char *const *replace)
{
	const char *path = private_copy(fixture_path("shifty"));
	Child *probetop = probetop_start("--count", "scaled", path);

	assert_int_equal(fixture_number(child_run(ARGV(path, "w"), NULL), "sum"), OWN_SUM);
	command_output(argv_join(replace, ARGV(fixture_path("shifty-rebuilt"), path)));
	assert_int_equal(fixture_number(child_run(ARGV(path, "w"), NULL), "sum"), REBUILT_SUM);

	Child *later = fixture_start(path);

	WAIT_UNTIL(process_patched_bytes(child_pid(later)) > 0);
	child_wait_for_err(probetop, "has been replaced");
	order(later, "w", 1);
	assert_int_equal(fixture_number(later, "sum"), REBUILT_SUM);

	json_t *report = probetop_stop(probetop);

	assert_in_range(report_hits(report, "scaled"), 2 * CALLS, 3 * CALLS);
	assert_contains(note_of(report), "first calls there may be missing");
}

static void a_binary_that_is_overwritten_runs_its_new_code_and_is_followed(UNUSED_STATE)
{
	assert_follows(ARGV("cp"));
}

static void a_binary_that_is_rebuilt_is_followed(UNUSED_STATE)
{
	assert_follows(ARGV("cp", "--remove-destination"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_hooked_function_is_refused_and_stays_hooked),
		TEST(writable_code_is_refused),
		TEST(code_that_has_been_moved_is_refused),
		TEST(a_breakpoint_of_somebody_elses_is_left_in),
		TEST(a_command_that_moves_its_code_survives),
		TEST(a_command_that_could_move_its_code_but_does_not_is_probed_later),
		TEST(a_hook_that_overwrites_the_probe_is_noted),
		TEST(a_dropped_page_gets_its_breakpoint_back),
		TEST(a_child_that_is_not_followed_loses_the_breakpoint),
		TEST(a_file_that_an_overlay_has_copied_up_is_refused),
		TEST(a_binary_that_is_overwritten_runs_its_new_code_and_is_followed),
		TEST(a_binary_that_is_rebuilt_is_followed),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
