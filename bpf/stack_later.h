// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* For stacks whose id is kept for later, instead of being counted at once. */
#pragma once

#include "bpf/stack.h"

HASH_MAP(sent_stacks, __u64, __u8, TALLIES_MAX);

/* After stack_finish(): makes sure that the engine knows the id. False if there was no room. */
__noinline int stack_send_once(struct unwinder *unwinder)
{
	if (!unwinder)
		return false;

	__u64 id = unwinder->stack.id;
	__u8 is_sent = false;

	if (id & STACK_ID_COPIED)
		return true;

	__u8 *known = bpf_map_lookup_elem(&sent_stacks, &id);

	if (!known) {
		bpf_map_update_elem(&sent_stacks, &id, &is_sent, BPF_NOEXIST);
		known = bpf_map_lookup_elem(&sent_stacks, &id);
	}
	if (known && !*known)
		*known = stack_send(unwinder);
	return known && *known;
}
