/*
 * The source files of a unit, from the header of its line table. libdw gives them only after decoding all
 * the rows and keeping them, which for libc is 16 MB that the catalogue has no use for.
 */
#pragma once

#include <elfutils/libdw.h>
#include <glib.h>

/* Raw text that lasts as long as the debug information. */
typedef struct {
	const char *directory; /* NULL for the one that the unit was compiled in */
	const char *name;      /* NULL in a slot that is not used */
} FileEntry;

/* FileEntries by their number. May be empty. */
GArray *file_table_read(Dwarf_Die *unit);
