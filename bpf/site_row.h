// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What a site's row says about one pass. */
#pragma once

#include "bpf/base.h"

/* Whether Go is about to grow the stack or switch goroutines, after which the function starts again. */
static __always_inline bool is_retried(const struct site *site, const struct machine_registers *registers)
{
	return site->retried_when && site->retried_when >> flags_row(registers) & 1;
}

static __always_inline bool has_hooks_from(const struct probe_site *row, int first)
{
	__u64 bits = 0;

	for (int i = first; i < SITE_HOOKS; i++)
		bits |= row->hooks[i].bits;
	return bits;
}
