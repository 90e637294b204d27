/* Finds where each of some call paths parts from the others, and which of its frames they share. */
#pragma once

#include "tui/views/elision.h"
#include "tui/views/frame_label.h"

/* A frame of a path, a run of equal frames, or the path's ending. */
typedef struct Link {
	const Frame *frame; /* NULL for the ending */
	uint64_t key;
	uint32_t repeats;         /* 0 unless it is a run */
	const char *brief;        /* its shortest label */
	LabelParts parts;         /* that its label needs in order to differ from its rivals' */
	const struct Link *rival; /* what another path has in its place, with the most similar name; or NULL */
	bool is_fork;
	guint sharers; /* the paths that have it */
} Link;

typedef struct {
	Link *links; /* innermost first */
	int count;
	int focus;
	int last_fork; /* where it parts from the path that is most like it; the focus if there is no other */
} Chain;

typedef struct {
	Chain *chains; /* one for each path */
	size_t count;
	GHashTable *names;
} Forks;

Forks forks_find(const ListedPath *paths, size_t count, const ElisionOptions *options);
void forks_clear(Forks *forks);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Forks, forks_clear)

/* With its own parts and these. The caller frees it. */
char *link_label(const Link *link, LabelParts more);
/* The bytes of the whole characters with which both texts begin. */
size_t common_prefix_length(const char *a, const char *b);
