/* What bash's readline returned, between the scheduler's events that woke bash and switched it in. */
#include "tests/support/support.h"

#define READLINE "readline%return +0($retval):string"
#define SCHEDULER "t:sched:*"

/* It is already waiting inside readline when it is attached. */
static Terminal *start_bash(void)
{
	Terminal *bash =
		terminal_start(80, 24, ARGV("env", "PS1=ready>", "HISTFILE=", private_copy("bash"), "--norc", "-i"));
	terminal_wait_for(bash, "^ready>$");
	WAIT_UNTIL(process_state(terminal_pid(bash)) == 'S');
	return bash;
}

static void enter(Terminal *bash, const char *word)
{
	terminal_type(bash, textf("echo %s\r", word));
	terminal_wait_for(bash, textf("^%s\\nready>$", word));
	WAIT_UNTIL(process_state(terminal_pid(bash)) == 'S');
}

static bool field_is(const json_t *event, const char *field, const char *text)
{
	return g_strcmp0(json_string_value(member_at(event, field)), text) == 0;
}

/* A letter for each event that matters: bash is Woken, switched In, switched Out, or Returns a line. */
static const char *story_of(const json_t *events, const char *pid)
{
	GString *story = g_string_new(NULL);
	int64_t time = 0;
	for (size_t i = 0; i < json_array_size(events); i++) {
		const json_t *event = json_array_get(events, i);
		assert_true(number_at(event, "time_ns") >= time);
		time = number_at(event, "time_ns");
		if (field_is(event, "probe", "readline"))
			g_string_append_printf(story, "R%s", text_at(event, "return"));
		else if (field_is(event, "probe", "sched:sched_waking") && field_is(event, "args.pid", pid))
			g_string_append_c(story, 'W');
		else if (field_is(event, "probe", "sched:sched_switch"))
			g_string_append_c(story, field_is(event, "args.next_pid", pid)   ? 'I'
			                         : field_is(event, "args.prev_pid", pid) ? 'O'
			                                                                 : '?');
	}
	return keep(g_string_free(story, false), g_free);
}

static void each_line_comes_after_a_wake_up_and_a_switch_in(UNUSED_STATE)
{
	Terminal *bash = start_bash();
	const char *pid = textf("%d", terminal_pid(bash));
	Child *probetop = probetop_start("-p", pid, "--events", READLINE, "--events", SCHEDULER);
	enter(bash, "first");
	enter(bash, "second");
	json_t *report = probetop_stop(probetop);
	const char *story = story_of(array_at(report, "events"), pid);
	assert_matches(story, "^[WIO]+R\"echo first\"[WIO]+R\"echo second\"[WIO]*O$");
	/* Other tasks fire these two, and a sandbox's kernel withholds what its own tasks fire. */
	assert_matches(story, "W[WIO]*IW*R");
	assert_nothing_lost(report);
}

static void the_console_shows_the_lines_on_its_timeline(UNUSED_STATE)
{
	Terminal *bash = start_bash();
	Terminal *console = terminal_start(160, 100,
	                                   ARGV(probetop_path(), "-p", textf("%d", terminal_pid(bash)), "-i",
	                                        "0.2", "--events", READLINE, "--events", SCHEDULER));
	terminal_wait_for(console, " \\d\\d attached");
	terminal_keys(console, "4");
	enter(bash, "first");
	terminal_wait_for(console, "(?s)sched_wak.*sched_switch.*readline[^\\n]*\"echo first\".*sched_switch");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(each_line_comes_after_a_wake_up_and_a_switch_in),
		TEST(the_console_shows_the_lines_on_its_timeline),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
