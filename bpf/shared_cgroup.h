// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The cgroup that is the target. */
#pragma once

#include <linux/types.h>

#define CGROUP_NAME_BYTES 256

/* A unit that restarts gets a new cgroup, which is known by having the same parent and name. */
struct target_cgroup {
	__u64 id;
	__u64 parent_id;
	char name[CGROUP_NAME_BYTES];
};
