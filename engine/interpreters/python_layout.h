/* Where a build of CPython keeps its threads, frames and code. */
#pragma once

#include "bpf/shared_interpreters.h"
#include "symbols/module/module.h"

/* The table for 3.`minor`, without its addresses; NULL from 3.13 on, where the file has one of its own. */
const struct python_layout *python_known_layout(unsigned minor);
/* For a file that defines `_PyRuntime`. It fails for any version or build that is not known for certain. */
bool python_read_layout(Module *module, struct python_layout *layout, unsigned *minor, GError **error);
