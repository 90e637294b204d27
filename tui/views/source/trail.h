/* The functions that the user has gone down through, and what the snapshots say about each. */
#pragma once

#include "tui/core/view.h"
#include "tui/views/source/text.h"

typedef struct {
	char *spec;
	char *name;
	uint32_t line;         /* to select at first; or 0 */
	uint64_t call_address; /* of the call that led here from the stop before */

	Ticket ticket;           /* of the request for its outline; 0 before that is made */
	Snapshot *answer;        /* has only the outlines that answered it; or NULL */
	uint32_t descended_from; /* the level that the engine was asked to go down from; or 0 */
	SourceText *text;        /* NULL until it is needed */

	/* These last until the next trail_follow(). */
	const Level *level; /* NULL if nothing is known of it yet */
	const Probe *probe; /* that times it; or NULL */
	Level sketch;       /* what the stacks say of it, where there is no binary to ask */

	/* The pane's, while a later stop is shown. */
	size_t selected;
	size_t top;
	bool lists_idle; /* the calls that have never run are unfolded */
} Stop;

/* An array of Stop. */
GArray *trail_new(void);
/* NULL if the trail is empty. */
Stop *trail_end(const GArray *trail);

/* `call` is NULL for the first stop. */
void trail_extend(GArray *trail, const char *spec, const Call *call);
/* Drops the later stops, and has the engine stop timing them. */
void trail_shorten(GArray *trail, Console *console, guint length);

/* Finds each stop's level in the snapshot, and asks the engine for what is missing. */
void trail_follow(GArray *trail, Console *console, const Snapshot *snapshot);
