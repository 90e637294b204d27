/*
 * The one registry of sites: it gives every measure the rows that tell its BPF handler what each address is
 * for, and keeps the breakpoints on them. The users of one handler share a row for each address.
 */
#pragma once

#include "engine/attach/cost_site.h"
#include "engine/links/links.h"
#include "symbols/sites/stand_ins.h"

typedef struct SiteTable SiteTable;

/* A BPF object that is built on bpf/user_trap.h. Its programs are `on_site` and, perhaps, `on_return`. */
typedef struct {
	ObjectBytes *object;
	bool has_return_probes;
	enum capture_kind captured_as; /* CAPTURE_NONE if the basic tier lacks it */
	size_t row_bytes;              /* a struct site, the hooks, and whatever else the handler needs */
	unsigned hooks;
	uint64_t hook_identity; /* hooks that agree in these bits stand in for each other */
	bool repeats_hooks;     /* equal uses of one address each get a hook, as two inlined calls there need */
} SiteHandler;

/* Counts, stacks, latency and events. */
extern const SiteHandler PROBE_HANDLER;

/* What one probe, level or allocator wants of one address. */
typedef struct {
	Image *image;
	uint64_t address;
	uint64_t semaphore;
	uint32_t roles; /* enum site_roles */
	uint32_t stack_depth;
	int32_t past_entry;
	uint32_t taken_when;
	uint32_t retried_when;
	uint64_t repeated_address; /* for ROLE_REPEATS */
	uint64_t entry_address;    /* for ROLE_BYPASS: the site of the function that it does not call */
	StandIn stand_in;          /* for ROLES_OF_STAND_INS */
	union hook hook;           /* all zero for none; other handlers have their own layout of its bits */
	bool return_probe;
	bool emulated;
	const void *origin; /* what it stands for; only the measure reads this */

	/* Set by site_table_reserve(). */
	const SiteHandler *handler;
	uint32_t id;
	uint32_t ordinal; /* among the repeats of its hook */
} SiteUse;

SiteTable *site_table_new(Programs *programs, Links *links);
void site_table_free(SiteTable *table);

/* Loads a handler ahead of need, so that its maps exist and the first attachment is quick. */
bool site_table_load(SiteTable *table, const SiteHandler *handler, GError **error);
LinkSet *site_table_link_set(SiteTable *table, const SiteHandler *handler, bool at_return);
/* The kernel side's own copy, of the handler's type: a store takes effect at once. */
volatile void *site_table_row(const SiteTable *table, uint32_t id);

/* What the probes on one of PROBE_HANDLER's addresses have shown since the target was chosen. */
typedef struct {
	uint32_t findings; /* enum site_finding */
	uint32_t returns;  /* at which a return has closed calls */
} SiteRecord;
SiteRecord site_table_record(SiteTable *table, const Image *image, uint64_t address);

/* What was decided for the function at an address, which later probes on it must respect. */
typedef struct {
	ResultNeeds needs;
	bool has_had_exits;
} EntryMemory;
/* It starts as all zero, and belongs to the table. */
EntryMemory *site_table_memory(SiteTable *table, const Image *image, uint64_t address);

/* Holds the addresses of these SiteUses, for the next links_commit(). On failure it holds none. */
bool site_table_reserve(SiteTable *table, const SiteHandler *handler, GArray *uses, GError **error);
/* After the commit: why a use cannot fire, or NULL. */
const char *site_table_failure(SiteTable *table, const SiteUse *use);
/*
 * Mutes one set of reserved uses and switches on another, in its order and without a gap where they agree.
 * Either may be NULL. A hook that finds no room is left out, and site_table_failure() says so.
 */
void site_table_switch(SiteTable *table, const GArray *off, const GArray *on);
/* Gives up uses that are reserved and not on. The breakpoints go with the next commit. */
void site_table_release(SiteTable *table, const GArray *uses);

/* Adds, unless they are there, the reasons why these uses may have missed hits. */
void site_table_list_troubles(SiteTable *table, const GArray *uses, GPtrArray *texts);
/* Appends the CostSites of reserved uses. */
void site_uses_list_costs(const GArray *uses, GArray *cost_sites);
