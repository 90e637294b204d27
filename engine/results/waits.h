/* Names for waits and their wakers, and the ranking of the locks that were waited on. */
#pragma once

#include "engine/results/snapshot.h"

/* What a blocked stack is in: the runtime's function that was called, such as fsync, or a word for the wait.
 */
const char *wait_name(const Path *path);
/* Whether a frame has a name that means something to the program's author. */
bool frame_is_landmark(const Frame *frame);
/* The innermost such frame or, in a stack that is all the kernel's, its innermost that does any work; or
 * NULL. */
const Frame *path_landmark(const Path *path);

bool waker_was_exiting(const Path *waker);
/* Whether a waker is a thread, and not WAKER_TIMER or WAKER_INTERRUPT. */
bool waker_is_thread(const Path *waker);
/*
 * Which of those two a waker's stack is, going by its frames and by what the kernel side saw; NULL for a
 * thread's. For an interrupt it sets *depth to the number of frames that are its own.
 */
const char *waker_interrupt(const Path *stack, bool was_in_interrupt, uint32_t *depth);
/* The function that says most about a waker: a thread's landmark, or an interrupt's handler. NULL if none
 * does. */
const Frame *waker_landmark(const Path *waker);

/* From the key of a blocked stack to a GPtrArray of the Stacks, among those with wakers, that are waits of
 * it. */
GHashTable *wakers_by_wait(const GArray *stacks);
void *wait_key(const Path *path);

typedef struct {
	const char *name;
	uint64_t count;
	uint64_t sum_ns;
	const Stack *longest; /* of those that waited on it */
} Lock;

/* The longest waited for first. */
void locks_sort(GArray *locks);
/* The Locks of Stacks with wakers, in that order. It points into the stacks. */
GArray *locks_rank(const GArray *stacks);
