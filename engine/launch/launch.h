/* Starts a command in two steps, so that probes can be put on it in between. */
#pragma once

#include "engine/client/options.h"

typedef struct Launch Launch;

/*
 * Forks a child that waits to exec, as the user who ran sudo if one did. If probetop dies first, the child
 * exits without running anything. A command that does not exist or cannot be run is refused here.
 */
Launch *launch_hold(const char *const *argv, CommandOutput output, GError **error);
/* Sends SIGTERM to a command that still runs, and ends one that is still held. */
void launch_free(Launch *launch);

uint32_t launch_pid(const Launch *launch);
/* The ELF file that will run: the command's, or a script's interpreter. */
const char *launch_executable(const Launch *launch);
/* Lets it exec, and reports a failure to. */
bool launch_release(Launch *launch, GError **error);

/* Readable once the command has ended. */
int launch_exit_fd(const Launch *launch);
/* Reaps it, giving -1 and the signal, or the code and 0. False while it runs. */
bool launch_reap(Launch *launch, int *exit_code, int *signal);

/* Readable when there is captured output; -1 if it is not captured. */
int launch_output_fd(const Launch *launch);
/*
 * Adds the whole lines that are waiting, escaped, to an array that frees them. False at the end of output.
 * The command never waits for this: if it is far ahead, older lines are dropped, those in the array included.
 */
bool launch_read_output(Launch *launch, GPtrArray *lines);
/* How many lines have been dropped since the last call. */
uint64_t launch_take_dropped(Launch *launch);
