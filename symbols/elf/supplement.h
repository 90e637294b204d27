/*
 * dwz moves what several files' debug information has in common to a supplementary file. Each names it in
 * .gnu_debugaltlink or, in the form that DWARF 5 made standard, in .debug_sup.
 */
#pragma once

#include "symbols/elf/file.h"

/* It points into the file that it was read from. */
typedef struct {
	const char *name;
	const uint8_t *id; /* the supplement's build id, or the checksum in its own .debug_sup */
	size_t id_length;  /* 0 if the section is corrupt */
} Supplement;

/* False if the file needs none. */
bool supplement_wanted_by(Elf *elf, Supplement *wanted);
/* Whether the file is a standard supplement with this checksum. */
bool supplement_has_id(Elf *elf, const uint8_t *id, size_t length);

/* Makes a file's references into its supplement readable by libdw. Call it first. False if the file is
 * corrupt. */
bool supplement_adapt_references(ElfFile *file);
