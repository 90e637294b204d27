#include "symbols/elf/cursor.h"

#include <string.h>

Cursor cursor_at(Elf *elf, const Elf_Data *data, uint64_t offset)
{
	if (!data || !data->d_buf || offset > data->d_size)
		return (Cursor){.failed = true};
	const uint8_t *bytes = data->d_buf;

	return (Cursor){bytes + offset, bytes + data->d_size, elf_getident(elf, NULL)[EI_DATA] == ELFDATA2MSB,
	                false};
}

void cursor_skip(Cursor *cursor, uint64_t size)
{
	if (cursor->failed || size > (uint64_t)(cursor->end - cursor->next))
		cursor->failed = true;
	else
		cursor->next += size;
}

uint64_t cursor_number(Cursor *cursor, size_t size)
{
	const uint8_t *bytes = cursor->next;
	uint64_t number = 0;

	cursor_skip(cursor, size);
	for (size_t i = 0; i < size && !cursor->failed; i++)
		number = number << 8 | bytes[cursor->big_endian ? i : size - 1 - i];
	return number;
}

uint64_t cursor_leb128(Cursor *cursor)
{
	uint64_t number = 0;

	for (unsigned shift = 0; shift < 64; shift += 7) {
		uint64_t byte = cursor_number(cursor, 1);

		number |= (byte & 0x7f) << shift;
		if (byte < 0x80)
			return number;
	}
	cursor->failed = true;
	return 0;
}

const char *cursor_string(Cursor *cursor)
{
	const char *string = (const char *)cursor->next;

	if (!cursor->failed)
		cursor_skip(cursor, strnlen(string, (size_t)(cursor->end - cursor->next)) + 1);
	return cursor->failed ? "" : string;
}
