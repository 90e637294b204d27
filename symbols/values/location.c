#include "symbols/values/location.h"

Piece piece_unreadable(const char *why)
{
	return (Piece){.unreadable = why};
}

Piece piece_constant(uint64_t value)
{
	return (Piece){.chain = {.base = BASE_ZERO, .offsets = {(int64_t)value}, .bits = 64}};
}

Piece piece_in_register(int number)
{
	return (Piece){.chain = {.base = BASE_REGISTER, .base_register = (uint8_t)number, .bits = 64}};
}

Piece piece_at(FetchBase base, int base_register, int64_t offset)
{
	Fetch chain = {.base = base, .offsets = {offset}, .bits = 64};
	if (base == BASE_REGISTER)
		chain.base_register = (uint8_t)base_register;
	return (Piece){.in_memory = true, .chain = chain};
}

void piece_add(Piece *piece, int64_t offset)
{
	int64_t *last = &piece->chain.offsets[piece->chain.loads];
	*last = (int64_t)((uint64_t)*last + (uint64_t)offset);
}

void piece_load(Piece *piece, uint8_t size)
{
	Fetch *chain = &piece->chain;
	if (piece->unreadable)
		return;
	if (chain->base == BASE_BUILTIN || chain->step) {
		*piece = piece_unreadable("behind a built-in value, which is no pointer");
	} else if (chain->loads == VALUE_LOADS_MAX) {
		*piece = piece_unreadable("behind more than " G_STRINGIFY(VALUE_LOADS_MAX) " pointers");
	} else if (chain->shift || chain->bits != 64 || (chain->loads && chain->size != sizeof(uint64_t))) {
		*piece = piece_unreadable("behind a pointer of less than 64 bits");
	} else {
		chain->loads++;
		chain->size = size;
	}
}

Location location_of(Piece whole)
{
	Location location = {0};
	location_append(&location, whole, 0, PIECE_WHOLE);
	return location;
}

void location_append(Location *location, Piece piece, uint32_t offset, uint32_t size)
{
	piece.offset = offset;
	piece.size = size;
	if (location->count < LOCATION_PIECES_MAX)
		location->pieces[location->count++] = piece;
}

void location_drop(Location *location, RegisterSet bases, const char *why)
{
	for (Piece *piece = location->pieces; piece < location->pieces + location->count; piece++)
		if (!piece->unreadable && piece->chain.base == BASE_REGISTER &&
		    bases & register_bit(piece->chain.base_register))
			piece->unreadable = why;
}

bool location_fails_as(const Location *location, const char *why)
{
	return location->count && g_strcmp0(location->pieces[0].unreadable, why) == 0;
}

RegisterSet location_registers(const Location *location)
{
	RegisterSet registers = 0;
	for (const Piece *piece = location->pieces; piece < location->pieces + location->count; piece++)
		if (!piece->unreadable && piece->chain.base == BASE_REGISTER)
			registers |= register_bit(piece->chain.base_register);
	return registers & ~register_bit(processor_facts()->stack_pointer);
}

static Piece piece_holding(const Location *location, uint64_t offset, uint64_t size)
{
	for (int i = 0; i < location->count; i++) {
		const Piece *piece = &location->pieces[i];
		if (piece->size == PIECE_WHOLE)
			return *piece;
		if (offset >= piece->offset && offset - piece->offset < piece->size)
			return offset - piece->offset + size <= piece->size ? *piece
			                                                    : piece_unreadable("split between places");
	}
	return piece_unreadable(OPTIMISED_OUT);
}

Piece location_read(const Location *location, uint64_t bit_offset, uint8_t bits)
{
	uint64_t size = (bit_offset % 8 + bits + 7) / 8;
	Piece piece = piece_holding(location, bit_offset / 8, size);
	uint64_t shift = bit_offset - (uint64_t)piece.offset * 8;
	if (piece.in_memory && size <= sizeof(uint64_t)) {
		piece_add(&piece, (int64_t)(bit_offset / 8 - piece.offset));
		piece_load(&piece, (uint8_t)size);
		shift %= 8;
	}
	if (piece.unreadable)
		return piece;
	if (shift > 64 || piece.chain.shift + shift + bits > 64)
		return piece_unreadable("split between places");
	/* Bits that a mask has cleared are zero. */
	if (shift >= piece.chain.bits)
		return piece_constant(0);
	piece.in_memory = false;
	piece.chain.shift += shift;
	piece.chain.bits = MIN(bits, piece.chain.bits - shift);
	return piece;
}

Piece location_address(const Location *location, uint64_t offset)
{
	Piece piece = piece_holding(location, offset, 1);
	if (piece.unreadable)
		return piece;
	if (!piece.in_memory)
		return piece_unreadable("in a register, so it has no address");
	piece_add(&piece, (int64_t)(offset - piece.offset));
	piece.in_memory = false;
	return piece;
}
