#include "symbols/code/frame_rules.h"

#include "symbols/code/go_frames.h"
#include "symbols/code/registers.h"
#include "symbols/elf/file.h"
#include "symbols/module/go_table.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

/* The dynamic loader's entry code has no record, and is shorter than this. */
#define ENTRY_CODE_BYTES 128

typedef enum {
	SAVED_NOWHERE,
	SAVED_IN_PLACE,
	SAVED_IN_FRAME,
	SAVED_AS_FRAME_ADDRESS,
	SAVED_OTHERWISE,
} Saving;

/* `origin` is where the offset counts from, itself counted from the frame address. */
static Saving saving_of(Dwarf_Frame *frame, int number, int64_t origin, int16_t *offset)
{
	Dwarf_Op memory[3], *ops;
	size_t count;
	if (dwarf_frame_register(frame, number, memory, &ops, &count) != 0)
		return SAVED_OTHERWISE;
	if (count == 0)
		return ops ? SAVED_NOWHERE : SAVED_IN_PLACE;
	if (count != 2 || ops[0].atom != DW_OP_call_frame_cfa)
		return SAVED_OTHERWISE;
	if (ops[1].atom == DW_OP_stack_value)
		return SAVED_AS_FRAME_ADDRESS;
	int64_t distance = (int64_t)ops[1].number - origin;
	if (ops[1].atom != DW_OP_plus_uconst || distance < INT16_MIN || distance > INT16_MAX)
		return SAVED_OTHERWISE;
	*offset = (int16_t)distance;
	return SAVED_IN_FRAME;
}

/* Linkers describe a whole linkage table as sp + 8 + (((pc & 15) >= N) << 3). */
static bool is_linkage_rule(const Dwarf_Op *ops, size_t count)
{
	const ProcessorFacts *processor = processor_facts();
	return count == 9 && ops[0].atom == DW_OP_breg0 + processor->stack_pointer && ops[0].number == 8 &&
	       ops[1].atom == DW_OP_breg0 + processor->program_counter && ops[1].number == 0 &&
	       ops[2].atom == DW_OP_lit15 && ops[3].atom == DW_OP_and && ops[4].atom >= DW_OP_lit0 &&
	       ops[4].atom <= DW_OP_lit15 && ops[5].atom == DW_OP_ge && ops[6].atom == DW_OP_lit3 &&
	       ops[7].atom == DW_OP_shl && ops[8].atom == DW_OP_plus;
}

static UnwindKind frame_address_rule(Dwarf_Frame *frame, int32_t *offset)
{
	Dwarf_Op *ops;
	size_t count;
	if (dwarf_frame_cfa(frame, &ops, &count) != 0 || count == 0)
		return UNWIND_NONE;
	if (is_linkage_rule(ops, count)) {
		*offset = ops[4].atom - DW_OP_lit0;
		return UNWIND_PLT;
	}
	int64_t distance = (int64_t)ops[0].number2;
	if (count != 1 || ops[0].atom != DW_OP_bregx || distance < INT32_MIN || distance > INT32_MAX)
		return UNWIND_RARE;
	*offset = (int32_t)distance;
	if (ops[0].number == (Dwarf_Word)processor_facts()->stack_pointer)
		return UNWIND_FROM_SP;
	return ops[0].number == (Dwarf_Word)processor_facts()->frame_pointer ? UNWIND_FROM_FP : UNWIND_RARE;
}

static UnwindKind fill_row(Dwarf_Frame *frame, int return_column, int64_t origin, UnwindRow *row)
{
	const ProcessorFacts *processor = processor_facts();
	Saving caller = saving_of(frame, return_column, origin, &row->return_offset);
	if (caller == SAVED_NOWHERE)
		return UNWIND_OUTERMOST;
	if (caller != SAVED_IN_FRAME && (caller != SAVED_IN_PLACE || return_column != processor->link_register))
		return UNWIND_RARE;
	if (saving_of(frame, processor->frame_pointer, origin, &row->fp_offset) > SAVED_IN_FRAME)
		return UNWIND_RARE;
	int16_t unused;
	Saving stack = saving_of(frame, processor->stack_pointer, origin, &unused);
	if (stack == SAVED_IN_FRAME || stack == SAVED_OTHERWISE)
		return UNWIND_RARE;
	return frame_address_rule(frame, &row->cfa_offset);
}

/* On arm64 the registers are saved at the bottom of a frame, which may be too far from its top for a row. */
static UnwindKind fill_row_of_any_size(Dwarf_Frame *frame, int return_column, UnwindRow *row)
{
	UnwindKind kind = fill_row(frame, return_column, 0, row);
	int32_t size;
	if (kind != UNWIND_RARE || frame_address_rule(frame, &size) != UNWIND_FROM_SP)
		return kind;
	*row = (UnwindRow){0};
	return fill_row(frame, return_column, -(int64_t)size - 8, row) == UNWIND_FROM_SP ? UNWIND_LARGE
	                                                                                 : UNWIND_RARE;
}

Dwarf_Frame *frame_rules_find(Module *module, uint64_t address)
{
	Dwarf_Frame *frame;
	if (dwarf_cfi_addrframe(module_cfi(module), address, &frame) == 0 ||
	    dwarf_cfi_addrframe(module_debug_cfi(module), address, &frame) == 0)
		return frame;
	return NULL;
}

static bool go_rule_at(Module *module, uint64_t address, UnwindRow *row, uint64_t *end)
{
	uint64_t depth;
	if (!go_table_stack_depth(module, address, &depth, end) || depth > INT32_MAX / 2)
		return false;
	*row = go_frame_row((uint32_t)depth);
	row->address = (uint32_t)address;
	return true;
}

bool frame_rule_at(Module *module, uint64_t address, UnwindRow *row, uint64_t *end)
{
	Dwarf_Frame *frame = frame_rules_find(module, address);
	if (!frame)
		return go_rule_at(module, address, row, end);
	bool signal;
	int return_column = dwarf_frame_info(frame, NULL, end, &signal);
	UnwindRow found = {0};
	UnwindKind kind = signal ? UNWIND_SIGNAL : fill_row_of_any_size(frame, return_column, &found);
	free(frame);

	/* Go leaves out where it saves the frame pointer: below the return address, once it has a frame. */
	if (kind == UNWIND_FROM_SP && !found.fp_offset && found.return_offset &&
	    found.cfa_offset > processor_facts()->call_push && module_is_go_code(module, address))
		found.fp_offset = (int16_t)(found.return_offset - 8);

	bool has_offsets =
		kind == UNWIND_FROM_SP || kind == UNWIND_FROM_FP || kind == UNWIND_PLT || kind == UNWIND_LARGE;
	*row = has_offsets ? found : (UnwindRow){0};
	row->address = (uint32_t)address;
	row->kind = kind;
	return *end > address;
}

bool frame_is_open(Module *module, uint64_t address)
{
	UnwindRow row;
	uint64_t end;
	if (!frame_rule_at(module, address, &row, &end))
		return false;
	return row.kind == UNWIND_FROM_FP || row.kind == UNWIND_LARGE ||
	       (row.kind == UNWIND_FROM_SP && row.cfa_offset != processor_facts()->call_push);
}

bool frame_is_same(Module *module, uint64_t one, uint64_t other)
{
	UnwindRow rows[2];
	uint64_t end;
	return frame_rule_at(module, one, &rows[0], &end) && frame_rule_at(module, other, &rows[1], &end) &&
	       rows[0].kind == rows[1].kind && rows[0].cfa_offset == rows[1].cfa_offset;
}

static bool add_named(Module *module, const char *symbol, UnwindKind kind, GArray *landmarks)
{
	uint64_t address;
	bool indirect;
	CodeRange range;
	if (!module_find_function(module, symbol, false, &address, &indirect) ||
	    !module_code_range(module, address, &range))
		return false;
	/* A handler returns to the very start, and a return address is looked up by the byte before it. */
	Landmark landmark = {range.start - (kind == UNWIND_SIGNAL), range.end, {.kind = kind}};
	g_array_append_val(landmarks, landmark);
	return true;
}

static void add_bare_entry(Module *module, GArray *landmarks)
{
	Landmark landmark = {
		module_facts(module)->entry, module_facts(module)->entry, {.kind = UNWIND_OUTERMOST}};
	UnwindRow row;
	uint64_t end;
	while (landmark.start && landmark.end - landmark.start < ENTRY_CODE_BYTES &&
	       !frame_rule_at(module, landmark.end, &row, &end))
		landmark.end++;
	if (landmark.end > landmark.start && module_is_code(module, landmark.start))
		g_array_append_val(landmarks, landmark);
}

/* makecontext() gives a coroutine a return address: the very start of the only function whose address it
 * takes. */
static void add_coroutine_root(Module *module, GArray *landmarks)
{
	uint64_t address;
	bool indirect;
	CodeRange maker;
	if (!module_find_function(module, "makecontext", false, &address, &indirect) ||
	    !module_code_range(module, address, &maker))
		return;
	Registers registers = {0};
	for (Instruction instruction; address < maker.end && code_decode(module, address, &instruction);
	     address += instruction.length) {
		Holding result = registers_apply(&registers, module, &instruction);
		/* On arm64, the address of a page is only half of one. */
		bool is_whole = instruction.flow == FLOW_ON && !instruction.emulated;
		uint64_t taken = is_whole ? holding_function(module, &result) : 0;
		if (taken && !code_ends_call(module, taken - 1)) {
			Landmark landmark = {taken - 1, taken, {.kind = UNWIND_OUTERMOST}};
			g_array_append_val(landmarks, landmark);
			return;
		}
	}
}

/* lld describes no stubs, and on arm64 no linker does. The head of .plt, which runs seldom, is different. */
static void add_bare_stubs(Module *module, GArray *landmarks)
{
	bool pushes = processor_facts()->call_push;
	const UnwindRow stub = {.kind = UNWIND_PLT, .cfa_offset = 11, .return_offset = -8},
					leaf = {.kind = UNWIND_FROM_SP};
	GElf_Shdr header;
	if (!elf_section_named(module_elf(module), ".plt", &header))
		return;
	Landmark landmark = {header.sh_addr + (pushes ? 16 : 32), header.sh_addr + header.sh_size,
	                     pushes ? stub : leaf};
	UnwindRow row;
	uint64_t end;
	if (landmark.start < landmark.end && !frame_rule_at(module, landmark.start, &row, &end))
		g_array_append_val(landmarks, landmark);
}

static void *find_landmarks(Module *module)
{
	const ModuleFacts *facts = module_facts(module);
	GArray *landmarks = g_array_new(FALSE, FALSE, sizeof(Landmark));
	if (facts->go)
		go_frames_add_landmarks(module, landmarks);
	if (facts->fd < 0 && processor_facts()->signal_return)
		add_named(module, processor_facts()->signal_return, UNWIND_SIGNAL, landmarks);
	if (facts->fd >= 0 && !module_is_go_code(module, facts->entry))
		add_bare_entry(module, landmarks);
	add_bare_stubs(module, landmarks);
	add_coroutine_root(module, landmarks);
	return landmarks;
}

const GArray *frame_landmarks(Module *module)
{
	static const ModuleCache cache = {find_landmarks, (GDestroyNotify)g_array_unref};
	return module_cache(module, &cache);
}
