/*
 * Writes to a path that the user has named. Under sudo that is done as the user who ran sudo. Root steps in
 * only if they may not write there and cannot have arranged where the path leads.
 */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* A file's place, behind all links. It stays the same place whatever is renamed on the way to it. */
typedef struct {
	int folder;
	char *name;
} Destination;

/* These give 0, or a failure for destination_explain(). */

/*
 * Opens the file for writing, with further flags such as O_APPEND, and creates it if need be. If it does,
 * and `created` is not NULL, that is filled in; its name is NULL otherwise.
 */
int destination_open(const char *path, int flags, int *fd, Destination *created);

/*
 * Puts a new file, which only the user can read, in the place of the old one in one step. `write` may be
 * called twice. If it is NULL, this only finds out whether the folder takes a new file.
 */
int destination_replace(const char *path, void (*write)(FILE *file, const void *data), const void *data);

const char *destination_explain(int failure);
void destination_clear(Destination *destination);

/* Whether the user who ran sudo can change what is at this path, which need not exist yet. */
bool destination_is_users(const char *path);
