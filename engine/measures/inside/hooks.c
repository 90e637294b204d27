#include "engine/measures/inside/hooks.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "engine/system/arrays.h"
#include "inside.skel.h"
#include "symbols/error.h"

#define ROWS_BYTES (sizeof(struct inside_site) * INSIDE_SITES_MAX)

/* Ids are never reused, so a breakpoint that is still on its way out cannot be taken for another address. */
struct Hooks {
	LinkSet *breakpoints;
	struct inside_site *rows;
	GHashTable *ids; /* by the address as a frame word */
};

Hooks *hooks_new(Tracer *tracer, GError **error)
{
	Hooks *hooks = g_new0(Hooks, 1);

	hooks->breakpoints = links_add_set(tracer->links, inside_bpf__elf_bytes, "on_inside_site", false);
	hooks->ids = g_hash_table_new(NULL, NULL);
	hooks->rows = MAP_FAILED;
	if (link_set_load(hooks->breakpoints, error)) {
		hooks->rows = mmap(NULL, ROWS_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED,
		                   programs_map(tracer->programs, "inside_sites"), 0);
		if (hooks->rows != MAP_FAILED)
			return hooks;
		g_set_error(error, PROBETOP_ERROR, ERROR_FAILED, "cannot map a BPF table: %s", g_strerror(errno));
	}
	hooks_free(hooks);
	return NULL;
}

void hooks_free(Hooks *hooks)
{
	if (!hooks)
		return;
	if (hooks->rows != MAP_FAILED)
		munmap(hooks->rows, ROWS_BYTES);
	g_hash_table_unref(hooks->ids);
	g_free(hooks);
}

/* 0 when the table is full. */
static uint32_t id_of(Hooks *hooks, Code code)
{
	void *key = GSIZE_TO_POINTER((uint64_t)code.image->id << FRAME_IMAGE_SHIFT | code.address);
	uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(hooks->ids, key));

	if (!id && g_hash_table_size(hooks->ids) + 1 < INSIDE_SITES_MAX) {
		id = g_hash_table_size(hooks->ids) + 1;
		g_hash_table_insert(hooks->ids, key, GUINT_TO_POINTER(id));
	}
	return id;
}

static struct recipe recipe_of(const Formula *formula, uint64_t address)
{
	const Sum *sum = &formula->sum;

	return (struct recipe){
		.offset = sum->base == NO_REGISTER ? sum->offset - (int64_t)address : sum->offset,
		.base = sum->base == NO_REGISTER ? NO_BASE : (uint8_t)sum->base,
		.index = (uint8_t)sum->index,
		.scale = sum->index == NO_REGISTER ? 0 : sum->scale,
		.loads = formula->in_memory,
		.exists = formula->is_known,
	};
}

/* These are facts about the address, so levels that share it write the same. */
static void describe_site(Hooks *hooks, Use *use)
{
	struct inside_site *row = &hooks->rows[use->id];
	Module *module = use->code.image->module;
	size_t available;
	const uint8_t *bytes = module_bytes(module, use->code.address, &available);
	Instruction instruction;

	use->emulated =
		bytes && processor_decode(bytes, available, use->code.address, &instruction) && instruction.emulated;
	row->in_go = module_is_go_code(module, use->code.address);
	if (use->hook.role == INSIDE_ENTER) {
		row->stack_depth = use->stack_depth;
		row->entry_distance = use->entry_distance;
	} else if (use->hook.role == INSIDE_REPEAT) {
		row->taken_when = use->taken_when;
		use->hook.repeated_site = id_of(hooks, (Code){use->code.image, use->repeated_address});
	} else if (use->hook.role == INSIDE_CALL) {
		row->frame_address = recipe_of(&use->call->frame_address, use->code.address);
		row->target = recipe_of(&use->call->pointer, use->code.address);
		row->taken_when = use->call->instruction.taken_when;
		row->call_length = use->call->instruction.length;
		use->call = NULL;
	}
}

bool hooks_reserve(Hooks *hooks, GArray *uses, GError **error)
{
	ARRAY_FOREACH (Use, use, uses) {
		use->id = id_of(hooks, use->code);
		if (!use->id)
			return refuse(error, ERROR_FAILED,
			              "all %d sites for calls have been used: choose the target again to start afresh",
			              INSIDE_SITES_MAX - 1);
	}
	ARRAY_FOREACH (Use, use, uses) {
		describe_site(hooks, use);
		link_set_hold(hooks->breakpoints, use->id, use->code.image, use->code.address, 0);
	}
	atomic_thread_fence(memory_order_release);
	return true;
}

static volatile union inside_hook *slot_with(const Hooks *hooks, uint32_t id, uint64_t bits)
{
	for (int i = 0; i < INSIDE_HOOKS; i++)
		if (hooks->rows[id].hooks[i].bits == bits)
			return &hooks->rows[id].hooks[i];
	return NULL;
}

static bool has_use(const GArray *uses, const Use *wanted)
{
	ARRAY_FOREACH (const Use, use, uses) {
		if (use->id == wanted->id && use->hook.bits == wanted->hook.bits)
			return true;
	}
	return false;
}

static const char *switch_on(const Hooks *hooks, const Use *use)
{
	volatile union inside_hook *slot =
		slot_with(hooks, use->id, use->hook.bits) ?: slot_with(hooks, use->id, 0);

	if (!slot)
		return "an instruction serves " G_STRINGIFY(INSIDE_HOOKS) " purposes already";
	slot->bits = use->hook.bits;
	return link_set_failure(hooks->breakpoints, use->id);
}

/* What ends a call comes on before what begins one. */
const char *hooks_switch(Hooks *hooks, const GArray *off, const GArray *on)
{
	static const enum inside_role order[] = {INSIDE_BACK,   INSIDE_ANSWER, INSIDE_LEAVE,
	                                         INSIDE_REPEAT, INSIDE_CALL,   INSIDE_ENTER};
	const char *failure = NULL;

	ARRAY_FOREACH (const Use, use, off) {
		volatile union inside_hook *slot = slot_with(hooks, use->id, use->hook.bits);

		if (slot && !has_use(on, use))
			slot->bits = 0;
		link_set_release(hooks->breakpoints, use->id);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(order); i++) {
		ARRAY_FOREACH (const Use, use, on) {
			if (use->hook.role == order[i])
				failure = switch_on(hooks, use) ?: failure;
		}
	}
	return failure;
}
