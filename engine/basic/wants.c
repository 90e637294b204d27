#include "engine/basic/wants.h"

#include "bpf/kernel_sites.h"
#include "bpf/shared_profiles.h"
#include "engine/basic/handlers.h"

typedef struct {
	const Programs *programs;
	struct capture_row *row;
	bool at_return;
} Wanting;

/* A chain that finds no room leaves its value unreadable. */
static void add_chain(struct capture_row *row, const struct capture_chain *chain)
{
	for (uint32_t i = 0; i < row->chains; i++)
		if (memcmp(&row->chain[i], chain, sizeof(*chain)) == 0)
			return;
	if (row->chains < CAPTURE_CHAINS)
		row->chain[row->chains++] = *chain;
}

/* The start of a tracepoint's record comes with every hit. */
static bool is_in_context(const struct fetch *fetch, bool has_text)
{
	uint64_t bytes = has_text ? fetch->string_limit ?: STRING_SLOT : sizeof(uint64_t);

	return fetch->base == FETCH_RECORD && fetch->loads + has_text <= 1 &&
	       fetch->offsets[0] + bytes <= CAPTURE_CONTEXT_BYTES;
}

static void add_fetch(const Wanting *wanting, const struct fetch *fetch)
{
	const RegisterPlaces *places = handlers_register_places();
	bool is_late = fetch->flags & FETCH_AT_RETURN;
	bool has_text = fetch->flags & FETCH_STRING && fetch->string_layout != FETCH_STRING_TWO_WORDS &&
	                !fetch->starts_at_entry;
	struct capture_chain chain = {
		.base = fetch->base == FETCH_REGISTER ? places->by_dwarf_number[fetch->base_register % REGISTERS]
	            : fetch->base == FETCH_SITE   ? places->pc
	                                          : CAPTURE_NO_REGISTER,
		.index = places->by_dwarf_number[fetch->index_register % REGISTERS],
		.scale = fetch->index_scale,
		.loads = fetch->starts_at_entry ? fetch->entry_loads : fetch->loads,
		.last_size = fetch->starts_at_entry ? sizeof(uint64_t) : fetch->size,
		.flags = (fetch->base == FETCH_RECORD ? CHAIN_FROM_RECORD : 0) | (has_text ? CHAIN_ENDS_IN_TEXT : 0) |
	             (fetch->flags & FETCH_RECORD_OFFSET ? CHAIN_INTO_RECORD : 0),
	};
	/* The kernel keeps nothing from an entry for its return, so what depends on both stays unreadable. */
	bool has_base = fetch->base == FETCH_ZERO || fetch->base == FETCH_REGISTER ||
	                fetch->base == FETCH_RECORD || (fetch->base == FETCH_SITE && !is_late);

	memcpy(chain.offsets, fetch->offsets, sizeof(chain.offsets));
	if (has_base && (is_late && !fetch->starts_at_entry) == wanting->at_return && (chain.loads || has_text) &&
	    !is_in_context(fetch, has_text))
		add_chain(wanting->row, &chain);
}

static void add_plan(const Wanting *wanting, uint32_t id)
{
	const struct plan *plan = local_map_lookup(programs_map(wanting->programs, "plans").local, &id);

	for (uint32_t i = 0; plan && i < plan->values; i++)
		add_fetch(wanting, &plan->fetch[i]);
	for (uint32_t i = 0; plan && !wanting->at_return && i < plan->condition.steps; i++)
		wanting->row->flags |= plan->condition.step[i].kind == DO_INSIDE ? CAPTURE_STACK : 0;
}

/* Any call may be among the slowest, which are kept with their stacks. */
static void add_hook(const Wanting *wanting, union hook hook)
{
	struct capture_row *row = wanting->row;
	bool opens = hook.flags & HOOK_OPENS_CALL, counts_late = hook.flags & HOOK_COUNTS_AT_RETURN;

	if (!hook.bits || hook.flags & HOOK_STRAY_RETURN || (wanting->at_return && !opens))
		return;
	row->flags |= opens ? CAPTURE_OPENS_CALL : 0;
	if (hook.flags & HOOK_MARKS)
		return;
	if (!counts_late && !wanting->at_return)
		row->loss = LOSS_HITS;
	if (hook.flags & HOOK_PARTS ? opens == wanting->at_return
	                            : (hook.flags & HOOK_STACKS && counts_late == wanting->at_return) ||
	                                  (hook.flags & HOOK_LATENCY && wanting->at_return))
		row->flags |= CAPTURE_STACK;
	add_plan(wanting, hook.plan);
}

static const struct probe_site *site_at(const Programs *programs, uint32_t id)
{
	return (const struct probe_site *)programs_sites(programs)->bytes[id];
}

void wants_add_at_return(const Programs *programs, uint64_t key, struct capture_row *at_returns)
{
	for (int i = 0; key >> 32 == CAPTURE_SITE && i < SITE_HOOKS; i++)
		add_hook(&(Wanting){programs, at_returns, true}, site_at(programs, (uint32_t)key)->hooks[i]);
}

static void add_site(const Wanting *wanting, const struct probe_site *site,
                     const struct capture_row *at_returns)
{
	struct capture_row *row = wanting->row;

	for (int i = 0; i < SITE_HOOKS; i++)
		add_hook(wanting, site->hooks[i]);
	row->stack_depth = site->site.stack_depth;
	/* A goroutine's record has the top of its stack in its second word. */
	if (site->site.roles & ROLE_GOROUTINE)
		add_chain(row, &(struct capture_chain){handlers_register_places()->goroutine, .loads = 1,
		                                       .last_size = sizeof(uint64_t), .offsets = {sizeof(uint64_t)}});
	if (!(site->site.roles & ROLES_OF_RETURNS))
		return;
	row->flags = (row->flags | at_returns->flags) & ~CAPTURE_OPENS_CALL;
	for (uint32_t i = 0; i < at_returns->chains; i++)
		add_chain(row, &at_returns->chain[i]);
}

/* A block is recorded, with its stack, where its allocator returns. */
static void add_heap_site(struct capture_row *row, const struct heap_site *site)
{
	uint16_t block = handlers_register_places()->by_dwarf_number[site->hook.block_register % REGISTERS];

	row->stack_depth = site->site.stack_depth;
	row->loss = LOSS_ALLOCATIONS;
	row->flags |= site->site.roles & ROLE_RETURN ? CAPTURE_STACK : 0;
	if (site->hook.roles & HEAP_FREES && site->hook.roles & HEAP_STORES_RESULT)
		add_chain(row, &(struct capture_chain){block, .loads = 1, .last_size = sizeof(uint64_t)});
}

/* The rows of a tracepoint's lanes follow its own. */
static void add_kernel_site(const Wanting *wanting, uint32_t id)
{
	const struct kernel_site *site =
		local_map_lookup(programs_map(wanting->programs, "kernel_sites").local, &id);

	for (const struct kernel_site *lane = site; lane <= site + site->lanes; lane++) {
		add_hook(wanting, lane->hook);
		if (lane->hook.flags & HOOK_ENDS && lane->hook.flags & HOOK_PAIRS_ANYWHERE && !lane->thread_key)
			wanting->row->flags |= CAPTURE_ANY_TASK;
	}
	if (wanting->at_return)
		wanting->row->flags &= ~CAPTURE_OPENS_CALL;
	memcpy(wanting->row->task_fields, site->task_fields, sizeof(site->task_fields));
	/* An event that probetop fires may be about another task. */
	if (site->task_fields[0])
		wanting->row->spared_pid = 0;
}

struct capture_row wants_of_row(const Programs *programs, uint64_t key, const struct capture_row *former,
                                const struct capture_row *at_returns)
{
	const volatile struct settings *settings = programs_settings(programs);
	enum capture_kind kind = key >> 32;
	struct capture_row row = {.flags = settings->system_wide ? CAPTURE_ANY_TASK : 0,
	                          .spared_pid = settings->self_pid,
	                          .loss = LOSS_CALLS};
	Wanting wanting = {programs, &row, kind == CAPTURE_KRETPROBE};

	if (kind == CAPTURE_SITE) {
		add_site(&wanting, site_at(programs, (uint32_t)key), at_returns);
	} else if (kind == CAPTURE_HEAP_SITE) {
		add_heap_site(&row, (const struct heap_site *)site_at(programs, (uint32_t)key));
	} else if (kind < CAPTURE_SAMPLE) {
		add_kernel_site(&wanting, (uint32_t)key);
	} else if (kind == CAPTURE_SAMPLE) {
		row.flags |= CAPTURE_STACK;
		row.loss = LOSS_SAMPLES;
	} else {
		row.flags |= settings->follow_children ? CAPTURE_FOLLOWS_CHILDREN : 0;
		row.loss = LOSS_CHILDREN;
		memcpy(row.task_fields, former->task_fields, sizeof(row.task_fields));
	}
	return row;
}
