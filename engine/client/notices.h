/* What the engine has to tell its caller: messages for the user, and that a new snapshot is due. */
#pragma once

#include "engine/results/snapshot.h"
#include "engine/system/progress.h"

typedef enum {
	NEWS_NONE,
	NEWS_STREAMING, /* published a few times a second at most */
	NEWS_URGENT,
} News;

/* Starts out all zero. */
typedef struct {
	GQueue kept; /* Notice, owning its text */
	uint64_t count;
	News news;
	Progress *attaching; /* the engine sets it */
} Notices;

void notices_clear(Notices *notices);

/* Asks for a new snapshot. */
void notices_announce(Notices *notices, News news);

void notices_add(Notices *notices, NoticeLevel level, const char *format, ...) G_GNUC_PRINTF(3, 4);
void notices_add_error(Notices *notices, const GError *error);
/* An error that the user can overrule, by attaching the spec again with ATTACH_CONFIRMED. */
void notices_ask_to_confirm(Notices *notices, const char *text, const char *spec, Measures measures);
/* An array of Notice, with their text in the store. */
GArray *notices_list(const Notices *notices, Store *store);
