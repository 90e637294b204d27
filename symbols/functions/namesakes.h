/* Sorts the bodies that share a name into functions, and finds a spec that tells each from the others. */
#pragma once

#include "symbols/functions/functions.h"

/* New Functions for these NamedBodies, which come by address and are pointed at theirs. */
GPtrArray *namesakes_group(Module *module, GPtrArray *bodies, bool detailed);
/* Gives each of those Functions its spec, kept in `text`. */
void namesakes_spell(Module *module, GPtrArray *functions, GPtrArray *bodies, GStringChunk *text);

/* NAME@FILE, with as much of the path, and the line, as it takes to differ from the rival Functions. */
char *namesakes_spell_by_file(Module *module, const Function *function, GPtrArray *rivals);
