/* The inside of a Module, for the files in symbols/ that read its parts. Each part is read on first use. */
#pragma once

#include "symbols/module/debug_file.h"
#include "symbols/module/extents.h"
#include "symbols/module/symtab.h"

/* All that depends on which debug file was found. */
typedef struct Findings {
	DebugFile *debug;
	SymbolTable *symtab;
	GArray *extents;
	GArray *caches;
	struct Findings *earlier; /* from before a refresh */
} Findings;

struct Module {
	ModuleFacts facts;
	ElfFile file;
	void *image; /* the vDSO's bytes */
	char **debug_directories;
	char *root;
	Contents *held_debug_file; /* the last one found, for when it is no longer there; or NULL */
	char *held_debug_path;
	GArray *segments; /* GElf_Phdr, the loadable ones */
	Dwarf_CFI *cfi;
	bool cfi_tried;
	Findings *findings;
};

/* Frees the earlier ones too. */
void findings_free(Findings *findings);

DebugFile *module_debug_file(Module *module);
SymbolTable *module_symtab(Module *module);
/* The file that has the debug information, if any has: the separate one, or else the module's own. */
Elf *module_debug_elf(Module *module);
