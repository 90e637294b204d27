/* The arm64 instructions that only copy bytes, as prologues use them to put arguments away. */
#include "symbols/processor/arm64.h"

#include <string.h>

static Storage general(uint32_t word, int first)
{
	return (Storage){.number = or_zero(word, first)};
}

static Storage vector(uint32_t word, int first)
{
	return (Storage){.number = (int8_t)(V0 + bits(word, first, 5))};
}

/* Loads and stores of one register or of a pair. processor_effects() has worked out their address. */
static int list_transfers(uint32_t word, const Effects *effects, int count, Move moves[MOVES_MAX])
{
	int size = effects->size / count;
	if (size > MOVE_BYTES_MAX || effects->reads_memory == effects->writes_memory)
		return 0;
	for (int i = 0; i < count; i++) {
		Storage held = bits(word, 26, 1) ? vector(word, i * 10) : general(word, i * 10);
		Storage memory = {true, effects->sum.base, (int32_t)effects->sum.offset + i * size};
		if (effects->sum.index != NO_REGISTER)
			memory.number = NO_REGISTER;
		moves[i] = effects->reads_memory ? (Move){memory, held, (uint8_t)size, false}
		                                 : (Move){held, memory, (uint8_t)size, false};
	}
	return count;
}

/* Masks and extensions of the lowest `width` bits. */
static bool find_narrowing(uint32_t word, Move *move)
{
	uint32_t width = bits(word, 10, 6) + 1;
	bool masks = is(word, 0x7f800000, 0x12000000), extends = is(word, 0x3f800000, 0x13000000);
	*move = (Move){general(word, 5), general(word, 0), (uint8_t)((width + 7) / 8), width == 1};
	return (masks || extends) && bits(word, 16, 6) == 0 && bits(word, 22, 1) == word >> 31 &&
	       (!masks || word >> 31 || width <= 32) && (width % 8 == 0 || (masks && width == 1));
}

static bool find_copy(uint32_t word, Move *move)
{
	uint8_t width = word >> 31 ? 8 : 4;
	if (is(word, 0x7fe0ffe0, 0x2a0003e0))
		*move = (Move){general(word, 16), general(word, 0), width, false};
	else if (is(word, 0x7fbffc00, 0x1e260000))
		*move = (Move){vector(word, 5), general(word, 0), width, false};
	else if (is(word, 0x7fbffc00, 0x1e270000))
		*move = (Move){general(word, 5), vector(word, 0), width, false};
	else if (is(word, 0xffbffc00, 0x1e204000))
		*move = (Move){vector(word, 5), vector(word, 0), bits(word, 22, 1) ? 8 : 4, false};
	else
		return find_narrowing(word, move);
	return true;
}

int processor_moves(const uint8_t *bytes, const Instruction *instruction, Move moves[MOVES_MAX])
{
	uint32_t word;
	Effects effects;
	memcpy(&word, bytes, sizeof word);
	processor_effects(bytes, instruction, &effects);
	bool accesses = is(word, 0x0a000000, 0x08000000);
	int count = accesses ? list_transfers(word, &effects, is(word, 0x3a000000, 0x28000000) ? 2 : 1, moves)
	                     : find_copy(word, &moves[0]);
	bool may_change_vector =
		accesses ? bits(word, 26, 1) : is(word, 0x0e000000, 0x0e000000) && effects.destination == NO_REGISTER;
	if (count || !may_change_vector)
		return count;
	moves[0] = (Move){{.number = NO_REGISTER}, vector(word, 0), MOVE_BYTES_MAX, false};
	return 1;
}
