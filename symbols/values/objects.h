/* The variables that a module's symbol tables list. */
#pragma once

#include "symbols/module/module.h"

typedef struct {
	const char *name; /* raw, and owned by the module */
	uint64_t address; /* 0 for one that the module imports */
	uint64_t size;
} DataSymbol;

/* NULL if there is none, or several. */
const DataSymbol *objects_find(Module *module, const char *name);
/* The one that covers an address; NULL if none does. */
const DataSymbol *objects_at(Module *module, uint64_t address);
/* Where the module's last segment ends. */
uint64_t objects_end(Module *module);
