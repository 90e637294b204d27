/* The person behind this run: the user who ran sudo if one did, and otherwise the one probetop runs as. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

typedef struct {
	bool through_sudo;
	uid_t uid;
	gid_t gid;
	const gid_t *groups;
	int group_count;
	const char *name; /* NULL if the user has no entry in the password database */
	const char *home;
	const char *config_directory; /* probetop's own folders, which may not exist yet */
	const char *state_directory;
} User;

/* Looked up once; any thread may call it. */
const User *user_invoking(void);

/*
 * Between these, the calling thread alone reaches files as that user: what it creates is theirs, and a link
 * that they planted leads nowhere that they could not go themselves. They do not nest.
 */
void user_files_begin(void);
void user_files_end(void);
