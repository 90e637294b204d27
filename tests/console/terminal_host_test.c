#include "tests/console/driver.h"

#include <unistd.h>

#define PROMPT "shell>"

static const char *terminal_modes(Terminal *terminal)
{
	return textf(
		"%s %s", output_of("stty", "-g", "-F", terminal_format(terminal, "#{pane_tty}")),
		terminal_format(terminal, "#{alternate_on} #{cursor_flag} #{mouse_any_flag} #{keypad_cursor_flag}"));
}

/* The shell leaves the terminal's modes alone, so they stay as the console left them. */
static Terminal *start_shell(void)
{
	Terminal *terminal = terminal_start(80, 24, ARGV(textf("PS1=%s", PROMPT), "ENV=", "dash", "-i"));
	terminal_wait_for(terminal, PROMPT);
	return terminal;
}

static pid_t start_in_shell(Terminal *terminal, Child *fixture)
{
	const char *pid_file = scratch_path("pid");
	terminal_type(terminal, textf("ulimit -c 0; sh -c 'echo $$ >%s; exec %s -p %s'\r", pid_file,
	                              probetop_path(), child_pid_text(fixture)));
	terminal_wait_for(terminal, "│ ○ leaf ");
	return (pid_t)g_ascii_strtoll(file_text(pid_file), NULL, 10);
}

static void the_terminal_is_restored_however_the_console_ends(UNUSED_STATE)
{
	Child *fixture = fixture_start("paths");
	Terminal *terminal = start_shell();
	const char *modes = terminal_modes(terminal);
	static const int signals[] = {0, SIGTERM, SIGINT, SIGABRT, SIGILL, SIGBUS};
	for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
		pid_t pid = start_in_shell(terminal, fixture);
		assert_string_not_equal(terminal_modes(terminal), modes);
		if (signals[i])
			kill(pid, signals[i]);
		else
			terminal_keys(terminal, "q");
		terminal_wait_for(terminal, PROMPT "\\s*\\z");
		assert_string_equal(terminal_modes(terminal), modes);
	}
}

static void it_suspends_and_resumes(UNUSED_STATE)
{
	Child *fixture = fixture_start("paths", "10");
	Terminal *terminal = start_shell();
	const char *modes = terminal_modes(terminal);
	start_in_shell(terminal, fixture);
	console_attach(terminal, "leaf");
	terminal_keys(terminal, "C-z");
	terminal_wait_for(terminal, "Stopped");
	assert_string_equal(terminal_modes(terminal), modes);

	fixture_go(fixture);
	child_wait_for_out(fixture, "finished");
	terminal_resize(terminal, 100, 30);
	terminal_type(terminal, "fg\r");
	terminal_wait_for(terminal, "^│ ● leaf +\\w+ +40 (.|\n)*^└.{98}┘");
	terminal_keys(terminal, "?");
	terminal_wait_for(terminal, "Help");
}

static void it_follows_the_size_of_the_terminal(UNUSED_STATE)
{
	Child *fixture = fixture_start("paths");
	Terminal *terminal = console_start_on(fixture, 80, 24);
	terminal_type(terminal, ":set inter");
	terminal_resize(terminal, 20, 6);
	terminal_wait_for(terminal, "too\\s+small");
	terminal_resize(terminal, 160, 45);
	terminal_wait_for(terminal, "Probes.*┐┌.*Stacks(.|\n)*^:set inter");
	terminal_type(terminal, "val 3\r");
	terminal_wait_for(terminal, "every 3 s");
	console_quit(terminal);
}

static void the_mouse_selects_and_scrolls(UNUSED_STATE)
{
	Child *fixture = fixture_start("paths");
	Terminal *terminal = console_start_on(fixture, 160, 45);
	g_auto(GStrv) lines = g_strsplit(terminal_wait_for(terminal, "○ never_called +paths.c"), "\n", -1);
	int row = 0;
	while (!strstr(lines[row++], "never_called"))
		continue;
	terminal_type(terminal, textf("\033[<0;9;%dM\033[<0;9;%dm", row, row));
	terminal_wait_for(terminal, "void never_called\\(");
	terminal_keys(terminal, "?");
	terminal_wait_for(terminal, "│ Probing ");
	terminal_type(terminal, "\033[<65;9;9M");
	terminal_wait_until_gone(terminal, "│ Probing ");
	console_quit(terminal);
}

static void unknown_keys_and_pastes_run_nothing(UNUSED_STATE)
{
	Child *fixture = fixture_start("paths");
	Terminal *terminal = console_start_on(fixture, 80, 24);
	console_attach(terminal, "leaf");
	terminal_type(terminal, "\033[1;15D\033[200~Dq\r\033[201~:count proc_often\r");
	terminal_wait_for(terminal, "2 attached");
	console_quit(terminal);
}

static const char *styled_screen_with(const char *variable)
{
	Child *fixture = fixture_start("paths", "10");
	Terminal *terminal = console_start_argv(
		80, 24,
		ARGV(variable, probetop_path(), "-i", "0.2", "-p", child_pid_text(fixture), "--stacks", "leaf"));
	terminal_wait_for(terminal, "1 attached");
	fixture_go(fixture);
	terminal_wait_for(terminal, "75.0%");
	const char *screen = terminal_styled_screen(terminal);
	console_quit(terminal);
	return screen;
}

static void no_color_leaves_only_attributes(UNUSED_STATE)
{
	const char *colour = "\033\\[(\\d+;)*[34][0-8][;m]";
	assert_matches(styled_screen_with("NO_COLOR="), colour);
	const char *plain = styled_screen_with("NO_COLOR=1");
	assert_null(text_match(plain, colour));
	assert_matches(plain, "\033\\[(\\d+;)*7m");
}

static void a_terminal_without_utf8_gets_ascii(UNUSED_STATE)
{
	const char *screen = styled_screen_with("LC_ALL=C");
	assert_true(g_str_is_ascii(screen));
	assert_matches(screen, "proc_often\\S*>\\S*leaf");
}

static void what_libraries_print_becomes_a_message(UNUSED_STATE)
{
	Child *fixture = fixture_start("paths");
	Terminal *terminal = console_start_on(fixture, 80, 24);
	output_of("sh", "-c", textf("printf 'a stray\\033[2J word' >/proc/%d/fd/2", terminal_pid(terminal)));
	terminal_wait_for(terminal, "Probes(.|\n)*^ a stray\\\\x1b\\[2J word");
	console_quit(terminal);
}

static void a_terminal_that_cannot_show_it_is_named(UNUSED_STATE)
{
	Terminal *terminal =
		terminal_start(120, 24, ARGV("TERM=dumb", probetop_path(), private_copy(fixture_path("paths"))));
	assert_int_equal(terminal_wait_exit(terminal), 1);
	terminal_wait_for(terminal, "\"dumb\".*--batch");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_terminal_is_restored_however_the_console_ends),
		TEST(it_suspends_and_resumes),
		TEST(it_follows_the_size_of_the_terminal),
		TEST(the_mouse_selects_and_scrolls),
		TEST(unknown_keys_and_pastes_run_nothing),
		TEST(no_color_leaves_only_attributes),
		TEST(a_terminal_without_utf8_gets_ascii),
		TEST(what_libraries_print_becomes_a_message),
		TEST(a_terminal_that_cannot_show_it_is_named),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
