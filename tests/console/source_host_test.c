/* From a slow function to the line that makes it slow, by the keyboard alone. */
#include "tests/console/driver.h"
#include "tests/fixtures/drill.h"
#include "tests/support/compare.h"

#define DRILL "tests/fixtures/drill.c"

static Terminal *open_function(Child *target, const char *name, int columns, int rows)
{
	Terminal *terminal = console_start_on(target, columns, rows);
	console_find(terminal, name);
	terminal_keys(terminal, "Enter");
	terminal_wait_for(terminal, textf("Source +%s (.|\n)*times every call", name));
	return terminal;
}

static int64_t calls_on(Terminal *terminal, const char *text)
{
	const char *pattern = textf("^│ +([1-9]\\d*) .*\\Q%s\\E", text);
	return g_ascii_strtoll(text_match(terminal_wait_for(terminal, pattern), pattern), NULL, 10);
}

/* Waits until the callee is that of the selected row, and has figures. */
static void descend_into(Terminal *terminal, const char *callee)
{
	terminal_wait_for(terminal, textf("^│ → %s +(running|waiting|blocked)", callee));
	terminal_keys(terminal, "Enter");
	terminal_wait_for(terminal, textf("Source .*→ %s ", callee));
}

static void the_keyboard_leads_to_the_guilty_line(UNUSED_STATE)
{
	Terminal *terminal = open_function(fixture_start("drill", "serve"), "serve", 80, 24);
	assert_matches(terminal_screen(terminal),
	               textf("○ +%d +total \\+= render", source_line(DRILL, "@render")));
	assert_matches(terminal_screen(terminal), "│ +\\d+ +/\\* @comment");

	terminal_keys(terminal, "i");
	int64_t before = calls_on(terminal, "total += render");
	terminal_type(terminal, "/@render\r");
	descend_into(terminal, "render");
	terminal_wait_for(terminal, "└ filter_slowly  libdrill.so");
	descend_into(terminal, "filter_slowly");
	terminal_wait_for(terminal, "^│ → nanosleep .*blocked");

	const char *guilty = textf("^│ +\\d+ +\\S+ +([\\d.]+)ms .* %d +nanosleep",
	                           source_line("tests/fixtures/libdrill.c", "@guilty"));
	assert_true(g_ascii_strtod(text_match(terminal_wait_for(terminal, guilty), guilty), NULL) >=
	            SLEEP_NS / 1e6);

	/* The fixture also calls render from main, and those calls must not be among these. */
	terminal_keys(terminal, "b");
	terminal_wait_for(terminal, "blocked inside filter_slowly(.|\n)* 100% ");
	terminal_keys(terminal, "Enter");
	terminal_wait_for(terminal, " render (.|\n)* serve (.|\n)* main ");

	terminal_keys(terminal, "BSpace", "BSpace", "BSpace", "BSpace");
	terminal_wait_for(terminal, "Source +(/\\S+ +)?serve +drill.c");
	assert_true(calls_on(terminal, "total += render") > before);
	console_quit(terminal);
}

static void a_line_is_probed_and_sampled(UNUSED_STATE)
{
	Terminal *terminal = open_function(fixture_start("drill", "serve"), "serve", 160, 45);
	terminal_type(terminal, "/@comment\r");
	terminal_wait_for(terminal, "/@comment +serve");
	terminal_keys(terminal, "Space");
	terminal_wait_for(terminal, textf("nearest line that has is drill.c:%d", source_line(DRILL, "@spin")));
	terminal_keys(terminal, "j", "Space");
	terminal_wait_for(terminal, "[1-9]\\d* ● +\\d+ +drill_spin");
	console_command(terminal, "profile");
	terminal_keys(terminal, "7");
	terminal_wait_for(terminal, "% +\\S+ ● +\\d+ +drill_spin");
	console_quit(terminal);
}

static void let_it_sleep(Child *fixture, int64_t times)
{
	int64_t before = process_status_number(child_pid(fixture), "voluntary_ctxt_switches");

	WAIT_UNTIL(process_status_number(child_pid(fixture), "voluntary_ctxt_switches") >= before + times);
}

/* The fixture is nearly always asleep in this function, so each stop interrupts a wait. */
static void the_time_while_timing_is_off_is_no_wait(UNUSED_STATE)
{
	Child *fixture = fixture_start("drill", "serve");
	Terminal *terminal = open_function(fixture, "filter_slowly", 80, 24);
	const char *session = scratch_path("session.json");
	const int stops = 3;

	for (int i = 0; i <= stops; i++) {
		terminal_keys(terminal, "i");
		terminal_wait_for(terminal, "\\A(?!(.|\n)* stopped )(.|\n)*calls +total");
		let_it_sleep(fixture, 10);
		terminal_keys(terminal, "i");
		terminal_wait_for(terminal, " stopped ");
		let_it_sleep(fixture, 100);
	}
	console_command(terminal, textf("save %s", session));
	terminal_wait_for(terminal, "Saved");
	console_quit(terminal);

	const json_t *probe = report_probe(read_session(session), "filter_slowly");
	int64_t blocked_ns = stacks_sum(array_at(probe, "blocked"), "", "sum_ns");

	/* One of the gaps alone is 100 sleeps long. */
	assert_in_range(blocked_ns, SLEEP_NS, number_at(probe, "split.blocked_ns") + 50LL * SLEEP_NS);
}

static void redis_is_drilled_into_down_to_a_command(UNUSED_STATE)
{
	Redis redis = redis_start();
	Terminal *terminal = open_function(redis.server, "processCommand", 160, 45);
	console_command(terminal, "set max-overhead 0");
	terminal_keys(terminal, "i");
	terminal_wait_for(terminal, "calls +total");
	child_succeed(redis_load(redis, "get", 200));
	terminal_type(terminal, "/call\r");
	descend_into(terminal, "call");
	terminal_wait_for(terminal, "calls +total");

	child_succeed(redis_load(redis, "get", 300));
	terminal_wait_for(terminal, "^│ +300 .* getCommand .* indirect");
	terminal_type(terminal, "/getCommand\r");
	descend_into(terminal, "getCommand");
	terminal_wait_for(terminal, "calls +total");
	child_succeed(redis_load(redis, "get,set", 100));
	terminal_wait_for(terminal, "processCommand → call → getCommand (.|\n)*^│ +100 .* getGenericCommand");
	console_quit(terminal);
	assert_contains(redis_cli(redis, "ping"), "PONG");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_keyboard_leads_to_the_guilty_line),
		TEST(a_line_is_probed_and_sampled),
		TEST(the_time_while_timing_is_off_is_no_wait),
		TEST(redis_is_drilled_into_down_to_a_command),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
