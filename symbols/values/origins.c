/* Traces a location back through the record of a prologue. */
#include "symbols/values/prologue_parts.h"

/* Of a larger object, the rest is found only if all of these lie in one stretch of memory. */
#define BYTES_TRACED_MAX 128

typedef struct {
	Prologue *prologue;
	guint step;
	bool is_home;
	Origin origin;
} Tracing;

static bool is_in_callers_frame(Word address)
{
	const ProcessorFacts *processor = processor_facts();
	return address.term == processor->stack_pointer && (int64_t)address.offset >= processor->call_push;
}

static bool is_register_at_entry(Word word)
{
	return word.term >= 0 && word.term < TERM_FIRST_MADE && word.offset == 0;
}

static Piece piece_of_address(const Prologue *prologue, Word address);

static Piece piece_of_word(const Prologue *prologue, Word word)
{
	Piece piece;
	if (word.term < 0) {
		piece = piece_unreadable(NOT_YET_STORED);
	} else if (word.term < processor_facts()->general_registers) {
		piece = piece_in_register(word.term);
	} else if (word.term < TERM_FIRST_MADE) {
		piece = piece_unreadable(IN_VECTOR_REGISTER);
	} else {
		piece = piece_of_address(prologue, g_array_index(prologue->terms, Word, word.term - TERM_FIRST_MADE));
		piece_load(&piece, sizeof(uint64_t));
	}
	piece_add(&piece, (int64_t)word.offset);
	return piece;
}

/* The function's own frame holds nothing yet at the entry. */
static Piece piece_of_address(const Prologue *prologue, Word address)
{
	if (address.term == processor_facts()->stack_pointer && !is_in_callers_frame(address))
		return piece_unreadable(NOT_YET_STORED);
	return piece_of_word(prologue, address);
}

/* Whether an address is reached through a pointer that the caller handed in. */
static bool is_callers_object(const Prologue *prologue, Word address)
{
	return address.term != processor_facts()->stack_pointer && !piece_of_word(prologue, address).unreadable;
}

static Byte trace_byte(Tracing *tracing, Word address)
{
	const GArray *writes = tracing->prologue->writes;
	Byte byte, later;
	if (prologue_read_byte(tracing->prologue, tracing->step, address, &byte) ||
	    (!tracing->is_home && (address.term == TERM_REGISTERS || is_in_callers_frame(address))) ||
	    is_callers_object(tracing->prologue, address))
		return byte;
	for (guint i = 0; i < writes->len; i++) {
		const Write *write = &g_array_index(writes, Write, i);
		if (write->by_call || !write_find_byte(write, address, &later))
			continue;
		/* A slot of the caller's holds an argument already, unless it is there to save a register in. */
		if (is_in_callers_frame(address) &&
		    (later.index == BYTE_IN_MEMORY || !is_register_at_entry(later.word)))
			break;
		tracing->origin.is_late = true;
		return later;
	}
	return byte;
}

static Word trace_word(Tracing *tracing, Word address)
{
	Byte bytes[8];
	for (int i = 0; i < 8; i++)
		bytes[i] = trace_byte(tracing, word_plus(address, i));
	return prologue_join(tracing->prologue, bytes);
}

/* What a chain gives after the first `loads` of its loads. */
static Word trace_chain(Tracing *tracing, const Fetch *chain, int loads)
{
	int number = chain->base_register;
	Word word = number >= AS_AT_ENTRY ? (Word){number - AS_AT_ENTRY, 0}
	                                  : prologue_read_register(tracing->prologue, tracing->step, number);
	word = word_plus(word, chain->offsets[0]);
	for (int i = 1; i <= loads; i++)
		word = word_plus(trace_word(tracing, word), chain->offsets[i]);
	return word;
}

static Piece piece_of_byte(const Prologue *prologue, Byte byte)
{
	bool in_memory = byte.index == BYTE_IN_MEMORY;
	Piece piece = in_memory ? piece_of_address(prologue, byte.word) : piece_of_word(prologue, byte.word);
	if (in_memory && byte.is_bit)
		piece_load(&piece, 1);
	if (piece.unreadable)
		return piece;
	piece.in_memory = in_memory && !byte.is_bit;
	piece.chain.shift = in_memory ? 0 : (uint8_t)(byte.index * 8);
	piece.chain.bits = byte.is_bit ? 1 : 64;
	return piece;
}

static bool continues(const Prologue *prologue, Byte first, Byte byte, uint32_t distance)
{
	const char *unreadable = piece_of_byte(prologue, first).unreadable;
	if (unreadable)
		return g_strcmp0(unreadable, piece_of_byte(prologue, byte).unreadable) == 0;
	if (first.is_bit || byte.is_bit)
		return false;
	if (first.index == BYTE_IN_MEMORY)
		return byte.index == BYTE_IN_MEMORY && word_equal(byte.word, word_plus(first.word, distance));
	return byte.index == first.index + (int)distance && word_equal(byte.word, first.word);
}

/* Adds a piece for each run of bytes that have come from one place. */
static void trace_bytes(Tracing *tracing, Word address, uint32_t offset, uint32_t size)
{
	uint32_t traced = MIN(size, BYTES_TRACED_MAX);
	for (uint32_t start = 0, end; start < traced; start = end) {
		Byte first = trace_byte(tracing, word_plus(address, start));
		for (end = start + 1; end < traced; end++)
			if (!continues(tracing->prologue, first, trace_byte(tracing, word_plus(address, end)),
			               end - start))
				break;
		location_append(&tracing->origin.location, piece_of_byte(tracing->prologue, first), offset + start,
		                start == 0 && end == traced ? size : end - start);
	}
}

/* The `bits` lowest bits, after a shift, of the word at an address. */
static Piece trace_bits(Tracing *tracing, Word address, uint8_t shift, uint8_t bits)
{
	Tracing part = {tracing->prologue, tracing->step, tracing->is_home, {.is_late = false}};
	trace_bytes(&part, word_plus(address, shift / 8), 0, (shift % 8 + bits + 7U) / 8);
	tracing->origin.is_late |= part.origin.is_late;
	return location_read(&part.origin.location, shift % 8, bits);
}

/* A value of `size` bytes that is worked out from a register or memory: the same steps, from their origin. */
static Piece trace_computed(Tracing *tracing, const Fetch *chain, uint32_t size)
{
	int64_t addend = chain->offsets[chain->loads];
	int width = chain->loads ? chain->size * 8 : 64;
	uint8_t bits = (uint8_t)MIN(MIN(chain->bits, width - chain->shift), (int)MIN(size, 8) * 8);
	if (chain->shift >= width)
		return piece_unreadable(NOT_YET_STORED);
	if (!addend && chain->loads)
		return trace_bits(tracing, trace_chain(tracing, chain, chain->loads - 1), chain->shift, bits);
	if (!addend && chain->base_register < AS_AT_ENTRY)
		return trace_bits(tracing, register_address(chain->base_register), chain->shift, bits);

	Piece piece =
		chain->loads
			? trace_bits(tracing, trace_chain(tracing, chain, chain->loads - 1), 0, (uint8_t)width)
			: piece_of_word(tracing->prologue, word_plus(trace_chain(tracing, chain, 0), -(uint64_t)addend));
	if (piece.chain.shift || (!piece.unreadable && piece.chain.bits < width))
		return piece_unreadable(NOT_YET_STORED);
	piece_add(&piece, addend);
	piece.chain.shift = chain->shift;
	piece.chain.bits = bits;
	return piece;
}

static void trace_piece(Tracing *tracing, Piece piece, uint32_t size)
{
	const Fetch *chain = &piece.chain;
	Location *location = &tracing->origin.location;
	bool is_register = !piece.in_memory && !chain->loads && !chain->offsets[0] && chain->bits == 64 &&
	                   chain->base_register < AS_AT_ENTRY;
	if (piece.unreadable || chain->base != BASE_REGISTER) {
		location_append(location, piece, piece.offset, piece.size);
	} else if (is_register) {
		trace_bytes(tracing, register_address(chain->base_register), piece.offset, MIN(size, 8));
	} else if (!piece.in_memory) {
		location_append(location, trace_computed(tracing, chain, size), piece.offset, piece.size);
	} else {
		Word address = trace_chain(tracing, chain, chain->loads);
		Piece object = piece_of_word(tracing->prologue, address);
		object.in_memory = true;
		if (is_callers_object(tracing->prologue, address))
			location_append(location, object, piece.offset, piece.size);
		else
			trace_bytes(tracing, address, piece.offset, size);
	}
}

Origin prologue_trace(Prologue *prologue, guint step, const Location *location, uint64_t size, bool is_home)
{
	Tracing tracing = {prologue, step, is_home, {.is_late = step > prologue->body_step}};
	for (int i = 0; i < location->count; i++) {
		const Piece *piece = &location->pieces[i];
		trace_piece(&tracing, *piece,
		            piece->size == PIECE_WHOLE ? (uint32_t)CLAMP(size, 1, INT32_MAX) : piece->size);
	}
	if (tracing.origin.location.count == 0)
		tracing.origin.location = location_of(piece_unreadable(OPTIMISED_OUT));
	return tracing.origin;
}

void prologue_anchor(Prologue *prologue, guint step, Location *location)
{
	int stack_pointer = processor_facts()->stack_pointer;
	Word top = prologue_read_register(prologue, MAX(step, prologue->body_step), stack_pointer);
	if (!prologue->completes_frame && word_equal(top, (Word){stack_pointer, 0}))
		location_drop(location, register_bit(stack_pointer), NOT_YET_STORED);
	if (step >= prologue->body_step)
		return;
	if (!prologue->completes_frame || top.term != stack_pointer)
		location_drop(location, register_bit(stack_pointer), NOT_YET_STORED);
	for (Piece *piece = location->pieces; piece < location->pieces + location->count; piece++) {
		if (!piece->unreadable && piece->chain.base == BASE_REGISTER &&
		    piece->chain.base_register == stack_pointer) {
			piece->chain.base_register += AS_AT_ENTRY;
			piece->chain.offsets[0] = (int64_t)word_plus(top, piece->chain.offsets[0]).offset;
		}
	}
}
