// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Sites that stand in for returns, as symbols/sites/stand_ins.h describes them. */
#pragma once

#include <linux/types.h>

#define RESTORES_MAX 10

enum restore_source {
	RESTORE_FROM_REGISTER = 1,
	RESTORE_FROM_STACK,
	RESTORE_CONSTANT,
};

struct restore {
	__u8 number;
	__u8 source;
	__u8 size;
	__s32 where;
};

/* One instruction can stand in for several returns, each under a role of its own. */
#define STAND_IN_KEY(site, role) ((__u32)(role) << 16 | (site))

struct stand_in {
	__u32 leads_when;
	__s32 stack_offset;
	__u16 past_return; /* of one that follows a call */
	__u16 entry_site;  /* of a bypass: that of the function that it does not call */
	__u32 restores;
	struct restore restore[RESTORES_MAX];
};

/* What the kernel side has found out about a site, which rules out seeing returns in callers. */
enum site_finding {
	FOUND_STRANGER = 1 << 0, /* an entry was reached by something other than a direct call */
	FOUND_UNSEEN = 1 << 1,   /* and at a time when no exit had a probe */
	FOUND_TOO_BUSY = 1 << 2, /* a bypass costs more than its function's stand-ins save */
};

struct site_account {
	__u32 findings;
	__s32 credit; /* of an entry: what its calls have saved, less what its bypasses have cost */
};
