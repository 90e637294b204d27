// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What the programs for system calls and the engine both know. */
#pragma once

#include "bpf/shared.h"

/* A system call's row is its number. Two more rows take the calls that have none of their own. */
enum {
	SYSCALL_NUMBERS = 1024,
	SYSCALL_ROW_UNKNOWN = SYSCALL_NUMBERS,
	SYSCALL_ROW_COMPAT,
	SYSCALL_ROWS,
};

enum syscall_traits {
	SYSCALL_IS_NAMED = 1 << 0,
	SYSCALL_NEVER_RETURNS = 1 << 1,
	SYSCALL_EXECUTES = 1 << 2,      /* when it succeeds, the memory that its arguments point to is gone */
	SYSCALL_NAMES_PROGRAM = 1 << 3, /* the new program finds the first argument on its stack */
};

struct syscall_row {
	__u32 traits;
	__u32 slots; /* no hook at or above this is in use */
	union hook hooks[SITE_HOOKS];
};
