#include "tests/console/driver.h"

#define RANGE_IN_TITLE "Stacks .* (\\d\\d:\\d\\d:\\d\\d) \\+"

/* The fixture makes about 100 a second. */
static void wait_for_requests(Terminal *terminal, int more)
{
	const char *hits = "· (\\d+) hits";
	long long wanted = g_ascii_strtoll(text_match(terminal_wait_for(terminal, hits), hits), NULL, 10) + more;
	WAIT_UNTIL(g_ascii_strtoll(text_match(terminal_screen(terminal), hits) ?: "0", NULL, 10) >= wanted);
}

static bool is_about_the_spike(const char *clock, Child *fixture)
{
	for (gint64 second = fixture_number(fixture, "began") - 1; second <= fixture_number(fixture, "ended");
	     second++) {
		g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(second);
		g_autofree char *text = g_date_time_format(time, "%T");
		if (g_str_equal(text, clock))
			return true;
	}
	return false;
}

static void find_the_spike(Terminal *terminal, Child *fixture)
{
	terminal_wait_for(terminal, "path.*\n.*serve_request→fetch(.|\n)*rebuild_index→fetch");
	terminal_keys(terminal, "!");
	const char *screen = terminal_wait_for(terminal, RANGE_IN_TITLE);
	assert_true(is_about_the_spike(text_match(screen, RANGE_IN_TITLE), fixture));
	terminal_wait_for(terminal, "path.*\n.*main→rebuild_index→fetch");

	terminal_keys(terminal, "d");
	terminal_wait_for(terminal, " new .*rebuild_index→fetch");
	terminal_keys(terminal, "d", "+", "+");
	terminal_wait_for(terminal, textf(" %d .*rebuild_index→fetch", (int)fixture_number(fixture, "fetches")));
	terminal_keys(terminal, ".");
	terminal_wait_until_gone(terminal, RANGE_IN_TITLE);
}

static void one_key_finds_a_spike_live_and_in_the_saved_session(UNUSED_STATE)
{
	Child *fixture = fixture_start("spike", "1500");
	Terminal *terminal = console_start_on(fixture, 160, 45);
	console_attach(terminal, "fetch");
	wait_for_requests(terminal, 200);
	fixture_go(fixture);
	fixture_number(fixture, "ended");
	wait_for_requests(terminal, 400);
	find_the_spike(terminal, fixture);

	const char *session = scratch_path("spike.json");
	terminal_keys(terminal, "<");
	console_command(terminal, textf("save %s", session));
	terminal_wait_for(terminal, "Saved the session");
	console_quit(terminal);
	output_of("chmod", "a+r", session);

	const char *probetop = private_copy(probetop_path());
	terminal = console_start_argv(
		160, 45,
		ARGV("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", probetop, "--view", session));
	find_the_spike(terminal, fixture);
	console_quit(terminal);

	terminal = console_start(160, 45, "--view", session, "--to", "1.5");
	terminal_wait_for(terminal, RANGE_IN_TITLE);
	assert_lacks(terminal_screen(terminal), "rebuild_index→");
	console_quit(terminal);
}

int main(void)
{
	const struct CMUnitTest tests[] = {TEST(one_key_finds_a_spike_live_and_in_the_saved_session)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
