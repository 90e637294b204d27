/* What a command that the console has launched prints. */
#include "tests/console/driver.h"

#include <unistd.h>

#define LINES 1000000

/* It prints LINES numbered lines once the file `go` exists, and then creates `done`. */
static Terminal *start_printer(pid_t *probetop)
{
	const char *script = scratch_write(
		"print", textf("echo $PPID >pid; until [ -e go ]; do sleep 0.01; done; seq %d && touch done", LINES));
	Terminal *terminal = terminal_start(100, 24, ARGV("PS1=shell>", "ENV=", "dash", "-i"));

	terminal_type(terminal,
	              textf("cd %s; %s --save session -- sh %s\r", scratch_path(""), probetop_path(), script));
	terminal_wait_for(terminal, "^ probetop .*not started");
	terminal_type(terminal, "r8");
	WAIT_UNTIL(access(scratch_path("pid"), F_OK) == 0 && *file_text(scratch_path("pid")));
	*probetop = (pid_t)g_ascii_strtoll(file_text(scratch_path("pid")), NULL, 10);
	return terminal;
}

static void let_it_print(void)
{
	scratch_write("go", "");
	WAIT_UNTIL(access(scratch_path("done"), F_OK) == 0);
}

static void it_goes_on_while_the_console_is_suspended_and_every_line_is_counted(UNUSED_STATE)
{
	pid_t probetop;
	Terminal *terminal = start_printer(&probetop);

	terminal_keys(terminal, "C-z");
	WAIT_UNTIL(process_state(probetop) == 'T');
	let_it_print();
	terminal_type(terminal, "fg\r");
	terminal_wait_for(terminal, textf("5000 lines +%d older ones dropped(.|\n)*│ ?%d ", LINES - 5000, LINES));
	terminal_keys(terminal, "q");
	WAIT_UNTIL(!process_alive(probetop));

	json_t *session = parse_json(file_text(scratch_path("session")));

	assert_int_equal(number_at(session, "output_dropped"), LINES - 5000);
	assert_string_equal(text_at(session, "output.0"), textf("%d", LINES - 4999));
}

static void it_can_still_print_after_probetop_is_killed(UNUSED_STATE)
{
	pid_t probetop;

	start_printer(&probetop);
	kill(probetop, SIGKILL);
	WAIT_UNTIL(!process_alive(probetop));
	let_it_print();
}

static void under_sudo_its_terminal_is_the_users(UNUSED_STATE)
{
	Terminal *terminal = console_start_argv(100, 24,
	                                        ARGV("SUDO_UID=65534", "SUDO_GID=65534", probetop_path(), "--",
	                                             "sh", "-c", "echo $((6*7))x >/dev/stderr"));

	terminal_type(terminal, "r8");
	terminal_wait_for(terminal, "│ ?42x ");
	console_quit(terminal);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(it_goes_on_while_the_console_is_suspended_and_every_line_is_counted),
		TEST(it_can_still_print_after_probetop_is_killed),
		TEST(under_sudo_its_terminal_is_the_users),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
