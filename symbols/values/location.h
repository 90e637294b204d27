/* Where an object's bytes are: in one place, or spread over registers. */
#pragma once

#include "symbols/values/values.h"

#define LOCATION_PIECES_MAX 16
#define PIECE_WHOLE UINT32_MAX

#define OPTIMISED_OUT "optimised out"
#define NOT_YET_STORED "not stored yet at the entry"
#define IN_VECTOR_REGISTER "in a vector register, which BPF cannot read"

typedef struct {
	uint32_t offset; /* within the object */
	uint32_t size;
	const char *unreadable; /* why, as static text; or NULL */
	bool in_memory;         /* `chain` gives its address, not its value */
	Fetch chain;            /* only its base, loads, offsets, size, shift and bits count */
} Piece;

typedef struct {
	Piece pieces[LOCATION_PIECES_MAX];
	uint8_t count;
} Location;

Piece piece_unreadable(const char *why);
Piece piece_constant(uint64_t value);
Piece piece_in_register(int number);
Piece piece_at(FetchBase base, int base_register, int64_t offset);

/* Changes what the chain gives: adds to it, or replaces it by the `size` bytes that it points at. */
void piece_add(Piece *piece, int64_t offset);
void piece_load(Piece *piece, uint8_t size);

Location location_of(Piece whole);
/* Pieces past the limit are left out, and so read as optimised out. */
void location_append(Location *location, Piece piece, uint32_t offset, uint32_t size);

/* Makes the pieces unreadable that are in, or are reached through, one of these registers. */
void location_drop(Location *location, RegisterSet bases, const char *why);

/* Whether its first piece is unreadable for this reason. */
bool location_fails_as(const Location *location, const char *why);
/* The registers that its pieces are in or are reached through, but for the stack pointer. */
RegisterSet location_registers(const Location *location);

/* Up to 64 bits of the object, as a value whose chain is a whole Fetch but for its sign. */
Piece location_read(const Location *location, uint64_t bit_offset, uint8_t bits);
/* The address of one of its bytes, likewise. */
Piece location_address(const Location *location, uint64_t offset);
