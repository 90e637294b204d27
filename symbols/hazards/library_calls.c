#include "symbols/hazards/library_calls.h"

#include "symbols/code/body.h"
#include "symbols/code/linkage.h"
#include "symbols/code/registers.h"
#include "symbols/module/module_parts.h"

typedef struct {
	Module *module;
	GHashTable *wanted;    /* the addresses of the functions, and of the slots that lead to them */
	uint64_t lowest_slot;  /* these two are a quick first test */
	uint64_t highest_slot; /* 0 if there is none */
	GHashTable *stubs;     /* the slot of each linkage stub that has been met */
	GHashTable *callers;
} Search;

bool library_is_libc(Module *module)
{
	uint64_t address;

	return module_find_function(module, "__libc_start_main", true, &address, NULL);
}

static uint64_t built_in(Module *module, const char *symbol)
{
	uint64_t address;

	return module_facts(module)->executable && module_find_function(module, symbol, false, &address, NULL)
	           ? address
	           : 0;
}

bool library_is_used(Module *module, const char *const *symbols)
{
	for (; *symbols; symbols++)
		if (linkage_find_slot(module, *symbols) || built_in(module, *symbols))
			return true;
	return false;
}

static bool is_wanted(const Search *search, uint64_t address)
{
	return g_hash_table_contains(search->wanted, GSIZE_TO_POINTER(address));
}

static void add_caller(const Search *search, uint64_t address)
{
	CodeRange range;

	if (module_code_range(search->module, address, &range) && !linkage_stub_slot(search->module, range.start))
		g_hash_table_add(search->callers, GSIZE_TO_POINTER(range.start));
}

static void consider_jump(void *context, uint64_t from, uint64_t to)
{
	const Search *search = context;
	uint64_t slot = GPOINTER_TO_SIZE(g_hash_table_lookup(search->stubs, GSIZE_TO_POINTER(to)));

	if (!slot && (slot = linkage_stub_slot(search->module, to)))
		g_hash_table_insert(search->stubs, GSIZE_TO_POINTER(to), GSIZE_TO_POINTER(slot));
	if (is_wanted(search, slot ?: to))
		add_caller(search, from);
}

/* Code built with -fno-plt has no stubs. It names the slot by its distance from the instruction's end. */
static void scan_for_slots(const Search *search, const uint8_t *bytes, size_t length, uint64_t address)
{
	int32_t distance;

	for (size_t at = 0; search->highest_slot && at + sizeof(distance) <= length; at++) {
		memcpy(&distance, bytes + at, sizeof(distance));

		uint64_t named = address + at + sizeof(distance) + (uint64_t)(int64_t)distance;

		if (named >= search->lowest_slot && named <= search->highest_slot && is_wanted(search, named))
			add_caller(search, address + at);
	}
}

static void want(Search *search, const char *symbol)
{
	uint64_t slot = linkage_find_slot(search->module, symbol);
	uint64_t address = slot ?: built_in(search->module, symbol);

	if (address)
		g_hash_table_add(search->wanted, GSIZE_TO_POINTER(address));
	if (slot) {
		search->lowest_slot = MIN(search->lowest_slot, slot);
		search->highest_slot = MAX(search->highest_slot, slot);
	}
}

GArray *library_find_callers(Module *module, const char *const *symbols)
{
	g_autoptr(GHashTable) wanted = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) stubs = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) callers = g_hash_table_new(NULL, NULL);
	Search search = {module, wanted, .lowest_slot = UINT64_MAX, .stubs = stubs, .callers = callers};
	GArray *starts = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	GHashTableIter iterator;
	void *start;

	for (; *symbols; symbols++)
		want(&search, *symbols);
	for (guint i = 0; i < module->segments->len && g_hash_table_size(wanted) > 0; i++) {
		const GElf_Phdr *segment = &g_array_index(module->segments, GElf_Phdr, i);
		size_t size;
		const uint8_t *bytes = segment->p_flags & PF_X ? module_bytes(module, segment->p_vaddr, &size) : NULL;

		if (!bytes)
			continue;
		processor_scan_jumps(bytes, size, segment->p_vaddr, REACH_LONG, consider_jump, &search);
		scan_for_slots(&search, bytes, size, segment->p_vaddr);
	}
	g_hash_table_iter_init(&iterator, callers);
	while (g_hash_table_iter_next(&iterator, &start, NULL))
		g_array_append_vals(starts, &(uint64_t){GPOINTER_TO_SIZE(start)}, 1);
	return starts;
}

static void name_callee(Module *module, const Step *step, const Holding *pointer, LibraryCall *call)
{
	uint64_t slot = pointer->kind == HOLDS_SLOT ? pointer->table : 0;
	CodeRange range;

	if (step->route == ROUTE_LINKAGE)
		slot = step->slot;
	else if (step->route == ROUTE_DIRECT)
		slot = linkage_stub_slot(module, step->instruction.target);
	if (slot) {
		call->symbol = linkage_slot_symbol(module, slot);
	} else if (step->route == ROUTE_DIRECT) {
		call->target = step->instruction.target;
		call->symbol = module_code_range(module, call->target, &range) ? range.symbol : NULL;
	}
}

static bool leaves_function(const Step *step)
{
	Flow flow = step->instruction.flow;

	return flow == FLOW_CALL || flow == FLOW_CALL_INDIRECT ||
	       (flow >= FLOW_BRANCH && flow <= FLOW_JUMP_INDIRECT && step->route != ROUTE_WITHIN);
}

/* Arguments are nearly always set up just before their call, so the instructions are taken in address order.
 */
GArray *library_calls_in(Module *module, uint64_t function)
{
	g_autoptr(Body) body = body_read(module, function);
	GArray *calls = g_array_new(FALSE, FALSE, sizeof(LibraryCall));
	Registers registers = {0};

	for (guint i = 0; i < body->steps->len; i++) {
		const Step *step = body_step(body, i);
		LibraryCall call = {0};

		for (int argument = 0; argument < CALL_ARGUMENTS; argument++) {
			const Holding *held = &registers.held[processor_facts()->c.arguments[argument]];

			call.constants |= (held->kind == HOLDS_CONSTANT) << argument;
			call.arguments[argument] = held->offset;
		}

		Holding result = registers_apply(&registers, module, &step->instruction);

		if (!leaves_function(step))
			continue;
		name_callee(module, step, &result, &call);
		g_array_append_val(calls, call);
		for (int argument = 0; argument < CALL_ARGUMENTS && step->instruction.flow != FLOW_BRANCH; argument++)
			registers.held[processor_facts()->c.arguments[argument]].kind = HOLDS_COMPUTED;
	}
	return calls;
}

bool library_call_is(const LibraryCall *call, const char *symbol)
{
	static const char *const endings[] = {"", "64", "_chk", NULL};
	const char *name = call->symbol ? call->symbol + strspn(call->symbol, "_") : "";

	return g_str_has_prefix(name, symbol) && g_strv_contains(endings, name + strlen(symbol));
}

bool library_call_has_flags(const LibraryCall *call, int argument, uint64_t flags)
{
	return call->constants >> argument & 1 && (call->arguments[argument] & flags) == flags;
}
