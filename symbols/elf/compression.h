/* Decompresses a file's debug sections. libelf knows zlib, but zstd only in recent versions, and optionally.
 */
#pragma once

#include "symbols/elf/file.h"

/* The contents of a section, decompressed; NULL if it is NULL or corrupt. */
Elf_Data *compression_section_data(ElfFile *file, Elf_Scn *section);
/* Decompresses those that libdw might not be able to. False if one is corrupt. */
bool compression_undo(ElfFile *file);
