/*
 * Some of a target's threads, to which its results can be narrowed. Meanwhile a second recorder takes what
 * those threads do, and the first keeps what it has, so that neither holds figures of the other's.
 */
#pragma once

#include "engine/results/recorder.h"

/* The first of these that is not 0 decides. With none, it is the whole target. */
typedef struct {
	uint32_t tid;
	uint32_t pid;
	const char *name; /* of threads */
} Focus;

/*
 * In place of recorder_add(). Probes, samples and traced waits have been filtered by the kernel side, and go
 * to the part alone. The whole keeps getting every thread's time, and both get the heap and the losses.
 * The focus's name must be the store's.
 */
void focus_record(const Focus *focus, Recorder *whole, Recorder *part, Draft draft, uint64_t budget_bytes);
