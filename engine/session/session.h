/* Session files: an investigation's set-up and results, kept as JSON. docs/formats.md gives the format. */
#pragma once

#include "engine/results/snapshot.h"

typedef struct {
	Snapshot *results;  /* finished; its target, probes and profiles are the set-up too */
	GHashTable *layout; /* text to text, for the console to interpret; never NULL */
} Session;

void session_free(Session *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Session, session_free)

/* Any thread may call these four. The path "last" is the automatic save, and "-" reads standard input. */
Session *session_read(const char *path, GError **error);
/* The results of all the files (NULL-terminated) added up, with the first one's layout. */
Session *session_read_merged(const char *const *paths, GError **error);
/* Replaces the file atomically, with mode 0600, for the user who ran sudo. The layout may be NULL. */
bool session_save(const Snapshot *results, GHashTable *layout, const char *path, GError **error);
/* Whether session_save() could create that file. */
bool session_check_path(const char *path, GError **error);
/* Whether there is a file at that path, with something in it that is plainly no session. */
bool session_would_replace_other_file(const char *path);

/* Messages call the text `name`. */
Session *session_parse(const char *text, size_t length, const char *name, GError **error);
