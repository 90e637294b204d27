#include "symbols/elf/encoded.h"

#include <dwarf.h>
#include <gelf.h>
#include <stddef.h>

size_t encoded_size(Elf *elf, uint8_t encoding)
{
	switch (encoding & 0x07) {
	case DW_EH_PE_absptr:
		return gelf_getclass(elf) == ELFCLASS64 ? 8 : 4;
	case DW_EH_PE_udata2:
		return 2;
	case DW_EH_PE_udata4:
		return 4;
	case DW_EH_PE_udata8:
		return 8;
	default:
		return 0;
	}
}

bool encoded_read(Elf *elf, Cursor *cursor, uint64_t place, uint8_t encoding, uint64_t *value)
{
	size_t size = encoded_size(elf, encoding);
	bool varies = (encoding & 0x0f) == DW_EH_PE_uleb128;

	cursor->big_endian = elf_getident(elf, NULL)[EI_DATA] == ELFDATA2MSB;
	*value = varies ? cursor_leb128(cursor) : cursor_number(cursor, size);
	if ((size == 0 && !varies) || cursor->failed)
		return false;
	if ((encoding & DW_EH_PE_signed) && size > 0 && size < 8 && *value >> (8 * size - 1))
		*value |= UINT64_MAX << (8 * size);
	if ((encoding & 0x70) == DW_EH_PE_pcrel && *value)
		*value += place;
	return true;
}
