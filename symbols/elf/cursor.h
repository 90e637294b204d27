/* Reads numbers and strings from bytes that may be cut short. After one read fails, all fail and give zero.
 */
#pragma once

#include <libelf.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
	const uint8_t *next;
	const uint8_t *end;
	bool big_endian;
	bool failed;
} Cursor;

/* Over bytes of this file, from an offset that need not lie within them. NULL data fails at once. */
Cursor cursor_at(Elf *elf, const Elf_Data *data, uint64_t offset);

void cursor_skip(Cursor *cursor, uint64_t size);
/* Unsigned, of up to eight bytes. */
uint64_t cursor_number(Cursor *cursor, size_t size);
uint64_t cursor_leb128(Cursor *cursor);
/* "" on failure. */
const char *cursor_string(Cursor *cursor);
