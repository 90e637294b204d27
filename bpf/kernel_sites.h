// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What the programs for kernel points and the engine both know. */
#pragma once

#include "bpf/shared.h"

#define KERNEL_SITES_MAX (1 << 17)
#define TRAMPOLINE_ARGUMENTS 6
#define TASK_FIELDS 2
/* Each hook on a point has a lane, which is a row. A tracepoint has one link, whose row those follow. */
#define KERNEL_LANES 8

/* A link's cookie: the site, and above it the link's generation. */
#define KERNEL_COOKIE_GENERATION_SHIFT 32

/* A function or a tracepoint. */
struct kernel_site {
	union hook hook;  /* all zero while it is muted */
	__u64 address;    /* of a function */
	__u32 generation; /* links that are on their way in or out have another, and do nothing */

	/* A tracepoint's fields that hold the id of a thread that it is about; 0 where there are fewer. */
	__u16 task_fields[TASK_FIELDS];
	bool switches_tasks;
	bool has_fired_elsewhere;
	__u16 thread_key; /* such a field, if the hook's span pairs by it; or 0 */
	__u8 lanes;       /* in a tracepoint's first row: how many have been used */

	/* Where a trampoline's arguments and result were, by DWARF number. */
	__u8 argument_registers[TRAMPOLINE_ARGUMENTS];
	__u8 result_register;
};
