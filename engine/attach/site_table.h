/* The rows that tell the user-probe program what each address is for. Several probes may share one. */
#pragma once

#include "engine/links/links.h"

typedef struct SiteTable SiteTable;

/* What one probe wants of one address. */
typedef struct {
	Image *image;
	uint64_t address;
	uint64_t semaphore;
	uint32_t roles; /* enum site_roles */
	uint32_t stack_depth;
	uint32_t taken_when;
	uint64_t repeated_address; /* for ROLE_REPEATS */
	union hook hook;           /* all zero for none */
	bool return_probe;
	bool emulated;

	/* Set by site_table_reserve(). */
	uint32_t id;
	uint32_t ordinal; /* among its probe's hooks on this address, which two inlined calls may share */
} SiteUse;

SiteTable *site_table_new(Programs *programs, Links *links);
void site_table_free(SiteTable *table);

/* Ahead of need, so that the first attachment is quick. */
void site_table_load(SiteTable *table);

LinkSet *site_table_link_set(const SiteTable *table, bool at_return);

/* Holds the addresses of these SiteUses, for the next links_commit(). On failure it holds none. */
bool site_table_reserve(SiteTable *table, GArray *uses, GError **error);
/* After the commit: whether the kernel took them all. */
bool site_table_check(const SiteTable *table, const GArray *uses, GError **error);
/* Mutes one set of reserved uses and switches on another, without a gap where they agree. Either may be NULL.
 */
void site_table_switch(SiteTable *table, const GArray *off, const GArray *on);
/* Gives up uses that are reserved and not on. The breakpoints go with the next commit. */
void site_table_release(SiteTable *table, const GArray *uses);
