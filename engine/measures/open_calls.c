#include "engine/measures/open_calls.h"

#include "engine/programs/call_table.h"

struct OpenCalls {
	Programs *programs;
	const ProbeTable *probes;
	Events *events;
	Tallies *tallies;
	const RunState *run;
	GHashTable *exiting; /* the pids of processes whose calls have yet to be swept */
};

OpenCalls *open_calls_new(Programs *programs, const ProbeTable *probes, Events *events, Tallies *tallies,
                          const RunState *run)
{
	return g_memdup2(&(OpenCalls){programs, probes, events, tallies, run, g_hash_table_new(NULL, NULL)},
	                 sizeof(OpenCalls));
}

void open_calls_free(OpenCalls *calls)
{
	if (calls)
		g_hash_table_unref(calls->exiting);
	g_free(calls);
}

void open_calls_note_exit(OpenCalls *calls, uint32_t pid)
{
	if (probe_table_has_opened_calls(calls->probes))
		g_hash_table_add(calls->exiting, GUINT_TO_POINTER(pid));
}

/* A call without a hook is still being written. */
static bool may_still_return(void *data, const struct call_key *key, const void *call)
{
	const OpenCalls *calls = data;
	union hook hook =
		key->kind == OPEN_MARK ? (union hook){.probe = key->scope} : ((const struct call *)call)->event.hook;
	const TracedProbe *probe = probe_table_get(calls->probes, hook.probe);

	return !hook.bits || (!calls->run->finished && probe && probe->watches_returns);
}

void open_call_give_up(Programs *programs, Tallies *tallies, Events *events, const struct call_key *key,
                       const struct call *call, bool counts)
{
	union hook hook = call->event.hook;
	struct {
		struct event_record event;
		struct strings strings;
	} record = {.event = call->event};

	if (hook.flags & HOOK_HAS_STRINGS)
		map_take(programs_map(programs, "call_strings"), key, &record.strings);
	if (!counts)
		return;
	tallies_count(tallies, hook.probe, call->group, TALLY_UNFINISHED);
	record.event.kind = EVENT_IS_UNFINISHED;
	if (hook.flags & HOOK_EVENTS && !(hook.flags & HOOK_COUNTS_AT_RETURN))
		events_add(events, &record.event, sizeof(record));
}

static void count_unfinished(void *data, const struct call_key *key, const void *taken)
{
	OpenCalls *calls = data;
	const struct call *call = taken;
	const TracedProbe *probe = probe_table_get(calls->probes, call->event.hook.probe);
	/* It is the slice that has ended, and the call may well return. */
	bool is_cut_short = probe && probe->slicing.phase == SLICE_OFF;

	if (key->kind != OPEN_PROBED_CALL)
		return;
	open_call_give_up(calls->programs, calls->tallies, calls->events, key, call,
	                  probe && !is_cut_short && !(call->event.hook.flags & HOOK_PARTS));
	if (is_cut_short)
		tallies_count(calls->tallies, probe->id, call->group, TALLY_CUT_SHORT);
	if (is_cut_short && call->event.hook.flags & HOOK_EVENTS)
		__sync_fetch_and_add(&programs_settings(calls->programs)->lost[LOSS_EVENTS], 1);
}

void open_calls_sweep(OpenCalls *calls)
{
	if (probe_table_has_opened_calls(calls->probes))
		call_table_sweep(calls->programs, (CallSweep){.kinds = 1 << OPEN_PROBED_CALL | 1 << OPEN_MARK,
		                                              .may_end = may_still_return,
		                                              .on_taken = count_unfinished,
		                                              .data = calls});
}

/* A process is reported as it exits, and is gone only once it has been reaped. */
static gboolean is_gone(void *pid, G_GNUC_UNUSED void *value, G_GNUC_UNUSED void *data)
{
	return !procfs_process_exists(GPOINTER_TO_UINT(pid));
}

void open_calls_refresh(OpenCalls *calls)
{
	guint gone = g_hash_table_foreach_remove(calls->exiting, is_gone, NULL);

	if (gone > 0 || calls->run->finished || programs_settings(calls->programs)->system_wide)
		open_calls_sweep(calls);
}
