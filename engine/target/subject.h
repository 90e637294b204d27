/* The thing that the user chose to trace, from opening it to its end: the kernel, a binary, a process or a
 * command. */
#pragma once

#include "engine/tracer.h"

typedef struct Subject Subject;

/* Fills the tracer's scope and process tree. */
Subject *subject_open(Tracer *tracer, const TargetRequest *request, GError **error);
void subject_free(Subject *subject);

/* As of the last refresh or change of state. */
const Target *subject_target(const Subject *subject);
void subject_refresh(Subject *subject);
/* An ExitListener for the process tree, on the Tracer. */
void subject_note_exit(void *tracer, uint32_t pid, int status);

/* Leaves a command held, anew if it has been started before. Its files may have been rebuilt since. */
bool subject_hold(Subject *subject, GError **error);
bool subject_release(Subject *subject, GError **error);

/* Fills in the target and the command's output. */
void subject_publish(Subject *subject, Snapshot *snapshot);
