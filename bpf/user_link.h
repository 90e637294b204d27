// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Decides whether a user probe's hit counts: once, and only for the process that its link is for. */
#pragma once

#define IN_USER_CONTEXT

#include "bpf/base.h"

/* Kept for each thread, in the including program's own task storage. */
struct link_memory {
	__u64 newest_cookie;
};

static __always_inline __u32 cookie_site(__u64 cookie)
{
	return cookie % SITES_MAX;
}

static __always_inline __u32 cookie_pid(__u64 cookie)
{
	return (cookie >> COOKIE_SITE_BITS) % (1 << COOKIE_PID_BITS);
}

static __always_inline bool cookie_is_for(__u64 cookie, __u32 pid)
{
	return !cookie_pid(cookie) || cookie_pid(cookie) == pid;
}

/* The current pid, or 0 if the hit is not for this link. Return probes run the links of every process. */
static __always_inline __u32 link_pid(const struct settings *current, __u64 cookie)
{
	__u32 pid = current_pid(current);

	if (!cookie_is_for(cookie, pid))
		return 0;
	/* Only the links that time probes are for probetop itself. */
	return cookie_pid(cookie) == current->self_pid || is_traced(current, pid, PROCESS_LINKED) ? pid : 0;
}

/*
 * While a link is being replaced, one trap runs both, the newer first. Not for return probes, which must
 * instead do nothing when run again.
 */
static __always_inline bool link_is_superseded(const struct settings *current, struct link_memory *memory,
                                               __u64 cookie)
{
	if (!current->relinking)
		return false;
	if (cookie_site(memory->newest_cookie) == cookie_site(cookie) && memory->newest_cookie > cookie)
		return true;
	memory->newest_cookie = cookie;
	return false;
}
