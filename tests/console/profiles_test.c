#include "tests/console/driver.h"

static void a_hot_frame_leads_to_its_callers_and_its_latency(UNUSED_STATE)
{
	Child *fixture = fixture_start("busy", "forever");
	Terminal *terminal = console_start_on(fixture, 120, 40);
	fixture_go(fixture);
	terminal_keys(terminal, "C");
	terminal_wait_for(terminal, "CPU profile(.|\n)*▏render");
	terminal_type(terminal, "/render\r ");
	terminal_wait_for(terminal, "^│ render .*● .*/s, p50 \\d.*s; 2 callers");
	terminal_keys(terminal, "2");
	terminal_wait_for(terminal, "Stacks +render(.|\n)*main→render");

	terminal_keys(terminal, "B");
	terminal_wait_for(terminal, "Blocked time(.|\n)*stuck");
	terminal_keys(terminal, "B");
	terminal_wait_for(terminal, "Blocked time +off(.|\n)*stuck");
	console_quit(terminal);
}

static void nginx_is_drawn_and_exported_from_its_master_pid(UNUSED_STATE)
{
	Nginx nginx = nginx_start();
	Terminal *terminal = console_start_on(nginx.master, 160, 45);
	nginx_load(nginx, 60);
	console_command(terminal, "profile 1000");
	terminal_wait_for(terminal, "CPU profile +(100|99\\.\\d)% complete(.|\n)*▏deflate");
	const char *path = scratch_path("nginx.svg");
	console_command(terminal, textf("export %s", path));
	terminal_wait_for(terminal, "Exported profile");
	assert_matches(file_text(path), "ngx_process_events_and_timers(.|\n)*?deflate");
	console_quit(terminal);
}

static void a_mark_tells_what_leaks_from_what_was_set_up_once(UNUSED_STATE)
{
	Child *fixture = fixture_start("heap", "steady");
	Terminal *terminal = console_start_on(fixture, 80, 24);
	terminal_keys(terminal, "A");
	terminal_wait_for(terminal, "Nothing has been allocated yet");
	child_send(fixture, "\n\n");
	int line = source_line("tests/fixtures/heap.c", "malloc(50000)");
	terminal_wait_for(terminal, textf("48.8KiB .*→load_settings +heap.c:%d .*\n.* 1 .*→serve_request", line));

	terminal_keys(terminal, "m");
	terminal_wait_for(terminal, "Nothing that was allocated since the mark");
	child_send(fixture, "\n\n\n");
	assert_lacks(terminal_wait_for(terminal, "2.93KiB +3 .*→serve_request"), "load_settings");
	terminal_keys(terminal, "u");
	terminal_wait_for(terminal, "load_settings .*\n.* 4 .*→serve_request");

	terminal_keys(terminal, "A");
	terminal_wait_for(terminal, "in 5 blocks +off");
	terminal_keys(terminal, "A");
	terminal_wait_for(terminal, "Nothing has been allocated yet");
	fixture_go(fixture);
	terminal_wait_for(terminal, "in 1 block ");
	terminal_keys(terminal, "c");
	terminal_wait_for(terminal, "Nothing has been allocated yet");
	console_quit(terminal);
	fixture_finish(fixture);
}

static void costly_leak_tracking_is_stopped_with_its_results_and_a_key_resumes_it(UNUSED_STATE)
{
	Child *fixture = fixture_start("timed");
	Terminal *terminal = console_start_on(fixture, 160, 45);
	console_command(terminal, "set max-overhead 1");
	terminal_keys(terminal, "A");
	terminal_wait_for(terminal, "Nothing has been allocated yet");
	child_send(fixture, "a 4000000000 1 0\n");
	terminal_wait_for(terminal, "1 paused(.|\n)*→repeat +timed.c(.|\n)*stopped for costing \\d+% of a CPU");
	WAIT_UNTIL(process_patched_bytes(child_pid(fixture)) == 0);
	terminal_keys(terminal, "A");
	terminal_wait_for(terminal, "leaks +every \\S+ s +cost [1-9]\\d");
	console_quit(terminal);
}

static void a_command_is_sampled_each_time_that_it_is_run(UNUSED_STATE)
{
	Terminal *terminal =
		console_start(120, 40, "-i", "0.2", "--profile=1000", "--", fixture_path("busy"), "30");
	terminal_wait_for(terminal, "exited with 0(.|\n)*▏render");
	terminal_keys(terminal, "c");
	terminal_wait_for(terminal, "No samples yet");
	terminal_keys(terminal, "r");
	terminal_wait_for(terminal, "▏render");
	console_quit(terminal);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_hot_frame_leads_to_its_callers_and_its_latency),
		TEST(nginx_is_drawn_and_exported_from_its_master_pid),
		TEST(a_mark_tells_what_leaks_from_what_was_set_up_once),
		TEST(costly_leak_tracking_is_stopped_with_its_results_and_a_key_resumes_it),
		TEST(a_command_is_sampled_each_time_that_it_is_run),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
