/*
 * A return probe replaces the return address for as long as the call lasts. That is harmless only if nothing
 * that runs meanwhile reads the address, unwinds through it or leaves the stack, so this looks at all of
 * that.
 */
#include "symbols/sites.h"

#include "symbols/code/body.h"
#include "symbols/code/frame_rules.h"
#include "symbols/code/linkage.h"
#include "symbols/code/registers.h"

/* The kernel skips returns nested deeper than 64, and a signal handler adds its own calls to these. */
#define HEIGHT_MAX 12
#define UNSAFE (HEIGHT_MAX + 1)
#define ALLOCATOR (-1)
#define LIBRARY_HEIGHT 2
#define INSTRUCTIONS_MAX 20000

static const char *const allocators[] = {
	"malloc",   "calloc", "realloc", "reallocarray",  "free",           "cfree",
	"memalign", "valloc", "pvalloc", "aligned_alloc", "posix_memalign", NULL,
};

/* By their standards these call nothing back, throw nothing and are no cancellation points. */
static const char *const plain_imports[] = {
	"memchr",        "memcmp",        "bcmp",         "memcpy",           "memmove",
	"mempcpy",       "memrchr",       "memset",       "stpcpy",           "strcasecmp",
	"strcat",        "strchr",        "strchrnul",    "strcmp",           "strcpy",
	"strcspn",       "strdup",        "strlen",       "strncasecmp",      "strncmp",
	"strncpy",       "strnlen",       "strrchr",      "strspn",           "strstr",
	"__memcpy_chk",  "__memmove_chk", "__memset_chk", "__errno_location", "__stack_chk_fail",
	"clock_gettime", "gettimeofday",  NULL,
};

typedef struct {
	GHashTable
		*heights; /* by entry: 1 for a leaf, one more than its callees' for others, UNSAFE or ALLOCATOR */
	bool unwinds_anywhere;
} Verdicts;

static bool uses_any(Module *module, const char *const *symbols)
{
	uint64_t address;
	bool indirect;
	for (; *symbols; symbols++) {
		/* A static program has them built in. The C library, which exports them, merely offers them. */
		if (linkage_find_slot(module, *symbols) ||
		    (module_find_function(module, *symbols, false, &address, &indirect) &&
		     !module_find_function(module, "sigaction", true, &address, &indirect)))
			return true;
	}
	return false;
}

/*
 * Any function can be left by a signal handler that throws or switches stacks, or by asynchronous
 * cancellation, which needs the return address only if there are destructors to run.
 */
static bool unwinds_anywhere(Module *module)
{
	static const char *const cancelling[] = {"pthread_setcanceltype", NULL};
	static const char *const cleaning[] = {"_Unwind_Resume", NULL};
	static const char *const handling[] = {"sigaction", "signal", "sigset", "__sysv_signal", NULL};
	static const char *const leaving[] = {"__cxa_throw", "swapcontext", "setcontext", NULL};
	return (uses_any(module, cancelling) && uses_any(module, cleaning)) ||
	       (uses_any(module, handling) && uses_any(module, leaving));
}

static void *verdicts_new(Module *module)
{
	Verdicts *verdicts = g_new(Verdicts, 1);
	*verdicts = (Verdicts){g_hash_table_new(NULL, NULL), unwinds_anywhere(module)};
	for (const char *const *name = allocators; *name; name++) {
		uint64_t address;
		bool indirect;
		if (module_find_function(module, *name, false, &address, &indirect) && !indirect)
			g_hash_table_insert(verdicts->heights, GSIZE_TO_POINTER(address), GINT_TO_POINTER(ALLOCATOR));
	}
	return verdicts;
}

static void verdicts_free(void *cache)
{
	Verdicts *verdicts = cache;
	g_hash_table_unref(verdicts->heights);
	g_free(verdicts);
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
	Verdicts *verdicts;
	size_t instructions;
	bool gave_up;
} Inquiry;

static int height_of(Inquiry *inquiry, uint64_t entry, int depth);

static int import_height(Module *module, uint64_t slot)
{
	const char *name = linkage_slot_symbol(module, slot);
	return name && (g_strv_contains(plain_imports, name) || g_strv_contains(allocators, name))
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
	GHashTable *heights = inquiry->verdicts->heights;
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
	static const ModuleCache cache = {verdicts_new, verdicts_free};
	if (!module_facts(module)->native || module_facts(module)->go)
		return false;
	Inquiry inquiry = {.module = module, .verdicts = module_cache(module, &cache)};
	bool allocates =
		GPOINTER_TO_INT(g_hash_table_lookup(inquiry.verdicts->heights, GSIZE_TO_POINTER(entry))) == ALLOCATOR;
	if (!allocates && (inquiry.verdicts->unwinds_anywhere || height_of(&inquiry, entry, 0) >= UNSAFE))
		return false;

	/* Each pass through a loop around the site would add one more pending return. */
	Place place = {.kind = PLACE_ENTRY, .address = entry};
	Site site;
	bool runs_once = site_choose(module, &place, SITE_KEEPS_RETURN, &site, NULL) && !site.repeats;
	site_clear(&site);
	return runs_once;
}
