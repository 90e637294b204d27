/* The record that prologue.c makes of a path, and that origins.c traces locations through. */
#pragma once

#include "symbols/values/prologue.h"

/* Terms below this are the values of the registers of those numbers at the entry. */
#define TERM_FIRST_MADE AS_AT_ENTRY
#define TERM_UNKNOWN (-1)
/* The registers are treated as memory of their own, MOVE_BYTES_MAX bytes for each. */
#define TERM_REGISTERS (-2)

/* A 64-bit value or an address: a term, whose own value is not known, plus a constant. */
typedef struct {
	int32_t term;
	uint64_t offset;
} Word;

#define BYTE_IN_MEMORY (-1)

typedef struct {
	Word word;
	int8_t index; /* within the word; or BYTE_IN_MEMORY for what was at that address at the entry */
	bool is_bit;  /* all but its lowest bit are cleared */
} Byte;

typedef struct {
	guint step; /* of the instruction that makes it */
	bool by_call;
	Word address;
	uint32_t size;
	Byte bytes[MOVE_BYTES_MAX]; /* further ones are unknown */
} Write;

struct Prologue {
	GArray *addresses; /* uint64_t, of each step */
	GArray *writes;    /* Write, in order */
	GArray *terms;     /* Word: the address that each made term was loaded from, which may be unknown */
	guint body_step;
	bool completes_frame;
	RegisterSet reads;
	uint64_t slots_read; /* a bit for each word above the stack pointer at the entry */
	RegisterSet stores_through;
};

static inline Word word_plus(Word word, int64_t offset)
{
	return (Word){word.term, word.offset + (uint64_t)offset};
}

static inline bool word_equal(Word a, Word b)
{
	return a.term == b.term && a.offset == b.offset && a.term != TERM_UNKNOWN;
}

static inline Word register_address(int number)
{
	return (Word){TERM_REGISTERS, (uint64_t)number * MOVE_BYTES_MAX};
}

/* False if the write does not cover that address. */
bool write_find_byte(const Write *write, Word address, Byte *byte);
/* What is at an address at a step. False if that is still what was there at the entry. */
bool prologue_read_byte(const Prologue *prologue, guint step, Word address, Byte *byte);
/* The word that eight bytes make up, if they come from one. */
Word prologue_join(Prologue *prologue, const Byte bytes[8]);
Word prologue_read_register(Prologue *prologue, guint step, int number);
