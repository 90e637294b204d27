#include "symbols/code/go_frames.h"

#include "symbols/code/frame_rules.h"
#include "symbols/code/frame_tracking.h"
#include "symbols/code/registers.h"
#include "symbols/module/go_table.h"
#include "symbols/module/module_parts.h"

typedef enum {
	BEGINS_STACK,
	SWITCHES_STACK, /* only a frame pointer, if it keeps one, leads back */
	CALLS_C,
} Switching;

static const struct {
	const char *name;
	Switching switching;
} FUNCTIONS[] = {
	{"runtime.goexit", BEGINS_STACK},
	{"runtime.mstart", BEGINS_STACK},
	{"runtime.rt0_go", BEGINS_STACK},
	{"runtime.mcall", BEGINS_STACK},
	{"runtime.morestack", BEGINS_STACK},
	{"runtime.systemstack", SWITCHES_STACK},
	{"runtime.nanotime1", SWITCHES_STACK},
	{"runtime.walltime", SWITCHES_STACK},
	{"runtime.vgetrandom1", SWITCHES_STACK},
	{"time.now", SWITCHES_STACK},
	{"runtime.callCgoMmap", SWITCHES_STACK},
	{"runtime.callCgoMunmap", SWITCHES_STACK},
	{"runtime.callCgoSigaction", SWITCHES_STACK},
	{"runtime.sigfwd", SWITCHES_STACK},
	/* Its records skip the C frames, so that Go's tracebacks can. */
	{"runtime.cgocallback", SWITCHES_STACK},
	/* C calls it, and its frame is laid out as C's are. */
	{"crosscall2", SWITCHES_STACK},
	{"runtime.asmcgocall", CALLS_C},
};

/* The return address is at the bottom of the frame unless the call pushed it. Below it is the frame pointer.
 */
UnwindRow go_frame_row(uint32_t depth)
{
	int32_t pushed = processor_facts()->call_push;
	UnwindRow row = {.kind = UNWIND_FROM_SP, .cfa_offset = (int32_t)depth + pushed};
	if (!pushed && depth > INT16_MAX - 8)
		return (UnwindRow){.kind = UNWIND_LARGE, .cfa_offset = row.cfa_offset, .return_offset = 8};
	row.return_offset = (int16_t)(pushed ? -pushed : -(int32_t)depth);
	row.fp_offset = (int16_t)(depth ? row.return_offset - 8 : 0);
	return row;
}

static void add_landmark(GArray *landmarks, uint64_t start, uint64_t end, UnwindRow row)
{
	Landmark landmark = {start, end, row};
	if (end > start)
		g_array_append_val(landmarks, landmark);
}

static void add_tracked(Module *module, const CodeRange *function, GArray *landmarks)
{
	const GArray *rows = frame_rows_derive(module, function);
	add_landmark(landmarks, function->start, function->end, (UnwindRow){.kind = UNWIND_NONE});
	for (guint i = 0; i + 1 < rows->len; i++) {
		const UnwindRow *row = &g_array_index(rows, UnwindRow, i);
		add_landmark(landmarks, row->address, row[1].address, *row);
	}
}

/*
 * On the thread's stack, asmcgocall stores two words and calls C. The rule holds from that call until the
 * stack pointer changes again. A frame pointer would not do: a callback may have moved the goroutine's stack.
 */
static void add_calls_to_c(Module *module, const CodeRange *function, GArray *landmarks)
{
	int stack_pointer = processor_facts()->stack_pointer, stores = 0;
	int16_t slots[2] = {0};
	uint64_t call = 0, depth = 0, end;
	bool has_switched = false;
	Instruction instruction;
	for (uint64_t address = function->start;
	     address < function->end && code_decode(module, address, &instruction);
	     address += instruction.length) {
		Effects effects = code_effects(module, &instruction);
		if (instruction.flow == FLOW_CALL || instruction.flow == FLOW_CALL_INDIRECT) {
			/* By the first call the prologue is over, and the stack is still the goroutine's. */
			if (!has_switched)
				go_table_stack_depth(module, address, &depth, &end);
			else if (stores == 2 && !call)
				call = address;
		} else if (effects.writes & register_bit(stack_pointer)) {
			if (call)
				add_landmark(landmarks, call, address + instruction.length,
				             (UnwindRow){.kind = UNWIND_GOROUTINE,
				                         .cfa_offset = (int32_t)depth,
				                         .fp_offset = slots[0],
				                         .return_offset = slots[1]});
			has_switched |= !effects.stack_known;
			call = stores = 0;
		} else if (effects.writes_memory && effects.sum.base == stack_pointer && stores++ < 2) {
			slots[stores - 1] = (int16_t)effects.sum.offset;
		}
	}
}

static void add_function(Module *module, const Symbol *symbol, Switching switching, GArray *landmarks)
{
	CodeRange function = {symbol->address, symbol->address + symbol->size, symbol->name};
	if (switching == BEGINS_STACK)
		add_landmark(landmarks, function.start, function.end, (UnwindRow){.kind = UNWIND_OUTERMOST});
	else
		add_tracked(module, &function, landmarks);
	if (switching == CALLS_C)
		add_calls_to_c(module, &function, landmarks);
}

/* A stripped file gives an assembly function and its wrapper one name, so every symbol is looked at. */
void go_frames_add_landmarks(Module *module, GArray *landmarks)
{
	const GArray *symbols = module_symtab(module)->symbols;
	for (guint i = 0; i < symbols->len; i++) {
		const Symbol *symbol = &g_array_index(symbols, Symbol, i);
		size_t length =
			strlen(symbol->name) - (g_str_has_suffix(symbol->name, ".abi0") ? strlen(".abi0") : 0);
		for (size_t j = 0; j < G_N_ELEMENTS(FUNCTIONS); j++)
			if (strncmp(symbol->name, FUNCTIONS[j].name, length) == 0 && !FUNCTIONS[j].name[length])
				add_function(module, symbol, FUNCTIONS[j].switching, landmarks);
	}
}
