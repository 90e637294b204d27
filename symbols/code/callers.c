#include "symbols/code/callers.h"

#include "symbols/code/registers.h"
#include "symbols/module/module_parts.h"

#define CALLERS_ASKED_MAX 32
#define INSTRUCTIONS_AFTER_MAX 24

typedef struct {
	Module *module;
	GArray *calls; /* Extents: each starts at a target, and ends at what looks like a call or jump to it */
} Scan;

static void add_call(void *context, uint64_t from, uint64_t to)
{
	Scan *scan = context;
	Extent call = {to, from};
	if (module_is_code(scan->module, to))
		g_array_append_val(scan->calls, call);
}

static void *find_calls(Module *module)
{
	Scan scan = {module, g_array_new(FALSE, FALSE, sizeof(Extent))};
	for (guint i = 0; i < module->segments->len; i++) {
		const GElf_Phdr *segment = &g_array_index(module->segments, GElf_Phdr, i);
		size_t size;
		const uint8_t *bytes = segment->p_flags & PF_X ? module_bytes(module, segment->p_vaddr, &size) : NULL;
		if (bytes)
			processor_scan_jumps(bytes, size, segment->p_vaddr, REACH_LONG, add_call, &scan);
	}
	g_array_sort(scan.calls, extents_compare);
	return scan.calls;
}

static bool reads_result(Module *module, uint64_t address)
{
	const ProcessorFacts *processor = processor_facts();
	RegisterSet result = register_bit(processor->c.results[0]);
	Instruction instruction;
	for (int i = 0; i < INSTRUCTIONS_AFTER_MAX && code_decode(module, address, &instruction); i++) {
		Effects effects = code_effects(module, &instruction);
		if (effects.reads & result)
			return true;
		Flow flow = instruction.flow;
		if (effects.writes & result || (flow > FLOW_FILLER && flow != FLOW_BRANCH && flow != FLOW_JUMP))
			break;
		address = flow == FLOW_JUMP ? instruction.target : address + instruction.length;
	}
	return false;
}

GArray *callers_list(Module *module, uint64_t entry)
{
	static const ModuleCache cache = {find_calls, (GDestroyNotify)g_array_unref};
	GArray *calls = module_cache(module, &cache);
	GArray *callers = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	for (size_t i = extents_count_up_to(calls, entry);
	     i > 0 && g_array_index(calls, Extent, i - 1).start == entry; i--)
		g_array_append_val(callers, g_array_index(calls, Extent, i - 1).end);
	return callers;
}

bool callers_exist(Module *module, uint64_t entry)
{
	g_autoptr(GArray) callers = callers_list(module, entry);
	for (guint i = 0; i < callers->len; i++) {
		Instruction call;
		if (code_decode(module, g_array_index(callers, uint64_t, i), &call) && call.flow == FLOW_CALL)
			return true;
	}
	return false;
}

bool callers_use_result(Module *module, uint64_t entry)
{
	g_autoptr(GArray) callers = callers_list(module, entry);
	for (guint i = 0; i < MIN(callers->len, CALLERS_ASKED_MAX); i++) {
		Instruction call;
		if (code_decode(module, g_array_index(callers, uint64_t, i), &call) && call.flow == FLOW_CALL &&
		    reads_result(module, call.address + call.length))
			return true;
	}
	return callers->len == 0;
}
