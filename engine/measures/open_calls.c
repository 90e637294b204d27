#include "engine/measures/open_calls.h"

#include <errno.h>
#include <signal.h>

#include "engine/attach/probe_table.h"
#include "engine/measures/events.h"

static bool process_exists(uint32_t pid)
{
	return kill((pid_t)pid, 0) == 0 || errno != ESRCH;
}

static bool may_still_return(const Tracer *tracer, const struct call_key *key, const struct call *call)
{
	const TracedProbe *probe = probe_table_get(tracer->probe_table, call->event.hook.probe);

	return !tracer->run.finished && probe && probe->watches_returns &&
	       (key->pid == 0 || process_exists(key->pid));
}

/* For a call that has been taken from the kernel side. */
static void count_unfinished(Tracer *tracer, const struct call_key *key, const struct call *call)
{
	TracedProbe *probe = probe_table_get(tracer->probe_table, call->event.hook.probe);
	struct {
		struct event_record event;
		struct strings strings;
	} record = {.event = call->event};

	bpf_map_lookup_and_delete_elem(programs_map(tracer->programs, "call_strings"), key, &record.strings);
	if (!probe)
		return;
	probe->swept_calls++;
	record.event.kind = EVENT_IS_UNFINISHED;
	if (call->event.hook.flags & HOOK_EVENTS && !(call->event.hook.flags & HOOK_COUNTS_AT_RETURN))
		events_add(tracer->events, &record.event, sizeof(record));
}

static void sweep_slot(Tracer *tracer, volatile struct call_slot *slot)
{
	uint64_t tag = __atomic_load_n(&slot->tag, __ATOMIC_ACQUIRE);

	if (!(tag & SLOT_IS_FULL))
		return;

	struct call_slot seen = *slot;

	if (!may_still_return(tracer, &seen.key, &seen.call) && __sync_bool_compare_and_swap(&slot->tag, tag, 0))
		count_unfinished(tracer, &seen.key, &seen.call);
}

static void sweep_spilled(void *tracer, const void *key, const void *seen)
{
	int fd = programs_map(((Tracer *)tracer)->programs, "calls");
	struct call taken;

	if (!may_still_return(tracer, key, seen) && bpf_map_lookup_and_delete_elem(fd, key, &taken) == 0)
		count_unfinished(tracer, key, &taken);
}

void open_calls_sweep(Tracer *tracer)
{
	bool has_spilled = false;

	for (int i = 0; i < CALL_SLOTS && probe_table_has_opened_calls(tracer->probe_table); i++) {
		volatile struct call_slot *slot = &programs_call_slots(tracer->programs)[i];

		has_spilled |= slot->has_spilled;
		sweep_slot(tracer, slot);
	}
	if (has_spilled)
		map_scan(programs_map(tracer->programs, "calls"), sizeof(struct call_key), sizeof(struct call),
		         sweep_spilled, tracer);
}

/* A process is reported as it exits, and is gone only once it has been reaped. */
static gboolean is_gone(void *pid, G_GNUC_UNUSED void *value, G_GNUC_UNUSED void *data)
{
	return !process_exists(GPOINTER_TO_UINT(pid));
}

void open_calls_refresh(Tracer *tracer)
{
	guint gone = g_hash_table_foreach_remove(tracer->exiting, is_gone, NULL);

	if (gone > 0 || tracer->run.finished || programs_settings(tracer->programs)->system_wide)
		open_calls_sweep(tracer);
}

bool open_calls_exist(const Tracer *tracer)
{
	struct call_key key;

	for (int i = 0; i < CALL_SLOTS; i++)
		if (programs_call_slots(tracer->programs)[i].tag)
			return true;
	return bpf_map_get_next_key(programs_map(tracer->programs, "calls"), NULL, &key) == 0;
}
