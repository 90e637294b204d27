/* Fetches debug files from the debuginfod servers that the user has named in DEBUGINFOD_URLS. */
#pragma once

#include "symbols/module/module.h"

/* Any thread may read its progress. */
typedef struct {
	_Atomic uint64_t received;
	_Atomic uint64_t total; /* 0 while unknown */
	unsigned cancellations; /* how many there had been when it was asked for */
} Download;

/* Call before any download. The two are then called, on the downloading thread, around each use of the cache.
 */
void download_guard_cache(void (*enter)(void), void (*leave)(void));

void download_init(Download *download);
/* Ends every download that has been asked for, running or not. Any thread may call this. */
void download_cancel_all(void);
/* Lets files be asked for again that were missing, failed or were cancelled. */
void download_forget_failures(void);

bool download_has_servers(void);
/* Whether a server is named, the module lacks debug information, and no server has been asked for it yet. */
bool download_is_wanted(Module *module);

/*
 * Blocks until the file has arrived, is known to be missing, or is cancelled. Whichever it is, modules
 * that are opened or refreshed from then on know; a failure becomes part of their advice.
 */
void download_debug_file(Module *module, Download *download);

/* What became of the request for a build id: the file's path, or NULL and perhaps a clause saying why. */
char *download_outcome(const uint8_t *build_id, size_t length, char **problem);
