/*
 * Decides which code makes up each function of the source, and what that function is called. The catalogue
 * and stack frames both ask here, and so agree. Only a function's namesakes are ever looked at.
 */
#pragma once

#include "symbols/dwarf/source.h"
#include "symbols/module/symtab.h"
#include "symbols/names.h"

/* The code under one symbol and its aliases. */
typedef struct NamedBody {
	const Symbol *symbol;
	const char *name; /* its function's */
	BodyKind kind;
	struct NamedBody *next_overload; /* the next body with the same name, parameters apart */
	struct Function *functions[2]; /* from symbols alone, and from all that is known; NULL until asked for */
} NamedBody;

typedef struct Function {
	const char *name;
	const char *spec; /* NULL if it is only a cold part, or a header's wrapper of a library's function */
	SourcePosition declared;
	GSList *bodies; /* const NamedBody, by address; NULL if it exists only inlined, or has no symbol */
} Function;

/* Everything returned is owned by the module. */

/* Every NamedBody, by address. */
GArray *functions_bodies(Module *module);
NamedBody *functions_body_at(Module *module, uint64_t address);
const Function *functions_of_body(Module *module, NamedBody *body, bool detailed);
/* The function that an inlined instance, or a definition without a symbol, in `unit` belongs to; or NULL. */
const Function *functions_of_die(Module *module, Dwarf_Die *unit, Dwarf_Die *die);

/* The NamedBodies of one name, by address. The caller frees the array. */
GPtrArray *functions_bodies_named(Module *module, const char *name);
/* The name that a symbol of this module is listed by. Clears `out` first. */
void functions_write_name(Module *module, const Symbol *symbol, GString *out, BodyKind *kind);
