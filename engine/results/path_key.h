/*
 * When two paths are the same: they pass through functions of the same names, in the same order, and are both
 * complete or both incomplete. That holds between runs and builds. A PathDetail tells more of them apart.
 */
#pragma once

#include "engine/results/store.h"

typedef enum {
	/* These two mean nothing in another run, whose pids and modules' names may differ. */
	DETAIL_PROCESS = 1 << 0,
	DETAIL_ORIGIN = 1 << 1, /* which function of that name it is, and why the path is incomplete */
	DETAIL_LINE = 1 << 2,
} PathDetail;

/* Whether a search, such as the user's, finds something in a text. The text may be NULL. */
typedef struct {
	bool (*matches)(const void *pattern, const char *text); /* NULL if nothing is searched for */
	const void *pattern;
	bool in_files; /* as well as in the names of functions */
} PathSearch;

/* Works out keys, which are the same in every store. It remembers frames, since paths share few of them. */
typedef struct PathKeys PathKeys;

typedef struct {
	const Frame *frame;
	uint64_t key;
	bool matches;
} KeyedFrame;

/* The search is borrowed. `paths` is about how many there will be. */
PathKeys *path_keys_new(PathDetail detail, PathSearch search, size_t paths);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PathKeys, g_free)

/* Valid until the next call. */
const KeyedFrame *path_keys_frame(PathKeys *keys, const Frame *frame);
/* *matches says whether the search finds its process or one of its frames; true without a search. */
uint64_t path_keys_path(PathKeys *keys, const Path *path, bool *matches);

/* Fold a number or a text, which may be NULL, into a key. */
uint64_t key_add(uint64_t key, uint64_t number);
uint64_t key_add_text(uint64_t key, const char *text);
