/* Collects the site uses that see a function enter and return, through all that it tail-calls. */
#pragma once

#include "engine/attach/placement.h"
#include "engine/attach/site_table.h"
#include "symbols/sites/exits.h"

/* A site for a function's entry that suits every measure and value. */
bool returns_choose_entry(const Placement *placement, Module *module, const Place *place, Site *site,
                          GError **error);

/* Appends `use`, placed on the site, and the jumps that repeat the site. */
void uses_add_site(GArray *uses, SiteUse use, const Site *site);

typedef enum {
	RETURNS_CHEAPLY = 0,
	RETURNS_OF_RUNNING_CALLS_TOO = 1 << 0, /* which a return probe misses */
	RETURNS_AT_EXITS = 1 << 1,
	RETURNS_BY_STAND_INS = 1 << 2, /* the handler knows ROLES_OF_STAND_INS */
} ReturnsWanted;

/* A use for a stand-in in that file. */
SiteUse use_of_stand_in(Image *image, const StandIn *stand_in);

typedef struct {
	bool by_return_probe; /* then set return_probe on the entry's use; any exits are for running calls only */
	guint own_returns;    /* the first so many uses that were added are the function's own */
	guint returns;
	bool has_unseen;
} ReturnWatch;

/* Whether neither the function nor the rest of the target rules one out. */
bool returns_allow_return_probe(Placement *placement, Image *image, uint64_t function, const Site *entry);

/* `entry` is the site of the function's entry. */
bool returns_watch(Placement *placement, Image *image, uint64_t function, const Site *entry,
                   ReturnsWanted wanted, GArray *uses, ReturnWatch *watch, GError **error);
