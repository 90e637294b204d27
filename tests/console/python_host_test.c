/* A Python service as its author meets it: the hot function, who queries the database, and the leak. */
#include "tests/console/driver.h"
#include "tests/support/python.h"

#define SCRIPT "tests/fixtures/python/service.py"

static Terminal *open_service(int columns, int rows)
{
	child_allow_sampling();
	return console_start_on(fixture_start(SYSTEM_PYTHON, source_path(SCRIPT)), columns, rows);
}

static void the_hot_function_is_ranked_and_space_shows_its_lines(UNUSED_STATE)
{
	Terminal *terminal = open_service(80, 24);

	terminal_wait_for(terminal, "^│ . apply_discounts +[1-9]\\d% +[1-9]\\d% ");
	console_find(terminal, "apply_discounts");
	terminal_wait_for(terminal, "CPU, through apply_discounts(.|\n)*Shop.do_GET→apply_discounts");
	terminal_keys(terminal, "Space");
	terminal_wait_for(terminal, textf("^│ *[5-9]\\d\\.\\d%% +%d +total \\+= (.|\n)*cannot be probed",
	                                  source_line(SCRIPT, "# hot")));
	console_quit(terminal);
}

static void a_c_function_and_a_leak_lead_to_python_lines(UNUSED_STATE)
{
	Terminal *terminal = open_service(160, 45);

	console_attach(terminal, "sqlite3_step");
	terminal_wait_for(terminal, "Stacks +sqlite3_step.*\n.*\n.*list_prices(.|\n)*count_stock");
	console_command(terminal, "leaks");
	terminal_wait_for(
		terminal, textf("allocated by.*\n.*keep_receipt.* service.py:%d ", source_line(SCRIPT, "# leak")));
	console_quit(terminal);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_hot_function_is_ranked_and_space_shows_its_lines),
		TEST(a_c_function_and_a_leak_lead_to_python_lines),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
