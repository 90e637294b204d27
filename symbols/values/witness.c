#include "symbols/values/witness.h"

#include "symbols/dwarf/scopes.h"
#include "symbols/values/extent.h"
#include "symbols/values/quirks.h"

#define PROLOGUE_ROWS_MAX 64

static uint64_t address_of_row(Dwarf_Lines *lines, size_t index)
{
	Dwarf_Addr address = 0;
	dwarf_lineaddr(dwarf_onesrcline(lines, index), &address);
	return address;
}

static size_t first_row_from(Dwarf_Lines *lines, size_t count, uint64_t address)
{
	size_t low = 0;
	while (low < count) {
		size_t middle = low + (count - low) / 2;
		if (address_of_row(lines, middle) < address)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

/* LLVM marks the row. With other compilers it is the function's second. */
static uint64_t first_statement(const Whereabouts *where)
{
	Dwarf_Die unit, function = where->function;
	Dwarf_Lines *lines;
	size_t count, seen = 0;
	uint64_t second = where->address;
	if (!scopes_unit_at(where->module, where->address, &unit) ||
	    dwarf_getsrclines(&unit, &lines, &count) != 0)
		return second;
	for (size_t i = first_row_from(lines, count, where->address); i < count && seen < PROLOGUE_ROWS_MAX;
	     i++) {
		bool flag;
		uint64_t address = address_of_row(lines, i);
		if (dwarf_haspc(&function, address) != 1)
			break;
		if (dwarf_lineendsequence(dwarf_onesrcline(lines, i), &flag) != 0 || flag)
			continue;
		if (dwarf_lineprologueend(dwarf_onesrcline(lines, i), &flag) == 0 && flag)
			return address;
		second = ++seen == 2 ? address : second;
	}
	return second;
}

Prologue *witness_prologue(const Whereabouts *where)
{
	return prologue_follow(where->module, where->address, first_statement(where), extent_has_frame(where));
}

/* The registers that nothing arrives in. A location that is traced back to one of them was not yet in force.
 */
static RegisterSet idle_registers(const Habits *habits)
{
	const ProcessorFacts *processor = processor_facts();
	const CallingConvention *convention = habits->compiler == COMPILER_GO ? &processor->go : &processor->c;
	RegisterSet used = register_bit(processor->stack_pointer);
	if (habits->has_own_registers && habits->compiler == COMPILER_LLVM)
		return register_bit(processor->frame_pointer);
	for (int i = 0; i < convention->argument_count; i++)
		used |= register_bit(convention->arguments[i]);
	return ~used;
}

Origin witness_parameter(const Whereabouts *where, Prologue *prologue, const Habits *habits,
                         Dwarf_Die *parameter, Type *type)
{
	Whereabouts later = *where;
	later.is_for_tracing = true;
	bool is_home = dwarf_has_home(parameter);
	guint step = is_home ? prologue_body_step(prologue) : 0;
	/* Go describes every parameter at the entry itself, and its later entries are often wrong. */
	guint last = habits->compiler == COMPILER_GO ? 0 : prologue_step_count(prologue) - 1;
	for (; !is_home && step < last && !dwarf_is_located(&later, parameter); step++)
		later.address = prologue_step_address(prologue, step + 1);
	later.address = prologue_step_address(prologue, step);

	Location described = dwarf_locate(&later, parameter);
	if (is_home && !prologue_completes_frame(prologue))
		location_drop(&described, register_bit(processor_facts()->stack_pointer), NOT_YET_STORED);
	else if (habits->compiler == COMPILER_LLVM)
		prologue_anchor(prologue, step, &described);
	/* Only a home in the frame, or in a register that nothing arrives in, is filled later. */
	is_home &=
		habits->compiler == COMPILER_OTHER || !(location_registers(&described) & ~idle_registers(habits));
	Origin origin = prologue_trace(prologue, step, &described, type->size, is_home);
	location_drop(&origin.location, idle_registers(habits), NOT_YET_STORED);
	quirks_correct(where, habits, type, &origin.location);
	/* Free Pascal names wrong registers. */
	origin.is_late |= habits->compiler == COMPILER_OTHER && !dwarf_lives_in_frame(parameter);
	return origin;
}
