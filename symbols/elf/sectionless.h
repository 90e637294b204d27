/* A file runs without section headers, and tools such as sstrip remove them. Its dynamic segment says as
 * much. */
#pragma once

#include "symbols/elf/file.h"

/*
 * Gives a native file that has no sections those of its dynamic symbols, their versions and its relocations.
 * This replaces `file->elf`. Any other file is left as it is.
 */
void sectionless_restore(ElfFile *file);
