/* Finds the files that hold a module's debug information, and refuses those of another build. */
#pragma once

#include "symbols/elf/file.h"
#include "symbols/module/module.h"

#include <elfutils/libdw.h>

typedef struct {
	ElfFile file;   /* closed if there is none, or if the module has its own debug information */
	char *path;     /* of that file */
	uint8_t *image; /* or its bytes, if it was packed inside the module */
	ElfFile shared; /* what dwz moved out to a file that several modules use */
	Dwarf *dwarf;
	Dwarf *shared_dwarf;
	bool dwarf_tried;
	bool is_stale;      /* BOLT rewrote the code, and not its debug information */
	bool was_requested; /* from a server, before this search */
	char *problem;      /* why some debug information is not used, as a clause; or NULL */
} DebugFile;

DebugFile *debug_file_find(Module *module);
void debug_file_free(DebugFile *debug);

/* Decompresses on first use. NULL if there is no usable debug information. */
Dwarf *debug_file_dwarf(DebugFile *debug, Module *module);

/* Records "PATH WHAT" as the problem, unless there is one already. */
void debug_file_note_problem(DebugFile *debug, const char *path, const char *what);
