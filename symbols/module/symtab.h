/*
 * The function symbols of a module, merged from every table that it and its debug file have.
 *
 * Of the names at one address, the usual one is an export, then a current version, then the one with fewer
 * leading underscores, then global before weak, and then the shorter.
 */
#pragma once

#include "symbols/module/module.h"

/* Its text is raw, and lives as long as the module. */
typedef struct {
	uint64_t address;
	uint64_t size;       /* 0 if unknown */
	const char *name;    /* without a version */
	const char *unit;    /* the source file that a local symbol is listed under; or NULL */
	const char *version; /* set only for a superseded version */
	uint8_t binding;
	bool exported;
	bool indirect;
} Symbol;

typedef struct {
	GArray *symbols;    /* Symbol, by address; at each address the name that users know comes first */
	bool complete;      /* it has more than the exports */
	GPtrArray *imports; /* the names that it leaves for the loader to find in other modules */
	GHashTable *by_name;
	GStringChunk *text;
} SymbolTable;

SymbolTable *symtab_read(Module *module);
void symtab_free(SymbolTable *table);

/* The first symbol of the function that covers an address; NULL if none does. */
const Symbol *symtab_at(const SymbolTable *table, uint64_t address);
/* Of several namesakes, the one that a linker would bind to. */
const Symbol *symtab_find(SymbolTable *table, const char *name);
/* How many symbols, from this one on, share its address. */
size_t symtab_count_aliases(const SymbolTable *table, const Symbol *first);
