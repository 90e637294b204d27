// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The kernel's helpers, and the kinds of map. */
#pragma once

#if __clang_major__ < 13
#error "the BPF programs need clang 13 or later: name one with CLANG="
#endif

/* BPF_CORE_READ() declares a variable of the member's type, const or not, and then reads into it. */
#if __has_warning("-Wdefault-const-init-var-unsafe")
#pragma clang diagnostic ignored "-Wdefault-const-init-var-unsafe"
#endif

#include <linux/bpf.h>
#include <linux/errno.h>
#include <stdbool.h>

#include <bpf/bpf_helpers.h>

#include <bpf/bpf_core_read.h>

char program_license[] SEC("license") = "Dual BSD/GPL";

#define KEYED_MAP(name, map_type, flags, key_type, value_type, limit)                                        \
	struct {                                                                                                 \
		__uint(type, map_type);                                                                              \
		__uint(map_flags, flags);                                                                            \
		__uint(max_entries, limit);                                                                          \
		__uint(key_size, sizeof(key_type));                                                                  \
		__uint(value_size, sizeof(value_type));                                                              \
	} name SEC(".maps")

/* Entries take memory only once they exist. */
#define HASH_MAP(name, ...) KEYED_MAP(name, BPF_MAP_TYPE_HASH, BPF_F_NO_PREALLOC, __VA_ARGS__)
/* The oldest entries make room for new ones. */
#define LRU_MAP(name, ...) KEYED_MAP(name, BPF_MAP_TYPE_LRU_HASH, 0, __VA_ARGS__)
#define ARRAY_MAP(name, map_type, flags, ...) KEYED_MAP(name, map_type, flags, __u32, __VA_ARGS__)

#define TASK_MAP(name, value_type)                                                                           \
	struct {                                                                                                 \
		__uint(type, BPF_MAP_TYPE_TASK_STORAGE);                                                             \
		__uint(map_flags, BPF_F_NO_PREALLOC);                                                                \
		__type(key, int);                                                                                    \
		__type(value, value_type);                                                                           \
	} name SEC(".maps")

#define RING_MAP(name, bytes)                                                                                \
	struct {                                                                                                 \
		__uint(type, BPF_MAP_TYPE_RINGBUF);                                                                  \
		__uint(max_entries, bytes);                                                                          \
	} name SEC(".maps")

/* Has room for one ring, which the engine puts in. */
#define RING_HOLDER_MAP(name)                                                                                \
	struct {                                                                                                 \
		__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);                                                            \
		__uint(max_entries, 1);                                                                              \
		__uint(key_size, sizeof(__u32));                                                                     \
		__array(                                                                                             \
			values, struct {                                                                                 \
				__uint(type, BPF_MAP_TYPE_RINGBUF);                                                          \
				__uint(max_entries, 1 << 16);                                                                \
			});                                                                                              \
	} name SEC(".maps")

/* How long the target has been held up by a hit that began then. */
static __always_inline __u64 hit_spent_ns(__u64 began_ns)
{
	return bpf_ktime_get_ns() - began_ns;
}

/* Here pending_trampoline() knows them all. */
#define may_be_unknown_trampoline(address) false
