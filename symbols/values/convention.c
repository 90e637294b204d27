#include "symbols/values/convention.h"

#include <string.h>

#define FIELDS_VISITED_MAX 4096

typedef struct {
	Shape shape;
	int visits;
	bool unknown;
	bool has_long_array;
	int stated_depth; /* how many of the records around the current field have their passing stated */
	Doubt doubt;
} Flattening;

static void flatten(Flattening *flat, Type *type, uint64_t offset, int depth);

static void add_field(Shape *shape, const Type *type, uint64_t offset, uint64_t size)
{
	Field field = {(uint32_t)offset, (uint32_t)size, FIELD_INTEGER};
	if (type->kind == TYPE_FLOAT || type->kind == TYPE_VECTOR)
		field.kind = FIELD_FLOAT;
	else if (type->kind == TYPE_LONG_DOUBLE)
		field.kind = FIELD_LONG_DOUBLE;
	if (shape->field_count < SHAPE_FIELDS_MAX)
		shape->fields[shape->field_count] = field;
	shape->field_count++;
}

static void flatten_members(Flattening *flat, const GArray *members, uint64_t offset, int depth)
{
	for (guint i = 0; i < members->len && !flat->unknown; i++) {
		const Member *member = &g_array_index(members, Member, i);
		uint64_t start = offset + member->bit_offset / 8;
		if (member->bit_size) {
			add_field(&flat->shape, member->type, start, (member->bit_offset % 8 + member->bit_size + 7) / 8);
			flat->shape.alignment = MAX(flat->shape.alignment, (uint32_t)member->type->size);
		} else {
			flatten(flat, member->type, start, depth + 1);
		}
	}
}

static void flatten(Flattening *flat, Type *type, uint64_t offset, int depth)
{
	Shape *shape = &flat->shape;
	const GArray *members = type_members(type);
	shape->alignment = MAX(shape->alignment, type->alignment);
	shape->by_reference |= type->by_reference && !flat->stated_depth;
	if (type->may_be_by_reference && !flat->stated_depth)
		flat->doubt |= DOUBT_ADDRESS;
	if (shape->by_reference)
		return;
	if (depth > TYPE_DEEPEST || ++flat->visits > FIELDS_VISITED_MAX || type->kind == TYPE_UNKNOWN ||
	    (type->kind == TYPE_RECORD && !members) || type->size > INT32_MAX) {
		flat->unknown = true;
	} else if (type->kind == TYPE_RECORD) {
		flat->stated_depth += type->passing_is_stated;
		flatten_members(flat, members, offset, depth);
		flat->stated_depth -= type->passing_is_stated;
	} else if (type->kind == TYPE_ARRAY) {
		type_members(type->target);
		uint64_t step = MAX(type->target->size, 1);
		flat->has_long_array |= type->size > step && !type->is_complex;
		for (uint64_t at = 0;
		     at < type->size && !flat->unknown && (!at || shape->field_count <= SHAPE_FIELDS_MAX); at += step)
			flatten(flat, type->target, offset + at, depth + 1);
	} else if (type->size) {
		/* Compilers, and their versions and options, differ on these. */
		if (type->kind == TYPE_VECTOR ? type->size != 8 && type->size != 16
		                              : type->kind == TYPE_INTEGER && type->size > 8 && depth == 0)
			flat->doubt |= DOUBT_REGISTERS;
		add_field(shape, type, offset, type->size);
		shape->alignment = MAX(shape->alignment, (uint32_t)type->size);
		shape->is_packed |= offset % type->size != 0;
	}
}

static Flattening flattened(Type *type)
{
	Flattening flat = {.shape = {.alignment = 1, .is_complex = type->is_complex}};
	flatten(&flat, type, 0, 0);
	flat.unknown &= !flat.shape.by_reference;
	flat.shape.size = (uint32_t)type->size;
	/* Only packing lets a size be no multiple of the alignment. */
	while (flat.shape.size % flat.shape.alignment)
		flat.shape.alignment /= 2;
	return flat;
}

/* Unnamed bit-fields are not described. One may sit in any padding, and turn a float's word into an integer.
 */
static bool may_hide_integer(const Flattening *flat)
{
	const Shape *shape = &flat->shape;
	uint32_t floats = 0, integers = 0;
	if (shape->size > 2 * sizeof(uint64_t) || shape->field_count > SHAPE_FIELDS_MAX)
		return false;
	for (const Field *field = shape->fields; field < shape->fields + shape->field_count; field++)
		if (field->offset + (uint64_t)field->size <= shape->size)
			*(field->kind == FIELD_INTEGER ? &integers : &floats) |= ((1U << field->size) - 1)
			                                                         << field->offset;
	for (uint32_t word = 0; word * 8 < shape->size; word++) {
		uint32_t bytes = (0xffU << word * 8) & ((1U << shape->size) - 1);
		if (!(integers & bytes) && (floats & bytes) != bytes)
			return true;
	}
	return false;
}

Doubt convention_doubt(Type *type)
{
	Flattening flat = flattened(type);
	if (flat.shape.by_reference)
		return DOUBT_NONE;
	return flat.doubt | (may_hide_integer(&flat) ? DOUBT_REGISTERS : DOUBT_NONE);
}

bool convention_passes_address(Type *type)
{
	Flattening flat = flattened(type);
	return !flat.unknown && processor_pass_argument(&flat.shape, &(PassingState){0}).by_address;
}

Shape convention_shape(Type *type)
{
	return flattened(type).shape;
}

static Piece on_stack(uint32_t offset)
{
	return piece_at(BASE_REGISTER, processor_facts()->stack_pointer, offset);
}

static Piece register_piece(int number)
{
	return number == NO_REGISTER ? piece_unreadable(IN_VECTOR_REGISTER) : piece_in_register(number);
}

static Location location_from(const Passing *passing)
{
	if (passing->way == PASSED_UNTRACEABLY)
		return location_of(piece_unreadable("in memory whose address is not kept until the return"));
	Piece first = passing->way == PASSED_ON_STACK ? on_stack(passing->stack_offset)
	                                              : register_piece(passing->registers[0]);
	if (passing->by_address) {
		if (first.in_memory)
			piece_load(&first, sizeof(uint64_t));
		first.in_memory = true;
	}
	if (first.in_memory || (first.unreadable && passing->registers[1] == NO_REGISTER))
		return location_of(first);
	Location location = {0};
	location_append(&location, first, 0, 8);
	location_append(&location, register_piece(passing->registers[1]), 8, 8);
	return location;
}

/* Rust promises no convention, but passes scalars, fat pointers and values of no size as C would. */
static bool rust_follows_c(const Type *type)
{
	if (type->kind <= TYPE_FLOAT || type->size == 0)
		return type->size <= sizeof(uint64_t);
	return type_is_fat_pointer(type);
}

static PassingState locate_c(GArray *variables, bool is_rust)
{
	PassingState state = {0};
	bool lost = false;
	for (int pass = 0; pass < 2; pass++) {
		/* The result comes first, as it may take a register for its address. */
		Role role = pass == 0 ? ROLE_RESULT : ROLE_PARAMETER;
		for (guint i = 0; i < variables->len; i++) {
			Variable *variable = &g_array_index(variables, Variable, i);
			if (variable->role != role)
				continue;
			Flattening flat = flattened(variable->type);
			bool is_foreign = is_rust && !rust_follows_c(variable->type);
			/* Whether Rust returns 9 to 16 bytes in memory has changed between its versions. */
			lost |=
				flat.unknown || (is_foreign && (pass == 1 || (flat.shape.size > 8 && flat.shape.size <= 16)));
			/* Rust splits a fat pointer when only one register is left. */
			lost |=
				is_rust && flat.shape.size > 8 && state.general + 1 == processor_facts()->c.argument_count;
			if (lost) {
				variable->location = location_of(piece_unreadable(UNKNOWN_CONVENTION));
				continue;
			}
			Passing passing = pass == 0 ? processor_pass_result(&flat.shape, &state)
			                            : processor_pass_argument(&flat.shape, &state);
			variable->location =
				is_foreign ? location_of(piece_unreadable(UNKNOWN_CONVENTION)) : location_from(&passing);
		}
	}
	return state;
}

/* Go gives each field a register of its own, or else puts the whole value on the stack. */
static bool try_go_registers(const Flattening *flat, PassingState *state, Location *location)
{
	const CallingConvention *go = &processor_facts()->go;
	PassingState after = *state;
	if (flat->has_long_array || flat->shape.field_count > SHAPE_FIELDS_MAX || flat->shape.size == 0)
		return false;
	*location = (Location){0};
	for (uint32_t i = 0; i < flat->shape.field_count; i++) {
		const Field *field = &flat->shape.fields[i];
		bool is_integer = field->kind == FIELD_INTEGER;
		if (is_integer ? after.general++ >= go->argument_count : after.vector++ >= go->vector_count)
			return false;
		location_append(location, register_piece(is_integer ? go->arguments[after.general - 1] : NO_REGISTER),
		                field->offset, field->size);
	}
	*state = after;
	return true;
}

static int go_register_index(const Location *location)
{
	const CallingConvention *go = &processor_facts()->go;
	const Piece *first = &location->pieces[0];
	if (!location->count || first->unreadable || first->in_memory || first->chain.base != BASE_REGISTER)
		return -1;
	const int8_t *found = memchr(go->arguments, first->chain.base_register, go->argument_count);
	return found ? (int)(found - go->arguments) : -1;
}

/*
 * Go does not describe blank and unnamed parameters, so the next one is in a later register than expected. A
 * register that a later parameter claims too is no evidence: the compiler has merely seen one assigned the
 * other.
 */
static void skip_missing(const GArray *variables, guint index, PassingState *state)
{
	int claimed = go_register_index(&g_array_index(variables, Variable, index).location);
	for (guint i = index + 1; i < variables->len; i++) {
		const Variable *later = &g_array_index(variables, Variable, i);
		int other = later->role == ROLE_PARAMETER ? go_register_index(&later->location) : -1;
		if (other >= 0 && other <= claimed)
			return;
	}
	if (claimed > (int)state->general)
		state->general = (uint32_t)claimed;
}

static bool is_on_stack(const Location *location)
{
	const Piece *first = &location->pieces[0];
	return location->count == 1 && !first->unreadable && first->in_memory && first->chain.loads == 0 &&
	       first->chain.base == BASE_REGISTER &&
	       first->chain.base_register == processor_facts()->stack_pointer;
}

static void locate_go(GArray *variables, bool has_registers)
{
	PassingState state = {0};
	bool lost = false, in_results = false;
	for (guint i = 0; i < variables->len; i++) {
		Variable *variable = &g_array_index(variables, Variable, i);
		if (variable->role == ROLE_LOCAL || variable->role == ROLE_OTHER)
			continue;
		if (variable->role != ROLE_PARAMETER && !in_results) {
			state = (PassingState){.stack = round_up(state.stack, 8)};
			in_results = true;
		}
		Flattening flat = flattened(variable->type);
		Location described = variable->location;
		if (!in_results && flat.shape.fields[0].kind == FIELD_INTEGER)
			skip_missing(variables, i, &state);
		lost |= flat.unknown;
		if (lost) {
			variable->location = location_of(piece_unreadable(UNKNOWN_CONVENTION));
		} else if (!has_registers || !try_go_registers(&flat, &state, &variable->location)) {
			state.stack = round_up(state.stack, flat.shape.alignment);
			if (!in_results && is_on_stack(&described) && described.pieces[0].chain.offsets[0] <= INT32_MAX)
				state.stack =
					(uint32_t)described.pieces[0].chain.offsets[0] - processor_facts()->go.stack_offset;
			variable->location = location_of(on_stack(processor_facts()->go.stack_offset + state.stack));
			state.stack += flat.shape.size;
		}
	}
}

PassingState convention_locate(GArray *variables, Language language)
{
	if (language != LANGUAGE_GO && language != LANGUAGE_GO_ASSEMBLY)
		return locate_c(variables, language == LANGUAGE_RUST);
	locate_go(variables, language == LANGUAGE_GO);
	return (PassingState){0};
}
