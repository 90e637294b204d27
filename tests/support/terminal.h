/* A command on a real terminal: the one pane of a private tmux server, with a UTF-8 locale. */
#pragma once

#include "tests/support/child.h"

typedef struct Terminal Terminal;

/* To change the environment, start the command with `env`. The pane stays after the command ends. */
Terminal *terminal_start(int columns, int rows, const char *const *argv);
/* Runs any tmux command on that server, and gives its output. */
#define terminal_tmux(terminal, ...) terminal_tmux_argv(terminal, ARGV(__VA_ARGS__))
const char *terminal_tmux_argv(Terminal *terminal, const char *const *arguments);
/* Expands a tmux format, such as "#{alternate_on}" or "#{pane_tty}". */
const char *terminal_format(Terminal *terminal, const char *format);
pid_t terminal_pid(Terminal *terminal);

/* Keys by tmux's names: "Enter", "Space", "Escape", "C-z", "j". */
#define terminal_keys(terminal, ...) terminal_tmux(terminal, "send-keys", "--", __VA_ARGS__)
/* Sends the bytes as they are. */
void terminal_type(Terminal *terminal, const char *text);
void terminal_resize(Terminal *terminal, int columns, int rows);

const char *terminal_screen(Terminal *terminal);
/* With the escape sequences for colours and attributes. */
const char *terminal_styled_screen(Terminal *terminal);
/* Waits until text_match() finds the pattern on the screen, or no longer does, and gives that screen. */
const char *terminal_wait_for(Terminal *terminal, const char *pattern);
const char *terminal_wait_until_gone(Terminal *terminal, const char *pattern);
/* The command's exit code, or 128 plus the signal that ended it. */
int terminal_wait_exit(Terminal *terminal);
