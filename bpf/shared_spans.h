// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What the kernel side and the engine both know about spans. */
#pragma once

#include <linux/types.h>

#define SPAN_KEYS 4

/* The values by which one end of a span finds the other. With none, it is the thread. */
struct pairing {
	__u8 keys;
	__u8 key[SPAN_KEYS];
	__u8 unused_bits[SPAN_KEYS]; /* at the top of a number, where the other end's is narrower */
};

/* Probes whose ids agree modulo this share an account. */
#define SPAN_ACCOUNTS 256
/* A span with strings takes this much room, since their table is that much smaller. */
#define SPAN_STRINGS_CHARGE 4
/* Without the stacks measure, only so many beginnings in each interval have their stack taken. */
#define SPAN_FREE_STACKS 10000

struct span_account {
	__s32 charged; /* the room that its open spans take in the hash maps */
	__u32 stacks_taken;
};

struct span_accounts {
	__s32 room; /* for one probe; all together get three times as much */
	__s32 charged;
	struct span_account of[SPAN_ACCOUNTS];
};
