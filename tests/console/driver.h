/* Drives the real console as a user would. */
#pragma once

#include "tests/support/support.h"

/* Starts it with these arguments and waits for its first screen. */
#define console_start(columns, rows, ...)                                                                    \
	console_start_argv(columns, rows, ARGV(probetop_path(), __VA_ARGS__))
Terminal *console_start_argv(int columns, int rows, const char *const *argv);
/* On a running fixture, refreshing five times a second. */
Terminal *console_start_on(Child *fixture, int columns, int rows);

/* Searches the Probes view for a name, and leaves it selected. */
void console_find(Terminal *terminal, const char *name);
/* The same, then presses Space and waits until the point is attached. */
void console_attach(Terminal *terminal, const char *name);
/* Types a line at the prompt. */
void console_command(Terminal *terminal, const char *line);
/* Presses q, which must end it with success. */
void console_quit(Terminal *terminal);
