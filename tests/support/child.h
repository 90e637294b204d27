/*
 * Processes that a test starts. Each leads a process group, which is killed when the test ends. Its input is
 * a pipe, its output goes to files, and its XDG folders are in the test's scratch folder.
 */
#pragma once

#include "tests/support/scope.h"

#include <signal.h>
#include <sys/types.h>

#define NOBODY 65534

typedef struct Child Child;

typedef struct {
	const char *const *environment; /* NAME=VALUE sets, NAME removes */
	const char *directory;
	uid_t user;           /* and the group of that number; 0 for the test's own. Run a private_copy() */
	bool has_no_terminal; /* an interactive shell would wait to be given the one that the tests run in */
} ChildOptions;

/* Options may be NULL. */
Child *child_start(const char *const *argv, const ChildOptions *options);
/* Starts it with no input and waits for its end. */
Child *child_run(const char *const *argv, const ChildOptions *options);
/* The standard output of a command that must succeed. */
const char *command_output(const char *const *argv);
#define output_of(...) command_output(ARGV(__VA_ARGS__))

pid_t child_pid(const Child *child);
const char *child_pid_text(const Child *child);
void child_send(Child *child, const char *text);
void child_close_input(Child *child);
void child_signal(Child *child, int signal);

bool child_running(Child *child);
/* Its exit code, or 128 plus the signal that ended it. It stays a zombie, so its pid is not reused. */
int child_wait(Child *child);
/* Waits, and fails with its output unless it exits with 0. */
void child_succeed(Child *child);
/* Kills its group and frees its pid. */
void child_reap(Child *child);

/* What it has written so far. */
const char *child_out(const Child *child);
const char *child_err(const Child *child);
size_t child_out_length(const Child *child);
/* Waits for text_match() to find something, and returns that. Fails at once if the child ends without. */
const char *child_wait_for_out(Child *child, const char *pattern);
const char *child_wait_for_err(Child *child, const char *pattern);

/* The other side of tests/fixtures/fixture.h. argv[0] is a fixture's name, or a path. */
Child *fixture_start_argv(const char *const *argv);
/* Starts it and waits until it is ready. */
#define fixture_start(...) fixture_start_argv(ARGV(__VA_ARGS__))
/* Lets it past one fixture_ready() or fixture_wait(). */
void fixture_go(Child *fixture);
/* Lets it run to its end, which must be a success. */
void fixture_finish(Child *fixture);
/* Waits for the line `key value` in a child's standard output or error; a launched fixture's is probetop's.
 */
int64_t fixture_number(Child *child, const char *key);

/*
 * The XDG_CONFIG_HOME of every child. Its file switches sampling off, so that a console without a target does
 * not sample the whole machine.
 */
const char *child_config_home(void);
/* Leaves sampling on for the rest of the test, whose consoles must then have a target, or run in a guest. */
void child_allow_sampling(void);
