#include "engine/interpreters/python_lines.h"

#define NO_LINE_3_10 (-128)

/* What an entry of 3.11's table holds, besides the short forms that keep the line. */
enum {
	ENTRY_NEXT_LINES = 10, /* to 12, for 0 to 2 lines further */
	ENTRY_NO_COLUMNS = 13,
	ENTRY_LONG = 14,
	ENTRY_NO_LINE = 15,
};

/* Pairs of how far the bytes and then the line move on. The instruction counts bytes. */
static int64_t line_in_3_9(const InterpretedCode *code, int32_t instruction)
{
	int64_t line = code->first_line, reached = 0;

	for (size_t i = 0; i + 1 < code->lines_length; i += 2) {
		reached += code->lines[i];
		if (reached > instruction)
			break;
		line += (int8_t)code->lines[i + 1];
	}
	return line;
}

/* Pairs of a stretch's bytes and the step to its line. The instruction counts pairs of bytes. */
static int64_t line_in_3_10(const InterpretedCode *code, int32_t instruction)
{
	int64_t line = code->first_line, end = 0;

	for (size_t i = 0; i + 1 < code->lines_length; i += 2) {
		int8_t step = (int8_t)code->lines[i + 1];

		end += code->lines[i];
		line += step == NO_LINE_3_10 ? 0 : step;
		if (end > 2 * (int64_t)instruction)
			return step == NO_LINE_3_10 ? 0 : line;
	}
	return 0;
}

/* Six bits to a byte, lowest first, with the sign in the lowest bit of all. */
static int64_t signed_number_at(const InterpretedCode *code, size_t at)
{
	uint64_t number = 0;

	for (unsigned shift = 0; at < code->lines_length && shift < 36; shift += 6) {
		number |= (uint64_t)(code->lines[at] & 0x3f) << shift;
		if (!(code->lines[at++] & 0x40))
			break;
	}
	return number & 1 ? -(int64_t)(number >> 1) : (int64_t)(number >> 1);
}

/* Only an entry's first byte has its top bit set. It holds the entry's kind, and how many instructions. */
static int64_t line_in_3_11(const InterpretedCode *code, int32_t instruction)
{
	int64_t line = code->first_line, end = 0;

	for (size_t i = 0; i < code->lines_length; i++) {
		unsigned kind = code->lines[i] >> 3 & 0xf;

		if (!(code->lines[i] & 0x80))
			continue;
		if (kind == ENTRY_NO_COLUMNS || kind == ENTRY_LONG)
			line += signed_number_at(code, i + 1);
		else if (kind >= ENTRY_NEXT_LINES && kind < ENTRY_NO_COLUMNS)
			line += kind - ENTRY_NEXT_LINES;
		end += (code->lines[i] & 7) + 1;
		if (end > instruction)
			return kind == ENTRY_NO_LINE ? 0 : line;
	}
	return 0;
}

uint32_t python_line_at(unsigned minor, const InterpretedCode *code, int32_t instruction)
{
	int64_t line = instruction < 0 ? code->first_line
	               : minor <= 9    ? line_in_3_9(code, instruction)
	               : minor == 10   ? line_in_3_10(code, instruction)
	                               : line_in_3_11(code, instruction);

	return line > 0 && line <= UINT32_MAX ? (uint32_t)line : 0;
}
