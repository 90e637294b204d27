/*
 * Owns the terminal: starts curses, gives the terminal back on every exit and crash, turns signals into
 * readable events, and keeps what libraries print off the screen.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

bool terminal_open(GError **error);
void terminal_close(void);

/* Gives the terminal back, stops the job as Ctrl-Z does, and returns once it is continued. */
void terminal_suspend(void);
/* Takes the terminal's present size and repaints all of it at the next refresh. */
void terminal_follow_size(void);
void terminal_use_mouse(bool use);

int terminal_input_fd(void);

int terminal_signal_fd(void);
/* The next signal that arrived, or 0. */
int terminal_take_signal(void);

int terminal_stray_fd(void);
/* What was written to standard output or error since the last call, or NULL. The caller frees it. */
char *terminal_take_stray_output(void);
