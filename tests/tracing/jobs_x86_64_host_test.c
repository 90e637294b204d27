/* Jobs on a command, against what it is known to do. tests/kernel/jobs_test.c has those that need a guest. */
#include "tests/support/planted.h"
#include "tests/support/support.h"

static const char *own_job(const char *name, const char *text)
{
	const char *folder = textf("%s/probetop/jobs", child_config_home());
	const char *path = textf("%s/%s.job", folder, name);

	assert_int_equal(g_mkdir_with_parents(folder, 0755), 0);
	assert_true(g_file_set_contents(path, text, -1, NULL));
	return path;
}

static void jobs_combine_and_each_shows_what_was_planted(UNUSED_STATE)
{
	Child *fixture = fixture_start("deeds", scratch_path(""));
	Child *probetop = probetop_start(PLANTED_JOBS, "-p", child_pid_text(fixture));

	fixture_finish(fixture);
	planted_check(probetop_finish(probetop), fixture);
}

static void a_job_is_saved_and_loaded_as_its_probes(UNUSED_STATE)
{
	const char *session = scratch_path("session"), *deeds = fixture_path("deeds");
	Child *text =
		probetop_run("-b", "--job", "exit", "--save", session, "--", deeds, scratch_path(""), "programs");

	assert_matches(child_out(text), "^ .* sh .*sched_process_exit\\(status=exit 3, ppid=\\d+\\)$");
	event_with(probetop_json("--view", session), "sched:", "args.status", "exit 3");
	event_with(probetop_json("--load", session, "--", deeds, scratch_path(""), "programs"),
	           "sched:", "args.status", "SIGKILL");
}

static void the_first_alternative_that_fits_is_used_and_named(UNUSED_STATE)
{
	own_job("pages", "# Mine\ncount t:no:such\nor touch_pages no_such_value\nor touch_pages\n"
	                 "count libabsent:f\nor nothing\n");

	Child *probetop =
		probetop_run("-f", "json", "--job", "pages", "--", fixture_path("deeds"), scratch_path(""), "pages");
	const json_t *report = probetop_finish(probetop);

	assert_int_equal(json_array_size(array_at(report, "probes")), 1);
	assert_int_equal(report_hits(report, "touch_pages"), 2);
	assert_matches(child_err(probetop), "the job pages uses `touch_pages`, since .*no:such");
	assert_contains(child_err(probetop), "leaves out `libabsent:f`: the target does not run libabsent");
}

static void a_job_that_does_not_fit_says_why_and_starts_nothing(UNUSED_STATE)
{
	const char *const reasons[][2] = {{"postgres", "does not run postgres"},
	                                  {"oom", "needs the kernel as the target"}};

	for (size_t i = 0; i < G_N_ELEMENTS(reasons); i++) {
		Child *probetop = probetop_run("-b", "--job", reasons[i][0], "--", "touch", scratch_path("ran"));

		assert_int_not_equal(child_wait(probetop), 0);
		assert_matches(child_err(probetop),
		               textf("the job %s does not fit: .*%s", reasons[i][0], reasons[i][1]));
		assert_false(g_file_test(scratch_path("ran"), G_FILE_TEST_EXISTS));
	}
}

static void own_jobs_are_listed_and_take_the_place_of_bundled_ones(UNUSED_STATE)
{
	const char *path = own_job("open", "# My opens\ncount syscall:openat\n");

	own_job("broken", "save x\n");
	assert_matches(child_out(probetop_run("--jobs")),
	               "^broken +Line 1 of .*\n(.*\n)*exec +Programs(.*\n)*open +My opens$");
	assert_string_equal(
		text_at(find_by(array_at(parse_json(child_out(probetop_run("--jobs", "-f", "json"))), "jobs"), "name",
	                    "open"),
	            "path"),
		path);
	assert_string_equal(child_out(probetop_run("--jobs", "--job", "exec")),
	                    file_text(source_path("jobs/exec.job")));
	assert_contains(child_err(probetop_run("--job", "exce")), "did you mean exec?");
}

static void the_lines_typed_into_bash_are_shown(UNUSED_STATE)
{
	Terminal *bash =
		terminal_start(80, 24, ARGV("env", "PS1=ready>", "HISTFILE=", private_copy("bash"), "--norc", "-i"));

	terminal_wait_for(bash, "^ready>$");

	Child *probetop = probetop_start("--job", "shell", "-p", textf("%d", terminal_pid(bash)));

	terminal_type(bash, "echo one\recho two\r");
	terminal_wait_for(bash, "^two\nready>$");
	event_with(probetop_stop(probetop), "readline", "return", "\"echo two\"");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(jobs_combine_and_each_shows_what_was_planted),
		TEST(a_job_is_saved_and_loaded_as_its_probes),
		TEST(the_first_alternative_that_fits_is_used_and_named),
		TEST(a_job_that_does_not_fit_says_why_and_starts_nothing),
		TEST(own_jobs_are_listed_and_take_the_place_of_bundled_ones),
		TEST(the_lines_typed_into_bash_are_shown),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
