#include "tests/console/driver.h"

Terminal *console_start_argv(int columns, int rows, const char *const *argv)
{
	Terminal *terminal = terminal_start(columns, rows, argv);
	terminal_wait_for(terminal, "^ probetop ");
	return terminal;
}

Terminal *console_start_on(Child *fixture, int columns, int rows)
{
	return console_start(columns, rows, "-i", "0.2", "-p", child_pid_text(fixture));
}

void console_find(Terminal *terminal, const char *name)
{
	terminal_type(terminal, textf("1/%s\r", name));
	terminal_wait_for(terminal, textf("/\\Q%s\\E .* of (.|\n)*^│ . \\Q%s\\E[ (](.|\n)*q quit", name, name));
}

void console_attach(Terminal *terminal, const char *name)
{
	console_find(terminal, name);
	terminal_keys(terminal, "Space");
	terminal_wait_for(terminal, textf("● \\Q%s\\E[ (]", name));
}

void console_command(Terminal *terminal, const char *line)
{
	terminal_type(terminal, textf(":%s\r", line));
}

void console_quit(Terminal *terminal)
{
	terminal_keys(terminal, "q");
	assert_int_equal(terminal_wait_exit(terminal), 0);
}
