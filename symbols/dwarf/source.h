/* Positions in the source. Paths are normalised, safe to display, and kept once each by the module. */
#pragma once

#include "symbols/module/module.h"

#include <elfutils/libdw.h>

SourcePosition source_of_address(Module *module, uint64_t address);
SourcePosition source_of_row(Module *module, Dwarf_Die *unit, Dwarf_Line *row);
SourcePosition source_of_declaration(Module *module, Dwarf_Die *die);
/* Where an inlined instance is called from. */
SourcePosition source_of_call(Module *module, Dwarf_Die *instance);

/* The path of a unit's file by its number; NULL if it has none of that number. */
const char *source_file(Module *module, Dwarf_Die *unit, uint64_t number);
/* Whether what a user typed (`dict.c`, `src/dict.c`, `*.h`) means the file at a path. */
bool source_path_matches(const char *wanted, const char *path);

/* A numeric attribute of a DIE or of what it refines; 0 if there is none. */
uint64_t source_number(Dwarf_Die *die, unsigned attribute);
