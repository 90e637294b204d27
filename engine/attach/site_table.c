#include "engine/attach/site_table.h"

#include <inttypes.h>
#include <stdatomic.h>

#include "engine/system/arrays.h"
#include "symbols/error.h"
#include "uprobe.skel.h"

#define ROLE_BITS 8

/* Ids are never reused, so a breakpoint that is still on its way out cannot be taken for another address. */
struct SiteTable {
	volatile struct site *rows;
	LinkSet *breakpoints;
	LinkSet *return_probes;
	GHashTable *ids;   /* by the address as a frame word */
	GArray *role_uses; /* RoleUses, by id */
};

typedef struct {
	uint32_t counts[ROLE_BITS];
} RoleUses;

SiteTable *site_table_new(Programs *programs, Links *links)
{
	SiteTable *table = g_new(SiteTable, 1);

	*table = (SiteTable){
		.rows = programs_sites(programs),
		.breakpoints = links_add_set(links, uprobe_bpf__elf_bytes, "on_site", false),
		.return_probes = links_add_set(links, uprobe_bpf__elf_bytes, "on_return", true),
		.ids = g_hash_table_new(NULL, NULL),
		.role_uses = g_array_new(FALSE, TRUE, sizeof(RoleUses)),
	};
	g_array_set_size(table->role_uses, 1);
	return table;
}

void site_table_free(SiteTable *table)
{
	if (!table)
		return;
	g_hash_table_unref(table->ids);
	g_array_unref(table->role_uses);
	g_free(table);
}

void site_table_load(SiteTable *table)
{
	link_set_load(table->breakpoints, NULL);
	link_set_load(table->return_probes, NULL);
}

LinkSet *site_table_link_set(const SiteTable *table, bool at_return)
{
	return at_return ? table->return_probes : table->breakpoints;
}

/* 0 when the table is full. */
static uint32_t id_of(SiteTable *table, const Image *image, uint64_t address)
{
	void *key = GSIZE_TO_POINTER((uint64_t)image->id << FRAME_IMAGE_SHIFT | address);
	uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(table->ids, key));

	if (!id && table->role_uses->len < SITES_MAX - CALIBRATION_SITES) {
		id = table->role_uses->len;
		g_array_set_size(table->role_uses, id + 1);
		g_hash_table_insert(table->ids, key, GUINT_TO_POINTER(id));
	}
	return id;
}

/* Hooks of one sort stand in for each other: those of one probe at entries, or at returns. */
static uint32_t sort_of(union hook hook)
{
	return (uint32_t)hook.probe << 1 | (hook.flags & HOOK_ON);
}

static void *hook_key(const SiteUse *use, uint32_t ordinal)
{
	return GSIZE_TO_POINTER((uint64_t)ordinal << 40 | (uint64_t)use->id << 20 | sort_of(use->hook));
}

bool site_table_reserve(SiteTable *table, GArray *uses, GError **error)
{
	g_autoptr(GHashTable) hooks = g_hash_table_new(NULL, NULL);

	if (!link_set_load(table->breakpoints, error))
		return false;
	ARRAY_FOREACH (SiteUse, use, uses) {
		use->id = id_of(table, use->image, use->address);
		if (!use->id)
			return refuse(error, ERROR_FAILED,
			              "all %d sites have been used: choose the target again to start afresh", SITES_MAX);
		if (use->return_probe && !link_set_load(table->return_probes, error))
			return false;
		while (use->hook.bits && !g_hash_table_add(hooks, hook_key(use, use->ordinal)))
			use->ordinal++;
	}
	ARRAY_FOREACH (const SiteUse, use, uses) {
		link_set_hold(table->breakpoints, use->id, use->image, use->address, use->semaphore);
		if (use->return_probe)
			link_set_hold(table->return_probes, use->id, use->image, use->address, 0);
	}
	return true;
}

/* The slot that has this use's hook, or else the free one that it would get, or else NULL. */
static volatile union hook *slot_for(const SiteTable *table, const SiteUse *use)
{
	volatile union hook *slots = table->rows[use->id].hooks;
	uint32_t earlier = 0;

	for (int i = 0; i < SITE_HOOKS; i++)
		if (slots[i].bits && sort_of((union hook){.bits = slots[i].bits}) == sort_of(use->hook) &&
		    earlier++ == use->ordinal)
			return &slots[i];
	for (int i = 0; i < SITE_HOOKS; i++)
		if (!slots[i].bits && earlier++ == use->ordinal)
			return &slots[i];
	return NULL;
}

bool site_table_check(const SiteTable *table, const GArray *uses, GError **error)
{
	ARRAY_FOREACH (const SiteUse, use, uses) {
		const char *failure = link_set_failure(table->breakpoints, use->id);

		if (!failure && use->return_probe)
			failure = link_set_failure(table->return_probes, use->id);
		if (!failure && use->hook.bits && !slot_for(table, use))
			failure = "its instruction has " G_STRINGIFY(SITE_HOOKS) " probes already";
		if (failure)
			return refuse(error, ERROR_UNSUPPORTED, "%s (at 0x%" PRIx64 ")", failure, use->address);
	}
	return true;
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
	table->rows[use->id].roles = roles;
}

static void take_roles(SiteTable *table, const SiteUse *use)
{
	volatile struct site *row = &table->rows[use->id];

	if (use->roles & ROLE_ENTRY)
		row->stack_depth = use->stack_depth;
	if (use->roles & (ROLE_REPEATS | ROLE_TAIL_JUMP))
		row->taken_when = use->taken_when;
	if (use->roles & ROLE_REPEATS)
		row->repeated_site = id_of(table, use->image, use->repeated_address);
	if (use->hook.flags & HOOK_DISPENSABLE)
		row->returns = 0;
	count_roles(table, use, 1);
}

static void clear_hooks_without_successor(SiteTable *table, const GArray *off, const GArray *on)
{
	g_autoptr(GHashTable) successors = g_hash_table_new(NULL, NULL);

	ARRAY_FOREACH (const SiteUse, use, on)
		g_hash_table_add(successors, hook_key(use, use->ordinal));
	for (guint i = array_length(off); i-- > 0;) {
		const SiteUse *use = &g_array_index(off, SiteUse, i);

		if (use->hook.bits && !g_hash_table_contains(successors, hook_key(use, use->ordinal)))
			slot_for(table, use)->bits = 0;
	}
}

/* Roles come on before hooks and go off after them, so that no call is opened that could not be closed. */
void site_table_switch(SiteTable *table, const GArray *off, const GArray *on)
{
	ARRAY_FOREACH (const SiteUse, use, on)
		take_roles(table, use);
	atomic_thread_fence(memory_order_release);
	clear_hooks_without_successor(table, off, on);
	ARRAY_FOREACH (const SiteUse, use, on) {
		if (use->hook.bits)
			slot_for(table, use)->bits = use->hook.bits;
	}
	ARRAY_FOREACH (const SiteUse, use, off)
		count_roles(table, use, -1);
}

void site_table_release(SiteTable *table, const GArray *uses)
{
	ARRAY_FOREACH (const SiteUse, use, uses) {
		link_set_release(table->breakpoints, use->id);
		if (use->return_probe)
			link_set_release(table->return_probes, use->id);
	}
}
