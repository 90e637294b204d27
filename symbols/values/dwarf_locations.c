#include "symbols/values/dwarf_locations.h"

#include "symbols/code/frame_rules.h"
#include "symbols/dwarf/source.h"
#include "symbols/values/prologue.h"

#include <dwarf.h>
#include <string.h>

#define TOO_COMPLEX "computed by an expression that cannot be evaluated in the kernel"
#define STACK_DEPTH 4

typedef struct {
	const Whereabouts *where;
	Dwarf_Attribute *attribute;
	bool is_frame_base;
	Piece stack[STACK_DEPTH]; /* values; whether the last is an address is decided at the end */
	int depth;
	bool is_value;
	const char *failure;
} Translation;

static bool expression_at(const Whereabouts *where, Dwarf_Attribute *attribute, Dwarf_Op **ops, size_t *count)
{
	Dwarf_Addr base, start, end;
	Dwarf_Block block;
	/* Go uses a form that libdw refuses since DWARF 4. With a short length, the right one has the same bytes.
	 */
	if (attribute->form == DW_FORM_block1 && dwarf_formblock(attribute, &block) == 0 &&
	    block.length <= INT8_MAX)
		attribute->form = DW_FORM_exprloc;
	for (ptrdiff_t at = 0; (at = dwarf_getlocations(attribute, at, &base, &start, &end, ops, count)) > 0;)
		if (start <= where->address &&
		    (where->address < end || (where->first_view && start == where->address)))
			return true;
	return false;
}

static void push(Translation *translation, Piece piece)
{
	piece.in_memory = false;
	if (piece.unreadable || translation->depth == STACK_DEPTH)
		translation->failure = piece.unreadable ? piece.unreadable : TOO_COMPLEX;
	else
		translation->stack[translation->depth++] = piece;
}

static Piece pop(Translation *translation)
{
	return translation->depth ? translation->stack[--translation->depth] : piece_unreadable(TOO_COMPLEX);
}

static Piece register_plus(uint64_t number, uint64_t offset)
{
	if (number >= processor_facts()->general_registers)
		return piece_unreadable(IN_VECTOR_REGISTER);
	return piece_at(BASE_REGISTER, (int)number, (int64_t)offset);
}

static Piece register_at_entry(const Whereabouts *where, uint64_t number, uint64_t offset)
{
	Piece piece = register_plus(number, offset);
	piece.chain.base_register += where->is_for_tracing ? AS_AT_ENTRY : 0;
	return piece;
}

static Piece plus(Piece piece, uint64_t offset)
{
	if (piece.chain.bits != 64 && !piece.unreadable)
		return piece_unreadable(TOO_COMPLEX);
	piece_add(&piece, (int64_t)offset);
	return piece;
}

Piece dwarf_frame_address(const Whereabouts *where)
{
	const ProcessorFacts *processor = processor_facts();
	UnwindRow row;
	uint64_t end;
	if (where->at_entry)
		return register_at_entry(where, (uint64_t)processor->stack_pointer, processor->call_push);
	if (!frame_rule_at(where->module, where->address, &row, &end) ||
	    (row.kind != UNWIND_FROM_SP && row.kind != UNWIND_FROM_FP))
		return piece_unreadable("in a frame whose address is not known here");
	int anchor = row.kind == UNWIND_FROM_SP ? processor->stack_pointer : processor->frame_pointer;
	return piece_at(BASE_REGISTER, anchor, row.cfa_offset);
}

static Location translate(Translation *translation, const Dwarf_Op *ops, size_t count);

static Piece frame_base(const Translation *outer)
{
	const Whereabouts *where = outer->where;
	Dwarf_Die function = where->function;
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t count;
	if (outer->is_frame_base || !dwarf_attr(&function, DW_AT_frame_base, &attribute) ||
	    !expression_at(where, &attribute, &ops, &count) || count == 0)
		return piece_unreadable(TOO_COMPLEX);
	/* A register serves as the base only once the prologue has run. */
	if (where->at_entry && !where->is_for_tracing && ops[0].atom != DW_OP_call_frame_cfa)
		return piece_unreadable(NOT_YET_STORED);
	Translation translation = {.where = where, .attribute = &attribute, .is_frame_base = true};
	return translate(&translation, ops, count).pieces[0];
}

static Piece global(const Whereabouts *where, uint64_t address)
{
	return address ? piece_at(BASE_SITE, 0, (int64_t)(address - where->site_address))
	               : piece_unreadable(OPTIMISED_OUT);
}

static Piece indexed_global(const Translation *translation, const Dwarf_Op *op)
{
	Dwarf_Attribute attribute;
	Dwarf_Addr address;
	if (dwarf_getlocation_attr(translation->attribute, op, &attribute) != 0 ||
	    dwarf_formaddr(&attribute, &address) != 0)
		return piece_unreadable(TOO_COMPLEX);
	return global(translation->where, address);
}

static Piece value_at_entry(const Translation *translation, const Dwarf_Op *op)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t count;
	if (!translation->where->at_entry ||
	    dwarf_getlocation_attr(translation->attribute, op, &attribute) != 0 ||
	    dwarf_getlocation(&attribute, &ops, &count) != 0 || count != 1 || ops->atom < DW_OP_reg0 ||
	    ops->atom > DW_OP_reg31)
		return piece_unreadable(OPTIMISED_OUT);
	return register_at_entry(translation->where, ops->atom - DW_OP_reg0, 0);
}

static Piece block_constant(const Dwarf_Block *block)
{
	uint64_t value = 0;
	if (block->length > sizeof value)
		return piece_unreadable("a constant wider than 64 bits");
	memcpy(&value, block->data, block->length);
	return piece_constant(value);
}

static Piece shifted(Piece piece, uint64_t bits)
{
	if (piece.unreadable || bits >= piece.chain.bits)
		return piece_unreadable(TOO_COMPLEX);
	piece.chain.shift += bits;
	piece.chain.bits -= bits;
	return piece;
}

static Piece inverted(Piece piece)
{
	if (piece.unreadable || piece.chain.base != BASE_ZERO || piece.chain.loads || piece.chain.bits != 64)
		return piece_unreadable(TOO_COMPLEX);
	return piece_constant(~(uint64_t)piece.chain.offsets[0]);
}

static Piece combine(Translation *translation, uint8_t atom)
{
	Piece right = pop(translation), left = pop(translation);
	uint64_t constant = (uint64_t)right.chain.offsets[0];
	if (right.unreadable || right.chain.base != BASE_ZERO || right.chain.loads || right.chain.bits != 64)
		return piece_unreadable(TOO_COMPLEX);
	if (atom == DW_OP_shr)
		return shifted(left, constant);
	if (atom != DW_OP_and)
		return plus(left, atom == DW_OP_plus ? constant : -constant);
	if (constant == 0 || (constant & (constant + 1)))
		return piece_unreadable(TOO_COMPLEX);
	left.chain.bits = (uint8_t)MIN(left.chain.bits, __builtin_popcountll(constant));
	return left;
}

/* LLVM widens a value by converting it to its own width and then to the variable's. */
static Piece converted(Translation *translation, const Dwarf_Op *op)
{
	Dwarf_Die type;
	Piece piece = pop(translation);
	if (dwarf_getlocation_die(translation->attribute, op, &type) != 0 ||
	    source_number(&type, DW_AT_encoding) != DW_ATE_unsigned)
		return piece_unreadable(TOO_COMPLEX);
	bool is_bit = g_strcmp0(dwarf_diename(&type), "DW_ATE_unsigned_1") == 0;
	uint64_t bits = is_bit ? 1 : source_number(&type, DW_AT_byte_size) * 8;
	piece.chain.bits = (uint8_t)MIN(piece.chain.bits, bits);
	return bits ? piece : piece_unreadable(TOO_COMPLEX);
}

static Piece loaded(Piece address, uint64_t size)
{
	if (size == 0 || size > sizeof(uint64_t))
		return piece_unreadable(TOO_COMPLEX);
	piece_load(&address, (uint8_t)size);
	return address;
}

static Piece result_of(Translation *translation, const Dwarf_Op *op)
{
	Dwarf_Block block;
	switch (op->atom) {
	case DW_OP_reg0 ... DW_OP_reg31:
	case DW_OP_regx:
		translation->is_value = true;
		return register_plus(op->atom == DW_OP_regx ? op->number : (uint64_t)(op->atom - DW_OP_reg0), 0);
	case DW_OP_breg0 ... DW_OP_breg31:
		return register_plus(op->atom - DW_OP_breg0, op->number);
	case DW_OP_bregx:
		return register_plus(op->number, op->number2);
	case DW_OP_fbreg:
		return plus(frame_base(translation), op->number);
	case DW_OP_call_frame_cfa:
		return dwarf_frame_address(translation->where);
	case DW_OP_addr:
		return global(translation->where, op->number);
	case DW_OP_addrx:
	case DW_OP_GNU_addr_index:
		return indexed_global(translation, op);
	case DW_OP_lit0 ... DW_OP_lit31:
		return piece_constant(op->atom - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return piece_constant(op->number);
	case DW_OP_implicit_value:
		translation->is_value = true;
		return dwarf_getlocation_implicit_value(translation->attribute, op, &block) == 0
		           ? block_constant(&block)
		           : piece_unreadable(TOO_COMPLEX);
	case DW_OP_entry_value:
	case DW_OP_GNU_entry_value:
		return value_at_entry(translation, op);
	case DW_OP_plus_uconst:
		return plus(pop(translation), op->number);
	case DW_OP_plus:
	case DW_OP_minus:
	case DW_OP_and:
	case DW_OP_shr:
		return combine(translation, op->atom);
	case DW_OP_not:
		return inverted(pop(translation));
	case DW_OP_convert:
	case DW_OP_GNU_convert:
		return converted(translation, op);
	case DW_OP_deref:
	case DW_OP_deref_size:
		return loaded(pop(translation), op->atom == DW_OP_deref ? sizeof(uint64_t) : op->number);
	case DW_OP_stack_value:
		translation->is_value = true;
		return pop(translation);
	case DW_OP_form_tls_address:
	case DW_OP_GNU_push_tls_address:
		return piece_unreadable("thread-local");
	case DW_OP_implicit_pointer:
	case DW_OP_GNU_implicit_pointer:
	case DW_OP_GNU_parameter_ref:
		return piece_unreadable(OPTIMISED_OUT);
	default:
		return piece_unreadable(TOO_COMPLEX);
	}
}

static Piece finish_piece(Translation *translation)
{
	Piece piece = translation->depth ? pop(translation) : piece_unreadable(OPTIMISED_OUT);
	piece.in_memory = !translation->is_value;
	if (piece.in_memory && !piece.unreadable && piece.chain.bits != 64)
		piece = piece_unreadable(TOO_COMPLEX);
	if (translation->failure)
		piece = piece_unreadable(translation->failure);
	translation->depth = 0;
	translation->is_value = false;
	translation->failure = NULL;
	return piece;
}

static Location translate(Translation *translation, const Dwarf_Op *ops, size_t count)
{
	Location location = {0};
	uint32_t offset = 0;
	for (size_t i = 0; i < count; i++) {
		if (ops[i].atom == DW_OP_bit_piece || (ops[i].atom == DW_OP_piece && ops[i].number > INT32_MAX))
			return location_of(piece_unreadable(TOO_COMPLEX));
		if (ops[i].atom == DW_OP_piece) {
			location_append(&location, finish_piece(translation), offset, (uint32_t)ops[i].number);
			offset += (uint32_t)ops[i].number;
		} else if (!translation->failure) {
			push(translation, result_of(translation, &ops[i]));
		}
	}
	return location.count ? location : location_of(finish_piece(translation));
}

static Piece constant_of(Dwarf_Attribute *attribute)
{
	Dwarf_Word value;
	Dwarf_Block block;
	if (dwarf_formudata(attribute, &value) == 0)
		return piece_constant(value);
	return dwarf_formblock(attribute, &block) == 0 ? block_constant(&block)
	                                               : piece_unreadable("a constant that is not in memory");
}

Location dwarf_locate(const Whereabouts *where, Dwarf_Die *variable)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t count;
	if (dwarf_attr(variable, DW_AT_location, &attribute)) {
		Translation translation = {.where = where, .attribute = &attribute};
		if (expression_at(where, &attribute, &ops, &count))
			return translate(&translation, ops, count);
	} else if (dwarf_attr_integrate(variable, DW_AT_const_value, &attribute)) {
		return location_of(constant_of(&attribute));
	}
	return location_of(piece_unreadable(OPTIMISED_OUT));
}

bool dwarf_is_located(const Whereabouts *where, Dwarf_Die *variable)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t count;
	return dwarf_attr(variable, DW_AT_location, &attribute) && expression_at(where, &attribute, &ops, &count);
}

bool dwarf_has_home(Dwarf_Die *variable)
{
	Dwarf_Attribute attribute;
	Dwarf_Block block;
	return !dwarf_attr(variable, DW_AT_location, &attribute) || dwarf_formblock(&attribute, &block) == 0;
}

bool dwarf_lives_in_frame(Dwarf_Die *variable)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t count;
	return dwarf_attr(variable, DW_AT_location, &attribute) &&
	       dwarf_getlocation(&attribute, &ops, &count) == 0 && count > 0 &&
	       (ops[0].atom == DW_OP_fbreg || ops[0].atom == DW_OP_breg0 + processor_facts()->frame_pointer ||
	        ops[0].atom == DW_OP_breg0 + processor_facts()->stack_pointer);
}
