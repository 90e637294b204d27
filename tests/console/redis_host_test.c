/* The first job, on the distribution's own redis-server and from the keyboard alone. */
#include "tests/console/driver.h"

static void redis_is_browsed_and_probed_from_the_keyboard(UNUSED_STATE)
{
	Redis redis = redis_start();
	Terminal *terminal = console_start_on(redis.server, 160, 45);
	console_attach(terminal, "getCommand");

	child_succeed(redis_load(redis, "get,set", 3000));
	terminal_wait_for(terminal, textf("· %d hits", (int)redis_calls(redis, "get")));
	const char *screen = terminal_wait_for(terminal, "100% .*→processCommand→call→getCommand ");
	assert_contains(screen, "100% complete");

	terminal_keys(terminal, "2", "z", "Enter");
	terminal_wait_for(terminal, "aeMain(.|\n)* main (.|\n)* _start ");
	console_quit(terminal);
	assert_contains(redis_cli(redis, "ping"), "PONG");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(redis_is_browsed_and_probed_from_the_keyboard),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
