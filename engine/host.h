/* What outlasts a target on the engine's thread: the loop, the user's choices, and the notices. */
#pragma once

#include "engine/attach/closer.h"
#include "engine/engine.h"
#include "engine/system/loop.h"

typedef enum {
	NEWS_NONE,
	NEWS_STREAMING, /* published a few times a second at most */
	NEWS_URGENT,
} News;

typedef struct {
	GMainContext *context;
	EngineOptions options;
	EngineSettings settings;
	Closer *closer;
	GQueue notices; /* Notice, owning its text */
	uint64_t notice_count;
	News news;
} Host;

Host *host_new(const EngineOptions *options, const EngineSettings *settings);
void host_free(Host *host);

/* Asks for a new snapshot. */
void host_announce(Host *host, News news);

void host_notify(Host *host, NoticeLevel level, const char *format, ...) G_GNUC_PRINTF(3, 4);
void host_report_error(Host *host, const GError *error);
/* An error that the user can overrule, by attaching the spec again with ATTACH_CONFIRMED. */
void host_ask_to_confirm(Host *host, const char *text, const char *spec, Measures measures);
/* The notices, with their text in the store. */
GArray *host_notices(const Host *host, Store *store);
