#include "engine/measures/open_calls.h"

#include <errno.h>
#include <signal.h>

#include "engine/attach/probe_table.h"
#include "engine/measures/events.h"

static bool process_exists(uint32_t pid)
{
	return kill((pid_t)pid, 0) == 0 || errno != ESRCH;
}

static bool may_still_return(const Tracer *tracer, const struct call_key *key, const TracedProbe *probe)
{
	return !tracer->finished && probe && probe->watches_returns &&
	       (key->pid == 0 || process_exists(key->pid));
}

static void sweep_call(void *data, const void *key, const void *value)
{
	Tracer *tracer = data;
	const struct event_record *seen = &((const struct call *)value)->event;
	TracedProbe *probe = probe_table_get(tracer->probe_table, seen->hook.probe);
	struct {
		struct call call;
		struct strings strings;
	} taken = {0};

	if (may_still_return(tracer, key, probe))
		return;
	bpf_map_lookup_and_delete_elem(programs_map(tracer->programs, "call_strings"), key, &taken.strings);
	if (bpf_map_lookup_and_delete_elem(programs_map(tracer->programs, "calls"), key, &taken.call) != 0 ||
	    !probe)
		return;

	struct event_record *event = &taken.call.event;

	probe->swept_calls++;
	event->kind = EVENT_IS_UNFINISHED;
	if (event->hook.flags & HOOK_EVENTS && !(event->hook.flags & HOOK_COUNTS_AT_RETURN))
		events_add(tracer->events, event, sizeof(*event) + sizeof(taken.strings));
}

void open_calls_sweep(Tracer *tracer)
{
	if (tracer->has_opened_calls)
		map_scan(programs_map(tracer->programs, "calls"), sizeof(struct call_key), sizeof(struct call),
		         sweep_call, tracer);
}

/* A process is reported as it exits, and is gone only once it has been reaped. */
static gboolean is_gone(void *pid, G_GNUC_UNUSED void *value, G_GNUC_UNUSED void *data)
{
	return !process_exists(GPOINTER_TO_UINT(pid));
}

void open_calls_refresh(Tracer *tracer)
{
	guint gone = g_hash_table_foreach_remove(tracer->exiting, is_gone, NULL);

	if (gone > 0 || tracer->finished || programs_settings(tracer->programs)->system_wide)
		open_calls_sweep(tracer);
}

bool open_calls_exist(const Tracer *tracer)
{
	struct call_key key;

	return tracer->has_opened_calls &&
	       bpf_map_get_next_key(programs_map(tracer->programs, "calls"), NULL, &key) == 0;
}
