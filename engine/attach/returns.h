/* Collects the site uses that see a function enter and return, through all that it tail-calls. */
#pragma once

#include "engine/attach/placement.h"
#include "engine/attach/site_table.h"
#include "symbols/sites/exits.h"

/* Where a function is probed whenever its returns are watched: probes must agree, or they would close each
 * other's calls. */
bool returns_choose_entry(const Placement *placement, Module *module, const Place *place, Site *site,
                          GError **error);

/* Appends `use`, placed on the site, and the jumps that repeat the site. */
void uses_add_site(GArray *uses, SiteUse use, const Site *site);

typedef enum {
	RETURNS_CHEAPLY,
	RETURNS_OF_RUNNING_CALLS_TOO, /* which a return probe misses */
	RETURNS_AT_EXITS,
} ReturnsWanted;

typedef struct {
	bool by_return_probe; /* then set return_probe on the entry's use; any exits are for running calls only */
	guint own_returns;    /* the first so many uses that were added are the function's own */
	guint returns;
	bool has_unseen;
} ReturnWatch;

/* `entry` is the site from returns_choose_entry(). */
bool returns_watch(Placement *placement, Image *image, uint64_t function, const Site *entry,
                   ReturnsWanted wanted, GArray *uses, ReturnWatch *watch, GError **error);
