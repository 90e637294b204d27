// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* For programs that read their context at offsets which are known only as they run. */
#pragma once

/* The verifier lets a pointer become a number only by way of a helper. */
static __always_inline __u64 address_of(const void *context)
{
	__u64 address;

	bpf_probe_read_kernel(&address, sizeof(address), &context);
	return address;
}
