#include "tests/console/driver.h"

#define LEAF_PATH "main→proc_often→leaf"

static Terminal *tracing_leaf(Child *fixture)
{
	Terminal *terminal = console_start_on(fixture, 160, 45);
	console_attach(terminal, "leaf");
	fixture_go(fixture);
	terminal_wait_for(terminal, " 30 +75.0% .*" LEAF_PATH);
	return terminal;
}

static const char *save_as(Terminal *terminal, const char *name)
{
	terminal_type(terminal, textf("S%s\r", scratch_path(name)));
	terminal_wait_for(terminal, "Saved the session");
	return scratch_path(name);
}

/* The fixture sleeps and takes no lock, so the selected row has no counterpart. */
static void a_loaded_layout_may_change_the_rows_under_the_selection(UNUSED_STATE)
{
	const char *session = scratch_write(
		"locks.json", "{\"version\": 1, \"probes\": [], \"layout\": {\"wakers.locks\": \"on\"}}");
	Child *fixture = fixture_start("reader", "5");
	Terminal *terminal = console_start_on(fixture, 80, 24);
	terminal_keys(terminal, "Y");
	terminal_wait_for(terminal, "No wait has ended yet");
	fixture_go(fixture);
	terminal_wait_for(terminal, "doze .* a timer");
	terminal_keys(terminal, "Down");
	console_command(terminal, textf("load %s", session));
	terminal_wait_for(terminal, "Wakers +by lock(.|\n)*No thread has waited on a futex");
	console_quit(terminal);
}

static void a_session_is_viewed_without_privileges_and_exported(UNUSED_STATE)
{
	Terminal *terminal = tracing_leaf(fixture_start("paths", "10"));
	const char *session = save_as(terminal, "a session.json");
	console_quit(terminal);
	output_of("chmod", "a+r", session);

	terminal = console_start_argv(160, 45,
	                              ARGV("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups",
	                                   private_copy(probetop_path()), "--view", session));
	terminal_wait_for(terminal,
	                  "saved results(.|\n)*/leaf(.|\n)* 30 +75.0% .*" LEAF_PATH "(.|\n)* leaf +40 ");
	terminal_keys(terminal, "Space");
	terminal_wait_for(terminal, "nothing can be traced");
	console_command(terminal, textf("export %s", scratch_path("out.folded")));
	terminal_wait_for(terminal, "Exported");
	assert_contains(file_text(scratch_path("out.folded")), "main;proc_often;leaf 30\n");
	console_quit(terminal);
}

static void a_session_traces_again_after_redis_restarts(UNUSED_STATE)
{
	Redis redis = redis_start();
	Terminal *terminal = console_start_on(redis.server, 160, 45);
	console_attach(terminal, "getCommand");
	const char *session = save_as(terminal, "redis.json");
	console_quit(terminal);
	child_reap(redis.server);

	redis = redis_start();
	terminal = console_start_on(redis.server, 160, 45);
	terminal_wait_for(terminal, "threads");
	terminal_type(terminal, textf("L%s\r", session));
	terminal_wait_for(terminal, "/getCommand(.|\n)*● getCommand");
	child_succeed(redis_load(redis, "get", 500));
	terminal_wait_for(terminal, textf("· %d hits", (int)redis_calls(redis, "get")));
	console_quit(terminal);
}

static void a_hang_up_saves_and_last_brings_it_back(UNUSED_STATE)
{
	Child *fixture = fixture_start("paths", "10");
	Terminal *terminal = tracing_leaf(fixture);
	const char *process = textf("/proc/%d/exe", terminal_pid(terminal));
	terminal_tmux(terminal, "kill-server");
	WAIT_UNTIL(!g_file_test(process, G_FILE_TEST_EXISTS));

	terminal = console_start(160, 45, "-i", "0.2", "--load", "last", "--baseline", "last", "-p",
	                         child_pid_text(fixture));
	terminal_wait_for(terminal, "● leaf");
	fixture_go(fixture);
	terminal_wait_for(terminal, " 30 +75.0% .* \\+0.0 .*" LEAF_PATH);
	console_quit(terminal);
}

static void a_saved_command_starts_only_when_the_user_agrees(UNUSED_STATE)
{
	const char *session = scratch_path("command.json");
	Terminal *terminal = console_start(160, 45, "--save", session, "--count", "leaf", "--",
	                                   private_copy(fixture_path("paths")), "3");
	terminal_wait_for(terminal, "exited with 0");
	console_quit(terminal);

	terminal = console_start(160, 45, "--load", session);
	terminal_wait_for(terminal, "not started(.|\n)*paths 3 +\\(y/n\\)");
	terminal_keys(terminal, "n", "8");
	terminal_wait_for(terminal, "has not started");
	console_quit(terminal);

	terminal = console_start(160, 45, "--load", session);
	terminal_wait_for(terminal, "y/n");
	terminal_keys(terminal, "y");
	terminal_wait_for(terminal, "exited with 0(.|\n)* leaf +12 ");
	console_quit(terminal);
}

static void a_damaged_session_leaves_the_running_one_alone(UNUSED_STATE)
{
	Terminal *terminal = tracing_leaf(fixture_start("paths", "10"));
	console_command(terminal,
	                textf("load %s", scratch_write("cut.json", "{\"version\": 1,\n \"probes\": [")));
	terminal_wait_for(terminal, "1 attached(.|\n)* 30 +75.0% (.|\n)*cut.json");
	console_quit(terminal);
}

static void the_config_applies_and_the_history_persists(UNUSED_STATE)
{
	scratch_write("settings/probetop/config",
	              "set interval 7\nbind F5 frieze\nbind F6 freeze\nset sampling off\n");
	const char *const *argv = ARGV(textf("XDG_CONFIG_HOME=%s", scratch_path("settings")), probetop_path(),
	                               private_copy(fixture_path("paths")));
	Terminal *terminal = console_start_argv(160, 24, argv);
	terminal_wait_for(terminal, "every 7 s(.|\n)*Line 2 .*frieze");
	console_command(terminal, "set interval 9");
	terminal_keys(terminal, "F6");
	terminal_wait_for(terminal, "frozen");
	console_quit(terminal);

	terminal = console_start_argv(160, 24, argv_join(argv, ARGV("-i", "2")));
	terminal_wait_for(terminal, "every 2 s");
	terminal_keys(terminal, ":", "Up", "Enter");
	terminal_wait_for(terminal, "every 9 s");
	console_quit(terminal);
}

static void saving_asks_before_it_replaces_another_kind_of_file(UNUSED_STATE)
{
	Terminal *terminal = tracing_leaf(fixture_start("paths", "10"));
	const char *path = scratch_write("notes.c", "int kept;\n");
	console_command(terminal, textf("save %s", path));
	terminal_wait_for(terminal, "is no session. Replace it");
	terminal_keys(terminal, "n");
	save_as(terminal, "other.json");
	assert_string_equal(file_text(path), "int kept;\n");

	console_command(terminal, textf("save %s", path));
	terminal_wait_for(terminal, "is no session. Replace it");
	terminal_keys(terminal, "y");
	WAIT_UNTIL(*file_text(path) == '{');
	console_quit(terminal);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_loaded_layout_may_change_the_rows_under_the_selection),
		TEST(a_session_is_viewed_without_privileges_and_exported),
		TEST(a_session_traces_again_after_redis_restarts),
		TEST(a_hang_up_saves_and_last_brings_it_back),
		TEST(a_saved_command_starts_only_when_the_user_agrees),
		TEST(a_damaged_session_leaves_the_running_one_alone),
		TEST(the_config_applies_and_the_history_persists),
		TEST(saving_asks_before_it_replaces_another_kind_of_file),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
