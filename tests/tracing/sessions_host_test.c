#include "tests/support/support.h"

#include <sys/stat.h>
#include <unistd.h>

static const char *own_name(const char *stem)
{
	return textf("%s%d", stem, getpid());
}

static json_t *viewed(const char *const *arguments)
{
	Child *probetop = child_run(argv_join(ARGV(private_copy(probetop_path()), "-f", "json"), arguments),
	                            &(ChildOptions){.user = NOBODY});

	return probetop_finish(probetop);
}

static void the_user_who_ran_sudo_views_the_same_results_without_the_binary(UNUSED_STATE)
{
	const char *program = private_copy(fixture_path("paths"));
	const char *session = scratch_path("session");
	ChildOptions sudo = {.environment = ARGV("SUDO_UID=65534", "SUDO_GID=65534")};
	json_t *live = probetop_finish(
		child_run(ARGV(probetop_path(), "-f", "json", "--save", session, "--stacks", "leaf", "--latency",
	                   "proc_*", "--events", "main", "--profile", "--leaks", "--offcpu", "--", program, "10"),
	              &sudo));
	struct stat status;

	assert_int_equal(stat(session, &status), 0);
	assert_true(status.st_uid == NOBODY && (status.st_mode & 0777) == 0600);
	assert_int_equal(unlink(program), 0);
	assert_int_equal(report_hits(live, "leaf"), 40);
	assert_true(json_equal(viewed(ARGV("--view", session)), live));
}

static void a_process_is_found_again_after_it_restarts(UNUSED_STATE)
{
	const char *program = private_copy_as(fixture_path("paths"), own_name("again"));
	const char *session = scratch_path("session");
	Child *first = fixture_start(program, "1");

	probetop_stop(probetop_start("--save", session, "--stacks", "leaf", "--latency", "proc_often", "-p",
	                             child_pid_text(first)));
	fixture_finish(first);

	Child *second = fixture_start(program, "5");
	Child *probetop = probetop_start("--load", session);

	fixture_finish(second);

	json_t *report = probetop_finish(probetop);

	assert_int_equal(number_at(report, "target.pid"), child_pid(second));
	assert_int_equal(stacks_count(report_stacks(report, "leaf"), "leaf<proc_often"), 15);
	assert_int_equal(number_at(report_probe(report, "proc_often"), "latency.count"), 5);
}

static void probes_follow_their_names_into_another_program(UNUSED_STATE)
{
	const char *program = private_copy(fixture_path("paths"));
	const char *session = scratch_path("session");
	const char *address =
		textf("%s:0x%s", program, text_match(output_of("nm", program), "^0*(\\w+) T never_called$"));

	probetop_json("--save", session, "--count", "leaf", "--count", address, "--events",
	              "main%return argc retval if argc == 1", "--count", "libc:write", "--profile=50", "--",
	              program);

	json_t *report = probetop_json("--load", session, "--", private_copy(fixture_path("once")));
	json_t *missing = report_probe(report, "leaf");

	assert_string_equal(text_at(missing, "state"), "failed");
	assert_contains(text_at(missing, "note"), "leaf");
	assert_non_null(strstr(describe_json(array_at(report, "warnings")), "an address"));
	assert_string_equal(text_at(report_probe(report, "write"), "state"), "attached");
	assert_int_equal(number_at(report, "profile_hz"), 50);

	report = probetop_json("--load", session, "--", private_copy_as(program, "renamed"));
	assert_int_equal(report_hits(report, "leaf"), 400);
	assert_string_equal(text_at(report, "events.0.return"), "0");
	assert_string_equal(text_at(report_probe(report, "main"), "condition"), "argc == 1");
}

static void a_file_named_by_its_path_needs_no_target(UNUSED_STATE)
{
	const char *program = private_copy(fixture_path("paths"));
	const char *session = scratch_path("session");

	probetop_stop(probetop_start("--save", session, "--count", textf("%s:leaf", program)));

	Child *probetop = probetop_start("--load", session);

	output_of(program, "2");
	assert_int_equal(report_hits(probetop_stop(probetop), "leaf"), 8);
}

static void a_file_never_starts_a_command(UNUSED_STATE)
{
	const char *mark = scratch_path("ran");
	const char *session = scratch_path("session");

	probetop_json("--save", session, "--count", "libc:malloc", "--", private_copy("touch"), mark);
	assert_int_equal(unlink(mark), 0);

	Child *probetop = probetop_run("--load", session);

	assert_int_equal(child_wait(probetop), 2);
	assert_contains(child_err(probetop), mark);
	assert_false(g_file_test(mark, G_FILE_TEST_EXISTS));
}

static void runs_merge_through_pipes_and_compare(UNUSED_STATE)
{
	const char *program = private_copy(fixture_path("paths"));
	const char *first = scratch_path("first");
	const char *pipeline = "\"$0\" --save - --stacks leaf --latency leaf -- \"$1\" 5 | \"$0\" --view - "
						   "--view \"$2\" --baseline \"$2\" -f json";

	probetop_json("--save", first, "--stacks", "leaf", "--latency", "leaf", "--", program, "10");

	json_t *sum = parse_json(output_of("sh", "-c", pipeline, probetop_path(), program, first));

	assert_int_equal(stacks_count(report_stacks(sum, "leaf"), "leaf<proc_often"), 45);
	assert_int_equal(number_at(sum, "probes.0.latency.count"), 60);
	assert_int_equal(number_at(sum, "baseline.probes.0.before.hits"), 40);
}

static void mistakes_are_found_before_tracing(UNUSED_STATE)
{
	const char *const *const mistakes[] = {
		ARGV("--save", "/no/such/folder/session"),
		ARGV("--save", "/tmp"),
		ARGV("--baseline", scratch_write("cut", "{\"version\": 1,")),
		ARGV("--load", "last"),
		ARGV("-f", "svg", "--profile"),
		ARGV("-f", "pprof", "--graph", "leaks"),
		ARGV("-f", "perfetto"),
	};
	const char *const causes[] = {
		"Cannot save", "directory", "cut, line 1", "not saved", "--graph profile|stacks",
		"no leaks",    "--events"};

	for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++) {
		Child *probetop =
			child_run(argv_join(argv_join(ARGV(probetop_path(), "--stacks", "leaf"), mistakes[i]),
		                        ARGV("--", fixture_path("paths"))),
		              NULL);

		assert_int_equal(child_wait(probetop), g_str_equal(mistakes[i][0], "-f") ? 2 : 1);
		assert_contains(child_err(probetop), causes[i]);
		assert_lacks(child_err(probetop), "probetop: tracing");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_user_who_ran_sudo_views_the_same_results_without_the_binary),
		TEST(a_process_is_found_again_after_it_restarts),
		TEST(probes_follow_their_names_into_another_program),
		TEST(a_file_named_by_its_path_needs_no_target),
		TEST(a_file_never_starts_a_command),
		TEST(runs_merge_through_pipes_and_compare),
		TEST(mistakes_are_found_before_tracing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
