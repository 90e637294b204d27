#include "tests/console/driver.h"

static void a_thread_leads_to_its_wait_and_narrows_every_view(UNUSED_STATE)
{
	Child *fixture = fixture_start("crew");
	Terminal *terminal = console_start_on(fixture, 120, 30);
	console_command(terminal, "profile on");
	console_command(terminal, "stacks tick");
	console_command(terminal, "threads on");
	terminal_wait_for(terminal, "locked ×3 .* ~take_ledger \\(futex\\)");
	terminal_type(terminal, "/locked\rb");
	terminal_wait_for(terminal, "sampled(.|\n)*take_ledger +.*crew.c");
	terminal_keys(terminal, "Escape");
	terminal_wait_for(terminal, "locked ×3");
	terminal_keys(terminal, "Escape");
	terminal_wait_for(terminal, "spinner ×2");

	terminal_type(terminal, "/napper\r\r");
	terminal_wait_for(terminal, "only threads named napper");
	console_command(terminal, "graph stacks");
	assert_lacks(terminal_wait_for(terminal, "Flame(.|\n)*▏nap "), "▏spin");
	console_command(terminal, "graph threads");
	assert_lacks(terminal_wait_for(terminal, "Sampled waits(.|\n)*▏napper"), "▏locked");

	/* With the probe off, only what was gathered before can show the spinners. */
	console_command(terminal, "detach tick");
	console_command(terminal, "graph stacks");
	terminal_keys(terminal, "U");
	assert_lacks(terminal_wait_for(terminal, "Flame(.|\n)*▏spin "), "only threads");
	console_quit(terminal);
}

int main(void)
{
	const struct CMUnitTest tests[] = {TEST(a_thread_leads_to_its_wait_and_narrows_every_view)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
