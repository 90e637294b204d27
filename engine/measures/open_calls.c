#include "engine/measures/open_calls.h"

#include "engine/attach/probe_table.h"
#include "engine/measures/events.h"
#include "engine/programs/call_table.h"

/* A call without a hook is still being written. */
static bool may_still_return(void *data, G_GNUC_UNUSED const struct call_key *key, const void *call)
{
	const Tracer *tracer = data;
	union hook hook = ((const struct call *)call)->event.hook;
	const TracedProbe *probe = probe_table_get(tracer->probe_table, hook.probe);

	return !hook.bits || (!tracer->run.finished && probe && probe->watches_returns);
}

static void count_unfinished(void *data, const struct call_key *key, const void *taken)
{
	Tracer *tracer = data;
	const struct call *call = taken;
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

void open_calls_sweep(Tracer *tracer)
{
	if (probe_table_has_opened_calls(tracer->probe_table))
		call_table_sweep(tracer->programs,
		                 (CallSweep){1 << OPEN_PROBED_CALL, may_still_return, count_unfinished, tracer});
}

/* A process is reported as it exits, and is gone only once it has been reaped. */
static gboolean is_gone(void *pid, G_GNUC_UNUSED void *value, G_GNUC_UNUSED void *data)
{
	return !procfs_process_exists(GPOINTER_TO_UINT(pid));
}

void open_calls_refresh(Tracer *tracer)
{
	guint gone = g_hash_table_foreach_remove(tracer->exiting, is_gone, NULL);

	if (gone > 0 || tracer->run.finished || programs_settings(tracer->programs)->system_wide)
		open_calls_sweep(tracer);
}
