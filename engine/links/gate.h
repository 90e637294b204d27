/*
 * Holds up any process outside the target that opens a file, so that the file's breakpoints can be taken out
 * before it is mapped. A small process of its own does that with fanotify: it goes on letting the target in
 * while probetop is stopped, ends if nobody has closed it after a few seconds' wait, and dies with probetop.
 */
#pragma once

#include "engine/programs/programs.h"

typedef struct Gate Gate;

typedef enum {
	GATE_HOLDS_STRANGER,
	GATE_HAS_FAILED,
} GateNews;

/* Must close the gate. `pid` is 0 for a process that has none in this namespace. */
typedef void GateListener(void *data, GateNews news, uint32_t pid);

/* NULL if the kernel or the file system does not allow it. The calling thread must outlive the gate. */
Gate *gate_new(GMainContext *context, const Programs *programs, int file_fd, GateListener *listener,
               void *data);
/* Lets everybody in. */
void gate_free(Gate *gate);
