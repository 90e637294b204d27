/* The opening screen as a new user meets it: sampling is on, and only keys that the screen offers are
 * pressed. */
#include "tests/console/driver.h"

#include <unistd.h>

static Terminal *open_on(Child *fixture, int columns, int rows)
{
	child_allow_sampling();
	return console_start_on(fixture, columns, rows);
}

static void at_both_sizes(Child *fixture, void (*find_the_cause)(Terminal *))
{
	const int sizes[][2] = {{80, 24}, {160, 45}};
	for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
		Terminal *terminal = open_on(fixture, sizes[i][0], sizes[i][1]);
		find_the_cause(terminal);
		console_quit(terminal);
	}
}

static void find_the_hot_function(Terminal *terminal)
{
	terminal_wait_for(terminal, "^ probetop .* cpu [1-9]");
	terminal_wait_for(terminal, "^│ ○ checksum_block +(9\\d|100)% +([6-9]\\d|100)% ");
	terminal_wait_for(terminal,
	                  "Stacks +CPU, through(.|\n)*handle_request→checksum_block(.|\n)*Space attach");
	terminal_keys(terminal, "o", "Space");
	terminal_wait_for(terminal, "● checksum_block +st +[1-9](.|\n)*Latency +checksum_block(.|\n)*\\d[mµ]s");
}

static void a_hot_function_is_ranked_and_then_timed(UNUSED_STATE)
{
	at_both_sizes(fixture_start("planted", "hot"), find_the_hot_function);
}

static void find_the_lock(Terminal *terminal)
{
	terminal_wait_for(terminal, "worker ×4 .*update_ledger \\(futex\\)(.|\n)*^ B where it blocks");
	terminal_keys(terminal, "B");
	terminal_wait_for(terminal,
	                  "Blocked time(.|\n)*▏audit_ledger.*▏\\w*pthread_mutex_lock.*\n.*▏update_ledger");
}

static void a_contended_lock_is_named_and_then_its_holder(UNUSED_STATE)
{
	at_both_sizes(fixture_start("planted", "lock"), find_the_lock);
}

static void find_the_write(Terminal *terminal)
{
	terminal_wait_for(terminal,
	                  "(○ append_journal +\\d+%|append_journal \\(\\w)(.|\n)* B (blocked|where it blocks)");
	terminal_keys(terminal, "B");
	terminal_wait_for(terminal, "Blocked time(.|\n)*▏\\w*fsync.*\n.*▏append_journal");
}

static void remove_file(void *path)
{
	unlink(path);
}

/* The scratch folder may be in memory, where a write never waits. */
static void a_slow_write_is_named(UNUSED_STATE)
{
	char *journal = keep(g_strdup("/var/tmp/probetop-journal-XXXXXX"), g_free);
	assert_return_code(close(g_mkstemp(journal)), 0);
	at_both_sizes(fixture_start("planted", "disk", keep(journal, remove_file)), find_the_write);
}

static void the_profile_key_shows_the_graph_and_then_switches_it_off(UNUSED_STATE)
{
	Terminal *terminal = open_on(fixture_start("planted", "hot"), 120, 40);
	terminal_wait_for(terminal, "\\d samples");
	terminal_keys(terminal, "C");
	terminal_wait_for(terminal,
	                  "^ probetop .* profile (.|\n)*Flame +CPU profile +\\S+ complete(.|\n)*▏checksum_block");
	terminal_keys(terminal, "C");
	terminal_wait_for(terminal, "CPU profile +off");
	console_quit(terminal);
}

static void samples_that_nobody_asked_for_stay_out_of_the_way(UNUSED_STATE)
{
	Child *fixture = fixture_start("planted", "hot");
	Terminal *terminal = open_on(fixture, 120, 40);
	terminal_wait_for(terminal, "\\d samples");
	console_quit(terminal);
	assert_int_not_equal(child_wait(probetop_run("--view", "last", "-b")), 0);

	terminal = open_on(fixture, 120, 40);
	console_command(terminal, "stacks parse_request");
	terminal_wait_for(terminal, "\\d samples(.|\n)*handle_request→parse_request");
	console_quit(terminal);
	const char *folded = output_of(probetop_path(), "--view", "last", "-f", "folded");
	assert_contains(folded, "handle_request;parse_request ");
	assert_lacks(folded, "checksum_block");
	assert_non_null(json_object_get(probetop_json("--view", "last"), "profile"));
	assert_null(json_object_get(probetop_json("--load", "last", "-d", "0.1", "-p", child_pid_text(fixture)),
	                            "profile"));
}

static void a_command_is_sampled_once_it_is_started(UNUSED_STATE)
{
	child_allow_sampling();
	Terminal *terminal = console_start(80, 24, "-i", "0.2", "--", fixture_path("planted"), "hot");
	terminal_wait_for(terminal, "^ r start");
	terminal_keys(terminal, "r");
	terminal_wait_for(terminal, "^│ ○ checksum_block +\\d+%");
	console_command(terminal, "set sampling off");
	terminal_wait_for(terminal, "Threads +off");
	console_quit(terminal);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_hot_function_is_ranked_and_then_timed),
		TEST(a_contended_lock_is_named_and_then_its_holder),
		TEST(a_slow_write_is_named),
		TEST(the_profile_key_shows_the_graph_and_then_switches_it_off),
		TEST(samples_that_nobody_asked_for_stay_out_of_the_way),
		TEST(a_command_is_sampled_once_it_is_started),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
