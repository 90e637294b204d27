/*
 * Whether anything in a process may meet a return address that a return probe has swapped, whatever the
 * probed function does: a signal handler, or a replacement for one of the C library's functions.
 */
#pragma once

#include "symbols/module/module.h"

/* The functions of the C library that are known to leave their callers' return addresses alone. */
extern const char *const LIBC_ALLOCATORS[];
extern const char *const LIBC_PLAIN_FUNCTIONS[];

/* For a process that has these Modules. */
bool return_addresses_may_be_swapped(const GPtrArray *modules);
