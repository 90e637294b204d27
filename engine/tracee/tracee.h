/* The thing that the user chose to trace, from opening it to its end: the kernel, a binary, a process or a
 * command. */
#pragma once

#include "engine/tracer.h"

typedef struct Tracee Tracee;

/* Fills the tracer's scope and process tree. */
Tracee *tracee_open(Tracer *tracer, const TargetRequest *request, GError **error);
void tracee_free(Tracee *tracee);

/* As of the last refresh or change of state. */
const Target *tracee_target(const Tracee *tracee);
void tracee_refresh(Tracee *tracee);
/* An ExitListener for the process tree, on the Tracer. */
void tracee_note_exit(void *tracer, uint32_t pid, int status);

/* Leaves a command held, anew if it has been started before. Its files may have been rebuilt since. */
bool tracee_hold(Tracee *tracee, GError **error);
bool tracee_release(Tracee *tracee, GError **error);

/* Fills in the target and the command's output. */
void tracee_publish(Tracee *tracee, Snapshot *snapshot);
