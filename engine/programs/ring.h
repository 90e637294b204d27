/* Reads a BPF ring without letting a fast writer keep the engine from everything else. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Ring Ring;

typedef void RingHandler(void *data, const void *record, size_t size);

/* NULL, with errno set, on failure. */
Ring *ring_new(int map_fd, RingHandler *handler, void *data);
void ring_free(Ring *ring);

/* Drains it whenever a writer asks for a wake-up. */
void ring_watch(Ring *ring, GMainContext *context);
/* Hands over at least all that had been written when it was called. */
void ring_drain(Ring *ring);
