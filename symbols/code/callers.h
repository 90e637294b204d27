/* What a function's callers show about it. */
#pragma once

#include "symbols/module/module.h"

/* The uint64_t addresses of what look like direct calls and jumps to a function; not all are instructions. */
GArray *callers_list(Module *module, uint64_t entry);

/* Whether one of them is a call. */
bool callers_exist(Module *module, uint64_t entry);

/*
 * A compiler that sees every call may stop returning a result that none of them uses. This is true if one
 * does use it, or if there is no direct call, so that the function is reached through a pointer.
 */
bool callers_use_result(Module *module, uint64_t entry);
