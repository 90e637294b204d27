/*
 * Keeps probed files from being overwritten under their probes. A probe belongs to the inode, so it would run
 * the old build's instruction inside the new one. A lease makes a writer wait until the probes are out.
 */
#pragma once

#include "engine/programs/closer.h"
#include "engine/target/images.h"

typedef struct Leases Leases;

typedef enum {
	FILE_INTACT,
	FILE_OPEN_FOR_WRITING,
	FILE_OVERWRITTEN,
} FileState;

/* Told when a file's state has changed. Unless it is intact, the listener must retire its links. */
typedef void LeaseListener(void *data, Image *image);

/* The calling thread must have SIGIO blocked, and must be the one that uses the rest. */
Leases *leases_new(GMainContext *context, Closer *closer, LeaseListener *listener, void *data);
void leases_free(Leases *leases);

/* Holds are counted. A file system without leases is only checked by leases_check(). */
void leases_hold(Leases *leases, Image *image);
void leases_release(Leases *leases, Image *image);

/* Of a file that is held. */
FileState leases_state(const Leases *leases, const Image *image);
/* Looks for changes that no lease announced, and lets go of files whose last links have closed. */
void leases_check(Leases *leases);
