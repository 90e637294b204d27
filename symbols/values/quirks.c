#include "symbols/values/quirks.h"

#include "symbols/values/extent.h"

#define NO_FRAME "in a frame that is not set up here"

static bool is_among_stack_arguments(const Whereabouts *where, const Location *location)
{
	const Piece *piece = &location->pieces[0];
	if (location->count != 1 || piece->unreadable || !piece->in_memory || piece->chain.loads ||
	    piece->chain.base != BASE_REGISTER)
		return false;
	Piece frame = dwarf_frame_address(where);
	return !frame.unreadable && piece->chain.base_register == frame.chain.base_register &&
	       piece->chain.offsets[0] >= frame.chain.offsets[0];
}

/* Where an object's address is passed on the stack, LLVM may give that slot as the object's own place. */
static void add_missing_load(const Whereabouts *where, const Habits *habits, Type *type, Location *location)
{
	if (type->kind < TYPE_ARRAY || !is_among_stack_arguments(where, location))
		return;
	if (habits->language == LANGUAGE_C && convention_passes_address(type))
		piece_load(&location->pieces[0], sizeof(uint64_t));
	else if (habits->language != LANGUAGE_C && type->size > sizeof(uint64_t) && !type_is_fat_pointer(type))
		*location = location_of(piece_unreadable(UNKNOWN_CONVENTION));
}

/* LLVM's booleans have one bit, and an old one extends a constant by its sign. */
static void correct_boolean(const Type *type, Location *location)
{
	Piece *piece = &location->pieces[0];
	if (type->kind == TYPE_BOOLEAN && !piece->unreadable && !piece->in_memory &&
	    piece->chain.base == BASE_ZERO && !piece->chain.loads)
		piece->chain.offsets[0] &= 1;
}

static bool move_to_fields(const Shape *shape, Location *location)
{
	for (int i = 0; i < location->count; i++)
		if (shape->field_count != location->count || location->pieces[i].size != shape->fields[i].size)
			return false;
	for (int i = 0; i < location->count; i++)
		location->pieces[i].offset = shape->fields[i].offset;
	return true;
}

/* Go lists a piece for each field. Those for the padding between them may be missing, or of the wrong size.
 */
static void correct_padding(Type *type, Location *location)
{
	if (location->count < 2)
		return;
	Shape shape = convention_shape(type);
	Location unpadded = {0};
	for (const Piece *piece = location->pieces; piece < location->pieces + location->count; piece++)
		if (g_strcmp0(piece->unreadable, OPTIMISED_OUT) != 0)
			unpadded.pieces[unpadded.count++] = *piece;
	if (unpadded.count && move_to_fields(&shape, &unpadded))
		*location = unpadded;
	else
		move_to_fields(&shape, location);
}

void quirks_correct(const Whereabouts *where, const Habits *habits, Type *type, Location *location)
{
	G_STATIC_ASSERT(LOCATION_PIECES_MAX <= SHAPE_FIELDS_MAX);
	if (habits->compiler == COMPILER_LLVM) {
		add_missing_load(where, habits, type, location);
		correct_boolean(type, location);
	} else if (habits->compiler == COMPILER_GO) {
		correct_padding(type, location);
	}
}

void quirks_drop_unframed(const Whereabouts *where, const Habits *habits, Location *location)
{
	const ProcessorFacts *processor = processor_facts();
	if (habits->compiler != COMPILER_LLVM)
		return;
	Piece frame = dwarf_frame_address(where);
	if (!frame.unreadable && frame.chain.base_register == processor->stack_pointer &&
	    frame.chain.offsets[0] == processor->call_push && extent_has_frame(where))
		location_drop(location, register_bit(processor->stack_pointer), NO_FRAME);
}
