/*
 * Benchmarks are cmocka programs, so that each checks that it measured the right thing and cleans up after
 * itself. They print rows of Markdown tables. A missed goal is printed, and is no failure.
 */
#pragma once

#include "tests/support/support.h"

typedef struct {
	double values[256];
	size_t count;
} Samples;

void samples_add(Samples *samples, double value);
/* The value that a share of them do not exceed: 0.5 for the median, 1 for the largest. */
double samples_at(Samples *samples, double share);
double median(Samples *samples);

double now_ms(void);
/* Of all its threads, to the nanosecond. */
double cpu_ms(pid_t pid);
double resident_mb(pid_t pid);
/* Kernel memory in the BPF maps that a process holds. */
double map_memory_mb(pid_t pid);

/* Headings and cells are separated by " | ". */
void table_begin(const char *title, const char *headings);
void table_row(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Rows for a table with these headings; `goal` is the most that is wanted, or 0 for none. */
#define FIGURE_HEADINGS "Figure | Measured | Goal"
void figure(const char *what, double value, const char *unit, double goal);
const char *goal_text(double value, const char *unit, double goal);

/* The fixture `timed` with this many more functions, named like real ones; all match `*_n[0-9]*`. */
const char *generate_program(int functions);

/* A command on a bare 160x45 pseudo-terminal, for times too short to see through tmux. */
typedef struct Pty Pty;
Pty *pty_start(const char *const *argv);
pid_t pty_pid(const Pty *pty);
void pty_send(Pty *pty, const char *keys);
/* Reads until the output since the last key has this text, and gives the time since that key or the start. */
double pty_wait_for(Pty *pty, const char *text);
/* Reads until the output pauses. */
void pty_settle(Pty *pty);
/* Sends a key, and gives the time until the last byte of the first redraw that follows. */
double pty_time_key(Pty *pty, const char *key);
/* Sends `q`, and gives the time until the terminal is restored. */
double pty_time_quit(Pty *pty);
/* Keeps reading, so that the program never waits for its terminal. */
void pty_drain_for(Pty *pty, double milliseconds);
/* The median time from starting the console on a binary (NULL: the kernel) until a search shows `text`. */
double time_to_find(const char *binary, const char *search, const char *text);
