#include "engine/attach/site_table.h"

#include <stdatomic.h>

#include "engine/attach/stand_in_rows.h"
#include "engine/system/arrays.h"
#include "symbols/error.h"
#include "uprobe.skel.h"

#define ROLE_BITS 16

const SiteHandler PROBE_HANDLER = {
	.object = uprobe_bpf__elf_bytes,
	.has_return_probes = true,
	.captured_as = CAPTURE_SITE,
	.row_bytes = sizeof(struct probe_site),
	.hooks = SITE_HOOKS,
	/* A probe's hooks at entries are of one sort, those at returns of another, and so on. */
	.hook_identity = UINT16_MAX | (uint64_t)(HOOK_ON | HOOK_ENDS | HOOK_MARKS)
                                      << 8 * offsetof(union hook, flags),
	.repeats_hooks = true,
};

/* Ids are never reused, so a breakpoint that is still on its way out cannot be taken for another address. */
struct SiteTable {
	volatile struct site_rows *rows;
	Programs *programs;
	Links *links;
	GHashTable *memories; /* EntryMemory, by the address as a frame word */
	GHashTable *handlers; /* HandlerSites, by SiteHandler */
	GArray *role_uses;    /* RoleUses, by id */
};

typedef struct {
	LinkSet *breakpoints;
	LinkSet *return_probes;
	GHashTable *ids; /* by the address as a frame word */
} HandlerSites;

typedef struct {
	uint32_t counts[ROLE_BITS];
} RoleUses;

static void handler_sites_free(void *sites)
{
	g_hash_table_unref(((HandlerSites *)sites)->ids);
	g_free(sites);
}

SiteTable *site_table_new(Programs *programs, Links *links)
{
	SiteTable *table = g_new(SiteTable, 1);

	*table = (SiteTable){
		.rows = programs_sites(programs),
		.programs = programs,
		.links = links,
		.memories = g_hash_table_new_full(NULL, NULL, NULL, g_free),
		.handlers = g_hash_table_new_full(NULL, NULL, NULL, handler_sites_free),
		.role_uses = g_array_new(FALSE, TRUE, sizeof(RoleUses)),
	};
	g_array_set_size(table->role_uses, 1);
	return table;
}

void site_table_free(SiteTable *table)
{
	if (!table)
		return;
	g_hash_table_unref(table->handlers);
	g_hash_table_unref(table->memories);
	g_array_unref(table->role_uses);
	g_free(table);
}

static HandlerSites *sites_of(SiteTable *table, const SiteHandler *handler)
{
	HandlerSites *sites = g_hash_table_lookup(table->handlers, handler);

	if (!sites) {
		sites = g_new(HandlerSites, 1);
		sites->breakpoints =
			links_add_set(table->links, handler->object, "on_site", false, handler->captured_as);
		sites->return_probes = links_add_set(table->links, handler->object, "on_return", true, CAPTURE_NONE);
		sites->ids = g_hash_table_new(NULL, NULL);
		g_hash_table_insert(table->handlers, (void *)handler, sites);
	}
	return sites;
}

bool site_table_load(SiteTable *table, const SiteHandler *handler, GError **error)
{
	const HandlerSites *sites = sites_of(table, handler);

	return link_set_load(sites->breakpoints, error) &&
	       (!handler->has_return_probes || programs_are_replayed(table->programs) ||
	        link_set_load(sites->return_probes, error));
}

LinkSet *site_table_link_set(SiteTable *table, const SiteHandler *handler, bool at_return)
{
	const HandlerSites *sites = sites_of(table, handler);

	return at_return ? sites->return_probes : sites->breakpoints;
}

volatile void *site_table_row(const SiteTable *table, uint32_t id)
{
	return table->rows->bytes[id];
}

SiteRecord site_table_record(SiteTable *table, const Image *image, uint64_t address)
{
	uint32_t id = GPOINTER_TO_UINT(
		g_hash_table_lookup(sites_of(table, &PROBE_HANDLER)->ids, image_address_key(image, address)));
	const volatile struct site *row = site_table_row(table, id);

	return id ? (SiteRecord){stand_in_findings(table->programs, id), row->returns} : (SiteRecord){0};
}

EntryMemory *site_table_memory(SiteTable *table, const Image *image, uint64_t address)
{
	void *key = image_address_key(image, address);

	if (!g_hash_table_contains(table->memories, key))
		g_hash_table_insert(table->memories, key, g_new0(EntryMemory, 1));
	return g_hash_table_lookup(table->memories, key);
}

/* 0 when the table is full. */
static uint32_t id_of(SiteTable *table, const SiteUse *use, uint64_t address)
{
	GHashTable *ids = sites_of(table, use->handler)->ids;
	void *key = image_address_key(use->image, address);
	uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(ids, key));
	guint end = table->role_uses->len + (use->handler->row_bytes + SITE_BYTES - 1) / SITE_BYTES;

	if (!id && end <= SITES_MAX - CALIBRATION_SITES) {
		id = table->role_uses->len;
		g_array_set_size(table->role_uses, end);
		g_hash_table_insert(ids, key, GUINT_TO_POINTER(id));
	}
	return id;
}

static bool stands_in_for(const SiteUse *use, uint64_t hook_bits)
{
	return hook_bits && ((hook_bits ^ use->hook.bits) & use->handler->hook_identity) == 0;
}

static guint hash_hook(const void *data)
{
	const SiteUse *use = data;

	return use->id * 31 + use->ordinal;
}

static gboolean is_same_hook(const void *left, const void *right)
{
	const SiteUse *a = left, *b = right;

	return a->id == b->id && a->ordinal == b->ordinal && stands_in_for(a, b->hook.bits);
}

bool site_table_reserve(SiteTable *table, const SiteHandler *handler, GArray *uses, GError **error)
{
	g_autoptr(GHashTable) hooks = g_hash_table_new(hash_hook, is_same_hook);
	const HandlerSites *sites = sites_of(table, handler);

	if (!link_set_load(sites->breakpoints, error))
		return false;
	ARRAY_FOREACH (SiteUse, use, uses) {
		use->handler = handler;
		use->id = id_of(table, use, use->address);
		if (!use->id)
			return refuse(error, ERROR_FAILED,
			              "all %d sites have been used: choose the target again to start afresh", SITES_MAX);
		if (use->return_probe && !link_set_load(sites->return_probes, error))
			return false;
		if (use->roles & ROLES_OF_STAND_INS &&
		    !stand_in_upload(table->programs, use->id, &use->stand_in,
		                     use->roles & ROLE_BYPASS ? id_of(table, use, use->entry_address) : 0))
			return refuse(error, ERROR_FAILED, "the kernel has no room for another of its returns");
		if (!use->hook.bits || !handler->repeats_hooks)
			continue;
		while (g_hash_table_contains(hooks, use))
			use->ordinal++;
		g_hash_table_add(hooks, use);
	}
	ARRAY_FOREACH (const SiteUse, use, uses) {
		link_set_hold(sites->breakpoints, use->id, use->image, use->address, use->semaphore);
		if (use->return_probe)
			link_set_hold(sites->return_probes, use->id, use->image, use->address, 0);
	}
	return true;
}

/* The slot that has this use's hook, or else the free one that it would get, or else NULL. */
static volatile __u64 *slot_for(const SiteTable *table, const SiteUse *use)
{
	volatile struct site *site = site_table_row(table, use->id);
	volatile __u64 *slots = (volatile __u64 *)(site + 1);
	uint32_t earlier = 0;

	for (unsigned i = 0; i < use->handler->hooks; i++)
		if (stands_in_for(use, slots[i]) && earlier++ == use->ordinal)
			return &slots[i];
	for (unsigned i = 0; i < use->handler->hooks; i++)
		if (!slots[i] && earlier++ == use->ordinal)
			return &slots[i];
	return NULL;
}

static void store_hook(const SiteTable *table, const SiteUse *use, uint64_t bits)
{
	volatile __u64 *slot = use->hook.bits ? slot_for(table, use) : NULL;

	if (slot)
		*slot = bits;
}

const char *site_table_failure(SiteTable *table, const SiteUse *use)
{
	const HandlerSites *sites = sites_of(table, use->handler);
	const char *failure = link_set_failure(sites->breakpoints, use->id);

	if (!failure && use->return_probe)
		failure = link_set_failure(sites->return_probes, use->id);
	if (!failure && use->hook.bits && !slot_for(table, use))
		failure = use->handler == &PROBE_HANDLER
		              ? "its instruction has " G_STRINGIFY(SITE_HOOKS) " probes already"
		              : "an instruction has no room for another use";
	return failure;
}

static void count_roles(SiteTable *table, const SiteUse *use, int change)
{
	RoleUses *uses = &g_array_index(table->role_uses, RoleUses, use->id);
	uint32_t roles = 0;

	for (int bit = 0; bit < ROLE_BITS; bit++) {
		if (use->roles >> bit & 1)
			uses->counts[bit] += change;
		roles |= (uint32_t)(uses->counts[bit] > 0) << bit;
	}
	atomic_thread_fence(memory_order_release);
	((volatile struct site *)site_table_row(table, use->id))->roles = roles;
}

static void take_roles(SiteTable *table, const SiteUse *use)
{
	volatile struct site *row = site_table_row(table, use->id);

	if (use->roles & ROLE_ENTRY) {
		row->stack_depth = use->stack_depth;
		row->past_entry = (int16_t)use->past_entry;
	}
	if (use->retried_when)
		row->retried_when = use->retried_when;
	if (use->taken_when)
		row->taken_when = use->taken_when;
	if (use->roles & ROLE_REPEATS)
		row->repeated_site = id_of(table, use, use->repeated_address);
	count_roles(table, use, 1);
}

static void clear_hooks_without_successor(SiteTable *table, const GArray *off, const GArray *on)
{
	g_autoptr(GHashTable) successors = g_hash_table_new(hash_hook, is_same_hook);

	ARRAY_FOREACH (const SiteUse, use, on) {
		if (use->hook.bits)
			g_hash_table_add(successors, (void *)use);
	}
	for (guint i = array_length(off); i-- > 0;) {
		const SiteUse *use = &g_array_index(off, SiteUse, i);

		if (use->hook.bits && !g_hash_table_contains(successors, use))
			store_hook(table, use, 0);
	}
}

/* Roles come on before hooks and go off after them, so that no call is opened that could not be closed. */
void site_table_switch(SiteTable *table, const GArray *off, const GArray *on)
{
	programs_replay(table->programs, REPLAY_BEFORE_CHANGE);
	ARRAY_FOREACH (const SiteUse, use, on)
		take_roles(table, use);
	atomic_thread_fence(memory_order_release);
	clear_hooks_without_successor(table, off, on);
	ARRAY_FOREACH (const SiteUse, use, on)
		store_hook(table, use, use->hook.bits);
	ARRAY_FOREACH (const SiteUse, use, off)
		count_roles(table, use, -1);
}

void site_table_release(SiteTable *table, const GArray *uses)
{
	ARRAY_FOREACH (const SiteUse, use, uses) {
		link_set_release(site_table_link_set(table, use->handler, false), use->id);
		if (use->return_probe)
			link_set_release(site_table_link_set(table, use->handler, true), use->id);
	}
}

void site_table_list_troubles(SiteTable *table, const GArray *uses, GPtrArray *texts)
{
	ARRAY_FOREACH (const SiteUse, use, uses)
		link_set_list_troubles(site_table_link_set(table, use->handler, false), use->id, texts);
}

static CostPart cost_part_of(const SiteUse *use)
{
	if (use->handler != &PROBE_HANDLER)
		return COST_ON_THE_WAY;
	if (use->hook.flags & HOOK_MARKS)
		return COST_ON_THE_WAY;
	if (use->hook.flags & HOOK_ENDS)
		return COST_AT_RETURN;
	if (use->hook.flags & HOOK_ON)
		return COST_AT_ENTRY;
	if (use->roles & ROLE_BYPASS)
		return COST_OUTSIDE_CALLS;
	return use->roles & ROLES_OF_RETURNS ? COST_AT_RETURN : COST_ON_THE_WAY;
}

void site_uses_list_costs(const GArray *uses, GArray *cost_sites)
{
	ARRAY_FOREACH (const SiteUse, use, uses) {
		const CostSite both[] = {
			{COST_SOURCE(COST_OF_SITE, use->id), use->emulated ? TRAP_EMULATED : TRAP_STEPPED,
		     cost_part_of(use)},
			{COST_SOURCE(COST_OF_RETURN_PROBE, use->id), TRAP_RETURN_PROBE, COST_AT_RETURN},
		};

		g_array_append_vals(cost_sites, both, 1 + use->return_probe);
	}
}
