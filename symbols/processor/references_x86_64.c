#include "symbols/processor/references.h"

#include <string.h>

#define OPCODE_LEA 0x8d
#define MODRM_WITHOUT_REGISTER 0xc7
#define MODRM_RELATIVE 0x05

bool processor_scan_references(const uint8_t *bytes, size_t length, uint64_t address, bool is_fixed,
                               JumpFound *found, void *context)
{
	int32_t number;

	for (size_t i = 1; i + sizeof number <= length; i++) {
		memcpy(&number, bytes + i, sizeof number);
		if (i >= 2 && bytes[i - 2] == OPCODE_LEA && (bytes[i - 1] & MODRM_WITHOUT_REGISTER) == MODRM_RELATIVE)
			found(context, address + i, address + i + sizeof number + (uint64_t)number);
		else if (is_fixed && (uint64_t)number - address < length)
			found(context, address + i, (uint64_t)number);
	}
	return true;
}
