/* Runs the built program in batch mode. */
#pragma once

#include "tests/support/child.h"

#include <jansson.h>

/* Runs it to its end with exactly these arguments; look at child_wait(), child_out() and child_err(). */
#define probetop_run(...) child_run(ARGV(probetop_path(), __VA_ARGS__), NULL)

/* Runs it with `-b -f json` to its end, which must be a success, and gives the report. */
#define probetop_json(...) probetop_finish(probetop_run("-b", "-f", "json", __VA_ARGS__))

/*
 * The stacks of a function in a command that may use an alternate signal stack. About one run in a thousand
 * is refused a mapping lookup there and gets a cut stack, so a run with that reason is made once more.
 * `argument` may be NULL.
 */
json_t *probetop_stacks_across_signals(const char *function, const char *program, const char *argument);

/* Starts it with `-b -f json` and waits until it is tracing. Its input is a launched command's. */
#define probetop_start(...) probetop_start_argv(ARGV(__VA_ARGS__))
Child *probetop_start_argv(const char *const *arguments);
void probetop_wait_until_tracing(Child *probetop);

/* Closes its input, waits for it to end by itself with success, and gives the report. */
json_t *probetop_finish(Child *probetop);
/* The same after SIGINT. */
json_t *probetop_stop(Child *probetop);
