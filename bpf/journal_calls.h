// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * What the two ends of a call do to a journal: an explained one opens it, marks where it stood, and may send
 * what has come since; one beneath that becomes an entry.
 */
#pragma once

#include "bpf/interrupts.h"
#include "bpf/journal.h"
#include "bpf/values.h"

static __always_inline bool hit_is_in_interrupt(void)
{
#ifdef IN_USER_CONTEXT
	return false;
#else
	return is_in_interrupt(settings_get());
#endif
}

/* The journal that the explained call in `values` would have if it began here. */
static __always_inline struct journal_key journal_key_here(const struct values *values)
{
	if (values->call.event.hook.flags & HOOK_EXPLAINS_GOROUTINE)
		return (struct journal_key){values->registers[REGISTER_GOROUTINE], bpf_get_current_pid_tgid() >> 32,
		                            0};
	return (struct journal_key){.owner = journal_owner_now()};
}

/* A wait in the middle would leave the parts out of step, so the mark is then taken again. */
__noinline int journal_take_mark(const volatile struct journal *journal, struct journal_mark *mark)
{
	struct task_struct *task = bpf_get_current_task_btf();

	for (int try = 0; try < 2 && journal && mark; try++) {
		__u32 waits = journal->totals.entries[JOURNAL_WAIT];

		mark->key = journal->key;
		mark->totals = journal->totals;
		mark->totals.switches = count_switches(task);
		mark->totals.minor_faults = task->min_flt;
		mark->totals.major_faults = task->maj_flt;
		if (waits == journal->totals.entries[JOURNAL_WAIT])
			break;
	}
	return 0;
}

/* For an explained call that begins. One that has a mark already, having been put off, keeps that. */
__noinline int journal_open(struct values *values)
{
	struct settings *current = settings_get();

	if (!values || !current || values->task)
		return 0;

	struct journal_key key = journal_key_here(values);
	struct journal *journal = bpf_map_lookup_elem(&journals, &key) ?: add_blank(&journals, &key);

	if (!journal)
		return 0;
	if (key.pid && !current->has_goroutine_journals)
		current->has_goroutine_journals = true;
	if (journal->open <= 0) {
		journal->key.owner = key.owner;
		journal->key.pid = key.pid;
		journal->open = 0;
		journal->wait.left_ns = journal->syscall.entered_ns = 0;
	}
	__sync_fetch_and_add(&journal->open, 1);
	if (values->call.mark.key.owner)
		return 0;
	journal->began_ns = bpf_ktime_get_ns();
	journal->sums = 0;
	__builtin_memset(journal->kept, 0, sizeof(journal->kept));
	return journal_take_mark(journal, &values->call.mark);
}

/* For each call that journal_open() was given, however it ends. */
__noinline int journal_close(const struct call *call)
{
	if (!call || !call->mark.key.owner)
		return 0;

	struct journal_key key = {call->mark.key.owner, call->mark.key.pid, 0};
	struct journal *journal = journal_if_open(key);

	/* Another thread leaves the entries alone, since their own may be adding one. */
	if (journal && __sync_fetch_and_add(&journal->open, -1) == 1 &&
	    (key.pid || key.owner == journal_owner_now()))
		journal_release(journal, key.pid != 0);
	return 0;
}

/* For a call with HOOK_BENEATH that begins. False if there is no explained call above it. */
__noinline int journal_begin_call(__u32 counts)
{
	struct journal *journal = journal_now();

	if (journal && counts && !hit_is_in_interrupt())
		__sync_fetch_and_add(&journal->totals.calls_begun, 1);
	return journal != NULL;
}

/* For such a call that has returned. */
__noinline int journal_add_call(const struct values *values)
{
	struct journal *journal = journal_now();

	if (!values || !journal)
		return 0;

	const struct event_record *event = &values->call.event;
	bool has_strings = event->hook.flags & HOOK_HAS_STRINGS;
	bool is_failure = -(__u32)values->registers[REGISTER_RESULT] - 1 < ERRNO_MAX;
	struct journal_entry *entry = NULL;

	if (journal_admits(journal, JOURNAL_CALL, event->time_ns - event->duration_ns, event->time_ns,
	                   is_failure)) {
		struct journal_key key = journal_next_key(journal);

		journal->has_strings |= has_strings;
		if (!has_strings || copy_strings(add_blank(&journal_strings, &key), &values->strings))
			entry = journal_entry_at(key, JOURNAL_CALL);
		else
			bpf_map_delete_elem(&journal_entries, &key);
	}
	if (!entry)
		return 0;
	entry->call = *event;
	entry->call.kind = EVENT_IS_RETURN;
	entry->in_interrupt = hit_is_in_interrupt();
	return 0;
}

struct sending {
	struct explained_id id;
	struct journal_key first;
};

static __always_inline void send_entry_of_size(const struct sending *sending,
                                               const struct journal_entry *entry,
                                               const struct strings *strings, const __u64 entry_bytes,
                                               const __u64 string_bytes)
{
	struct entry_record *record = bpf_ringbuf_reserve(
		&records, __builtin_offsetof(struct entry_record, entry) + entry_bytes + string_bytes, 0);

	if (!record)
		return;
	record->type = RECORD_JOURNAL_ENTRY;
	record->id = sending->id;
	bpf_probe_read_kernel(&record->entry, entry_bytes, entry);
	if (string_bytes)
		bpf_probe_read_kernel(record + 1, string_bytes, strings);
	bpf_ringbuf_submit(record, 0);
}

/* The end of the ring is left to the calls themselves, and to their stacks. */
static long send_entry(__u32 index, struct sending *sending)
{
	struct journal_key key = {sending->first.owner, sending->first.pid,
	                          (sending->first.position + index) % JOURNAL_LENGTH};
	const struct journal_entry *entry = bpf_map_lookup_elem(&journal_entries, &key);

	if (records_fill_eighths() >= 7)
		return 1;
	if (!entry)
		return 0;
	if (entry->kind != JOURNAL_CALL) {
		send_entry_of_size(sending, entry, NULL,
		                   __builtin_offsetof(struct journal_entry, wait) + sizeof(entry->wait), 0);
	} else if (!(entry->call.hook.flags & HOOK_HAS_STRINGS)) {
		send_entry_of_size(sending, entry, NULL, sizeof(*entry), 0);
	} else {
		const struct strings *strings = bpf_map_lookup_elem(&journal_strings, &key);

		if (strings)
			send_entry_of_size(sending, entry, strings, sizeof(*entry), sizeof(*strings));
	}
	return 0;
}

/* For the explained call in `values`, which has returned and is to be kept. */
__noinline int journal_send(const struct values *values)
{
	if (!values)
		return 0;

	const struct call *call = &values->call;
	struct journal_key here = journal_key_here(values);
	struct sending sending = {{call->event.time_ns, call->event.tid, call->event.hook.probe}, call->mark.key};
	bool is_own = here.owner == sending.first.owner && here.pid == sending.first.pid;
	struct journal *journal = is_own ? journal_if_open(here) : NULL;

	if (journal)
		journal_catch_up(journal);

	struct explanation_record *record = bpf_ringbuf_reserve(&records, sizeof(*record), 0);

	if (!record)
		return 0;
	record->type = RECORD_EXPLANATION;
	record->fate = journal                          ? JOURNAL_IS_WHOLE
	               : sending.first.owner && !is_own ? JOURNAL_IS_ANOTHERS
	                                                : JOURNAL_IS_MISSING;
	record->in_interrupt = hit_is_in_interrupt();
	record->id = sending.id;
	record->begin = record->end = call->mark;
	if (journal)
		journal_take_mark(journal, &record->end);

	__u32 end = record->end.key.position, length = end - sending.first.position;

	bpf_ringbuf_submit(record, 0);
	length = length < JOURNAL_LENGTH ? length : JOURNAL_LENGTH;
	sending.first.position = end - length;
	bpf_loop(length, send_entry, &sending, 0);
	return 0;
}
