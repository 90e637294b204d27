// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The maps that the engine reads or fills. They are created with the lifecycle object, before any probe. */
#pragma once

#include "bpf/base.h"
#include "bpf/shared_journal.h"

#define RULE_CACHE_BITS 14

/* `check` is the key xor the other two words, so a torn or foreign entry is a miss and no lock is needed. */
struct cached_rule {
	__u64 check;
	__u64 frame;
	union rule rule;
};

HASH_MAP(tallies, struct tally_key, struct tally, TALLIES_MAX);
HASH_MAP(stack_tallies, struct tally_key, struct tally, TALLIES_MAX);
HASH_MAP(group_tallies, struct tally_key, struct tally, TALLIES_MAX);
HASH_MAP(groups, __u64, struct group, GROUPS_MAX);
HASH_MAP(group_strings, struct group_string_key, struct group_string, GROUPS_MAX);
/* By id: whether the engine has the frames. It deletes the ids that it is about to forget. */
HASH_MAP(sent_stacks, __u64, __u8, TALLIES_MAX);

HASH_MAP(costs, __u32, struct cost, 32768);

HASH_MAP(images, __u32, struct image, 8192);
HASH_MAP(chunks, struct chunk_key, struct chunk, 65536);
HASH_MAP(files, struct file_key, struct file_image, 8192);
HASH_MAP(mappings, struct mapping_key, struct mapping, 65536);
ARRAY_MAP(rule_cache, BPF_MAP_TYPE_ARRAY, 0, struct cached_rule, 1 << RULE_CACHE_BITS);

/* By program_of(). Those that have ended make room for new ones. */
LRU_MAP(interpreters, __u64, struct interpreter, 4096);
/* By the interpreter's image. */
HASH_MAP(python_layouts, __u32, struct python_layout, 256);

ARRAY_MAP(sites, BPF_MAP_TYPE_ARRAY, BPF_F_MMAPABLE, struct site_rows, 1);
HASH_MAP(plans, __u32, struct plan, SITES_MAX);
ARRAY_MAP(call_slots, BPF_MAP_TYPE_ARRAY, BPF_F_MMAPABLE, struct call_slot, CALL_SLOTS);
HASH_MAP(calls, struct call_key, struct call, CALLS_MAX);
HASH_MAP(call_strings, struct call_key, struct strings, CALLS_MAX / 4);
HASH_MAP(slowest, struct tally_key, struct slowest, SITES_MAX / 4);

/* By the kernel's own id of the thread that was woken. */
HASH_MAP(wakings, __u32, struct waking, JOURNAL_ENTRIES_MAX);
HASH_MAP(journals, struct journal_key, struct journal, JOURNALS_MAX);
HASH_MAP(journal_entries, struct journal_key, struct journal_entry, JOURNAL_ENTRIES_MAX);
HASH_MAP(journal_strings, struct journal_key, struct strings, JOURNAL_ENTRIES_MAX / 8);

/* Zeros for a new entry, which is then filled in place: Linux 6.1 takes no value from scratch space. */
ARRAY_MAP(blank, BPF_MAP_TYPE_ARRAY, BPF_F_RDONLY_PROG, struct strings, 1);

/* The engine puts a ring in here when events are first asked for. */
RING_HOLDER_MAP(event_ring);
