// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Finds the journal of a thread or a goroutine, and adds entries to it. */
#pragma once

#include "bpf/calls.h"
#include "bpf/thread_state.h"

/* So many entries stay allocated between calls, which saves most calls from allocating any. */
#define JOURNAL_ENTRIES_SPARED 2

/* Every CPU's idle task has the id 0. */
static __always_inline __u64 journal_owner_now(void)
{
	return (__u32)bpf_get_current_pid_tgid() ?: 1ULL << 32 | bpf_get_smp_processor_id();
}

static __always_inline struct journal *journal_if_open(struct journal_key key)
{
	struct journal *journal = bpf_map_lookup_elem(&journals, &key);

	return journal && journal->open > 0 ? journal : NULL;
}

/* NULL unless the task, whose owner id is given, or else the goroutine that it runs is in an explained call.
 */
static __always_inline struct journal *journal_of(const struct settings *current, struct task_struct *task,
                                                  __u64 owner)
{
	struct journal *journal = journal_if_open((struct journal_key){.owner = owner});
	struct journal_key key = {};

	if (journal || !current || !current->has_goroutine_journals)
		return journal;
	bpf_probe_read_kernel(&key.owner, sizeof(key.owner),
	                      GOROUTINE_REGISTER_IN((const struct machine_registers *)bpf_task_pt_regs(task)));
	key.pid = task->tgid;
	return key.pid ? journal_if_open(key) : NULL;
}

static __always_inline struct journal *journal_now(void)
{
	return journal_of(settings_get(), bpf_get_current_task_btf(), journal_owner_now());
}

/* Counts an entry, and says whether it deserves room. */
static __always_inline bool journal_admits(struct journal *journal, enum journal_kind kind, __u64 began_ns,
                                           __u64 ended_ns, bool is_failure)
{
	__u32 free = kind == JOURNAL_CALL     ? JOURNAL_CALLS_FREE
	             : kind == JOURNAL_SAMPLE ? JOURNAL_SAMPLES_FREE
	                                      : JOURNAL_OTHERS_FREE;

	__sync_fetch_and_add(&journal->totals.entries[kind], 1);
	if (journal->kept[kind] >= free + is_failure * JOURNAL_FAILURES_FREE &&
	    (ended_ns - began_ns) * JOURNAL_LONG_PART < ended_ns - journal->began_ns)
		return false;
	journal->kept[kind]++;
	return true;
}

/* An interrupt may add an entry in the middle of this, so each takes its position in one step. */
static __always_inline struct journal_key journal_next_key(struct journal *journal)
{
	return (struct journal_key){journal->key.owner, journal->key.pid,
	                            __sync_fetch_and_add(&journal->key.position, 1) % JOURNAL_LENGTH};
}

/* For the caller to fill in. NULL if there is no room, which the engine sees from the totals. */
static __always_inline struct journal_entry *journal_entry_at(struct journal_key key, enum journal_kind kind)
{
	struct journal_entry *entry =
		bpf_map_lookup_elem(&journal_entries, &key) ?: add_blank(&journal_entries, &key);

	if (entry) {
		entry->kind = kind;
		entry->in_interrupt = entry->is_sum = false;
	}
	return entry;
}

static __always_inline __u32 sum_hash(__u32 kind, __u64 identity)
{
	return mix(kind + 1, identity) / JOURNAL_LENGTH * JOURNAL_LENGTH;
}

/* The position of the sum for an identity, which is begun if need be; -1 if there is no room. */
__noinline int journal_place_sum(struct journal *journal, __u32 kind, __u64 identity)
{
	if (!journal)
		return -1;

	__u32 hash = sum_hash(kind, identity);

	FOR_BELOW (i, journal->sums, JOURNAL_SUMS)
		if (journal->sum_places[i] - hash < JOURNAL_LENGTH)
			return journal->sum_places[i] - hash;

	__u64 next = opaque(journal->sums);

	if (next >= JOURNAL_SUMS)
		return -1;

	struct journal_key key = journal_next_key(journal);
	struct journal_entry *entry = journal_entry_at(key, kind);

	if (!entry)
		return -1;
	entry->is_sum = true;
	entry->sum = (struct journal_sum){.identity = identity, .first_ns = bpf_ktime_get_ns()};
	journal->sum_places[next] = hash + key.position;
	journal->sums = next + 1;
	return key.position;
}

/* Adds to a sum what journal_admits() has turned away. */
__noinline int journal_add_up(struct journal *journal, __u32 kind, __u64 identity, __u64 ns,
                              __u64 waiting_ns_or_errors)
{
	int position = journal_place_sum(journal, kind, identity);

	if (!journal || position < 0)
		return 0;

	struct journal_key key = {journal->key.owner, journal->key.pid, position};
	struct journal_entry *entry = bpf_map_lookup_elem(&journal_entries, &key);

	if (!entry || !entry->is_sum || entry->kind != kind || entry->sum.identity != identity)
		return 0;
	entry->sum.count++;
	entry->sum.sum_ns += ns;
	if (kind == JOURNAL_WAIT)
		entry->sum.waiting_ns += waiting_ns_or_errors;
	else
		entry->sum.errors += waiting_ns_or_errors;
	return 0;
}

/* A copied stack has an id of its own each time, so those are added up as one that is not known. */
static __always_inline __u64 stack_if_shared(__u64 id)
{
	return id & STACK_ID_COPIED ? 0 : id;
}

/* The waker of the wait that began with this departure; all zeros if that wake-up was not seen. */
static __always_inline struct waker waker_of(__u32 thread, const struct departure *departure)
{
	const struct waking *waking = bpf_map_lookup_elem(&wakings, &thread);
	__u32 sleeps = departure->sleeps;

	return waking && sleeps - waking->sleeps <= waking->was_on_cpu ? waking->waker : (struct waker){};
}

/*
 * Ends the wait that is under way, whose waker and rival have been filled in. A handler that calls this can
 * be preempted, and the scheduler program then ends the wait too, so its times are read only once.
 */
__noinline int journal_end_wait(struct journal *journal, __u64 regained_ns)
{
	if (!journal)
		return 0;

	struct journal_wait *wait = &journal->wait;
	__u64 left_ns = *(volatile __u64 *)&wait->left_ns, woken_ns = *(volatile __u64 *)&wait->woken_ns;

	if (!left_ns)
		return 0;
	if (woken_ns < left_ns || woken_ns > regained_ns)
		woken_ns = regained_ns;
	wait->woken_ns = woken_ns;
	wait->regained_ns = regained_ns;
	journal->totals.blocked_ns += woken_ns - left_ns;
	journal->totals.waiting_ns += regained_ns - woken_ns;
	if (journal_admits(journal, JOURNAL_WAIT, left_ns, regained_ns, false)) {
		struct journal_entry *entry = journal_entry_at(journal_next_key(journal), JOURNAL_WAIT);

		if (entry) {
			entry->wait = *wait;
			entry->wait.left_ns = left_ns;
		}
	} else {
		journal_add_up(journal, JOURNAL_WAIT, stack_if_shared(wait->stack), woken_ns - left_ns,
		               regained_ns - woken_ns);
	}
	wait->left_ns = 0;
	return 0;
}

/* Ends a wait of the current thread that is still open, because the kernel withheld the switch that ended it.
 */
__noinline int journal_catch_up(struct journal *journal)
{
	if (!journal || !journal->wait.left_ns)
		return 0;

	struct journal_wait *wait = &journal->wait;
	__u64 regained_ns = infer_regained_ns(&journal->departure);

	if (wait->woken_ns != wait->left_ns)
		wait->waker = waker_of(bpf_get_current_pid_tgid(), &journal->departure);
	if (!wait->woken_ns)
		wait->woken_ns = infer_woken_ns(&journal->departure, regained_ns);
	return journal_end_wait(journal, regained_ns);
}

static long release_entry(__u32 index, struct journal **held)
{
	const struct journal *journal = *held;
	struct journal_key key = {journal->key.owner, journal->key.pid, index};

	if (index >= JOURNAL_ENTRIES_SPARED || journal->open < 0)
		bpf_map_delete_elem(&journal_entries, &key);
	if (journal->has_strings)
		bpf_map_delete_elem(&journal_strings, &key);
	return 0;
}

/* Drops the entries of a journal that no call needs and, `for_good`, the journal itself. */
__noinline int journal_release(struct journal *journal, __u32 for_good)
{
	if (!journal)
		return 0;

	struct journal_key key = {journal->key.owner, journal->key.pid, 0};
	__u32 used = journal->key.position < JOURNAL_LENGTH ? journal->key.position : JOURNAL_LENGTH;

	if (for_good)
		journal->open = -1;
	if (for_good || used > JOURNAL_ENTRIES_SPARED || journal->has_strings)
		bpf_loop(used > JOURNAL_ENTRIES_SPARED ? used : JOURNAL_ENTRIES_SPARED, release_entry, &journal, 0);
	journal->key.position = 0;
	journal->has_strings = false;
	if (for_good)
		bpf_map_delete_elem(&journals, &key);
	return 0;
}
