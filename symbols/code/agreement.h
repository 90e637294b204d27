/*
 * Compares a file's symbols with its call-frame records. Symbols that are shifted, or another build's, may
 * land on instructions by chance, and would then count the wrong function.
 */
#pragma once

#include "symbols/module/symtab.h"

/* False if the records contradict this symbol's extent, or those of most symbols. */
bool agreement_holds_for(Module *module, const Symbol *symbol);
