/* A Rust `async fn` only builds a future. Its body is another function, which runs each time that is polled.
 */
#pragma once

#include "symbols/functions/functions.h"

/*
 * For a function that returns a future, a sentence that says so and names its body; otherwise NULL.
 * `instances` is from instances_find(). The caller frees it.
 */
char *futures_caveat(Module *module, const char *name, Dwarf_Die *function, GHashTable *instances);
