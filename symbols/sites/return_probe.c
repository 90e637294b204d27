/*
 * A return probe replaces the return address for as long as the call lasts. That is harmless only if nothing
 * that runs meanwhile reads the address, unwinds through it or leaves the stack, so this looks at the
 * function and all that it calls. hazards/return_addresses.c looks at the rest of the process.
 */
#include "symbols/sites/exits.h"

#include "symbols/code/body.h"
#include "symbols/code/frame_rules.h"
#include "symbols/code/linkage.h"
#include "symbols/code/registers.h"
#include "symbols/hazards/library_calls.h"
#include "symbols/hazards/return_addresses.h"

/* The kernel skips returns nested deeper than 64, and a signal handler adds its own calls to these. */
#define HEIGHT_MAX 12
#define UNSAFE (HEIGHT_MAX + 1)
#define ALLOCATOR (-1)
#define LIBRARY_HEIGHT 2
#define INSTRUCTIONS_MAX 20000

/* Other allocators record their callers, and are judged like any function. */
static bool has_libc_allocator(Module *module)
{
	uint64_t address;
	return library_is_libc(module) || (module_facts(module)->executable &&
	                                   module_find_function(module, "_int_malloc", false, &address, NULL));
}

/* By entry: 1 for a leaf, one more than its callees' for others, UNSAFE or ALLOCATOR. */
static void *heights_new(Module *module)
{
	GHashTable *heights = g_hash_table_new(NULL, NULL);
	for (const char *const *name = LIBC_ALLOCATORS; *name && has_libc_allocator(module); name++) {
		uint64_t address;
		bool indirect;
		if (module_find_function(module, *name, false, &address, &indirect) && !indirect)
			g_hash_table_insert(heights, GSIZE_TO_POINTER(address), GINT_TO_POINTER(ALLOCATOR));
	}
	return heights;
}

static bool overlaps(int64_t start, int64_t size, int64_t word)
{
	return start < word + 8 && word < start + MAX(size, 1);
}

/* Whether an instruction could learn or change the return address, or find the caller's frame. */
static bool inspects_frame(const Effects *effects, const UnwindRow *row)
{
	const ProcessorFacts *processor = processor_facts();
	int anchor = row->kind == UNWIND_FROM_SP ? processor->stack_pointer : processor->frame_pointer;
	const Sum *sum = &effects->sum;
	RegisterSet frame = register_bit(processor->stack_pointer) | register_bit(processor->frame_pointer);
	RegisterSet link = register_bit(processor->link_register);
	bool saves = effects->writes_memory && sum->base == processor->stack_pointer;
	if (effects->reads & link && !(effects->writes & link) && !saves)
		return true;
	if (!effects->stack_known && row->kind != UNWIND_FROM_FP)
		return true;
	bool copies = effects->operation == OPERATION_SUM && sum->base == NO_REGISTER && sum->index == anchor;
	if ((sum->base != anchor && !copies) || effects->writes & link || (saves && effects->reads & link))
		return false;

	int64_t offset = sum->offset - row->cfa_offset;
	if (row->return_offset && overlaps(offset, effects->size, row->return_offset))
		return effects->operation != OPERATION_SUM || !(register_bit(effects->destination) & frame);
	return row->kind == UNWIND_FROM_FP && overlaps(offset, effects->size, row->fp_offset) &&
	       !(effects->writes & register_bit(processor->stack_pointer));
}

typedef struct {
	Module *module;
	GHashTable *heights;
	size_t instructions;
	bool gave_up;
} Inquiry;

static int height_of(Inquiry *inquiry, uint64_t entry, int depth);

static int import_height(Module *module, uint64_t slot)
{
	const char *name = linkage_slot_symbol(module, slot);
	return name && (g_strv_contains(LIBC_PLAIN_FUNCTIONS, name) || g_strv_contains(LIBC_ALLOCATORS, name))
	           ? LIBRARY_HEIGHT
	           : UNSAFE;
}

/* The height of whatever one instruction calls or jumps out to. */
static int callee_height(Inquiry *inquiry, const Step *step, int depth)
{
	const Instruction *instruction = &step->instruction;
	if (instruction->flow == FLOW_SYSTEM)
		return UNSAFE;
	if (instruction->flow == FLOW_CALL_INDIRECT)
		return import_height(inquiry->module, instruction->target);
	if (step->route == ROUTE_WITHIN)
		return 0;
	if (step->route == ROUTE_LINKAGE)
		return import_height(inquiry->module, step->slot);
	if (step->route != ROUTE_DIRECT)
		return UNSAFE;
	uint64_t slot = linkage_stub_slot(inquiry->module, instruction->target);
	return slot ? import_height(inquiry->module, slot) : height_of(inquiry, instruction->target, depth + 1);
}

static bool keeps_to_itself(const Body *body)
{
	UnwindRow row = {0};
	uint64_t end = 0;
	for (guint i = 0; i < body->steps->len; i++) {
		const Instruction *instruction = &body_step(body, i)->instruction;
		if (instruction->flow == FLOW_FILLER)
			continue;
		if (instruction->address >= end && !frame_rule_at(body->module, instruction->address, &row, &end))
			return false;
		if (row.kind != UNWIND_FROM_SP && row.kind != UNWIND_FROM_FP)
			return false;
		if (instruction->flow == FLOW_RETURN && frame_is_open(body->module, instruction->address))
			return false;
		if (instruction->flow != FLOW_ON)
			continue;
		Effects effects = code_effects(body->module, instruction);
		if (inspects_frame(&effects, &row))
			return false;
	}
	return true;
}

static int measure(Inquiry *inquiry, uint64_t entry, int depth)
{
	g_autoptr(Body) body = body_read(inquiry->module, entry);
	inquiry->instructions += body->steps->len;
	if (body->has_unknown_labels)
		return UNSAFE;
	int height = 1;
	for (guint i = 0; i < body->steps->len && height < UNSAFE; i++) {
		int below = callee_height(inquiry, body_step(body, i), depth);
		height = MAX(height, below + 1);
	}
	return height < UNSAFE && keeps_to_itself(body) ? height : UNSAFE;
}

static int height_of(Inquiry *inquiry, uint64_t entry, int depth)
{
	GHashTable *heights = inquiry->heights;
	int height = GPOINTER_TO_INT(g_hash_table_lookup(heights, GSIZE_TO_POINTER(entry)));
	if (height)
		return height == ALLOCATOR ? LIBRARY_HEIGHT : height;
	inquiry->gave_up |= depth > HEIGHT_MAX || inquiry->instructions > INSTRUCTIONS_MAX;
	if (inquiry->gave_up)
		return UNSAFE;

	/* Whoever meets this mark is part of a recursion. */
	g_hash_table_insert(heights, GSIZE_TO_POINTER(entry), GINT_TO_POINTER(UNSAFE));
	height = measure(inquiry, entry, depth);
	if (inquiry->gave_up && depth > 0)
		g_hash_table_remove(heights, GSIZE_TO_POINTER(entry));
	else
		g_hash_table_insert(heights, GSIZE_TO_POINTER(entry), GINT_TO_POINTER(height));
	return height;
}

bool exits_allow_return_probe(Module *module, uint64_t entry)
{
	static const ModuleCache cache = {heights_new, (GDestroyNotify)g_hash_table_unref};
	if (!module_facts(module)->native || module_facts(module)->go)
		return false;
	Inquiry inquiry = {.module = module, .heights = module_cache(module, &cache)};
	bool allocates =
		GPOINTER_TO_INT(g_hash_table_lookup(inquiry.heights, GSIZE_TO_POINTER(entry))) == ALLOCATOR;
	if (!allocates && height_of(&inquiry, entry, 0) >= UNSAFE)
		return false;

	/* Each round of a loop around the site would add one more pending return. */
	Place place = {.kind = PLACE_ENTRY, .address = entry};
	Site site;
	bool runs_once = site_choose(module, &place, SITE_KEEPS_RETURN, &site, NULL) && !site.repeats;
	site_clear(&site);
	return runs_once;
}
