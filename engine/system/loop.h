/* Descriptors, timers and the clock of the engine thread's main loop. */
#pragma once

#include <glib.h>
#include <stdint.h>

#include "engine/system/clock.h"

typedef void LoopCallback(void *data);

/* Both call back until they are cancelled, which a callback may do too. A period of 0 is every turn. */
GSource *loop_watch(GMainContext *context, int fd, LoopCallback *callback, void *data);
GSource *loop_every(GMainContext *context, uint64_t period_ns, LoopCallback *callback, void *data);
/* Clears the pointer, which may already be NULL. */
void loop_cancel(GSource **source);

/* CLOCK_MONOTONIC without the offset of any time namespace, as BPF and perf stamp their records. */
uint64_t loop_now_ns(void);
