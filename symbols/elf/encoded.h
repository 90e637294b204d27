/* Reads the numbers and pointers of .eh_frame and exception tables, whose forms are DW_EH_PE_ encodings. */
#pragma once

#include "symbols/elf/cursor.h"

/* In bytes; 0 if it varies or is not known. */
size_t encoded_size(Elf *elf, uint8_t encoding);

/* `place` is the address of the cursor's next byte. A zero stays zero, whatever it counts from. */
bool encoded_read(Elf *elf, Cursor *cursor, uint64_t place, uint8_t encoding, uint64_t *value);
