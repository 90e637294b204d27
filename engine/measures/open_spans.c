#include "engine/measures/open_spans.h"

#include "engine/measures/open_calls.h"
#include "engine/programs/call_table.h"
#include "engine/system/arrays.h"
#include "engine/system/loop.h"

struct OpenSpans {
	OpenSpansOptions options;
	GArray *open;      /* rows, from the last sweep; each holds a reference on its path */
	GArray *abandoned; /* likewise, of all that have been taken out */
	GHashTable *alive; /* during a sweep: whether each process that was asked about exists */
	uint64_t now_ns;
	bool has_had_spans;
	uint64_t from_ns; /* spans that began earlier are left out */
	GArray *aside;    /* what had been abandoned by then; NULL while that is 0 */
};

OpenSpans *open_spans_new(OpenSpansOptions options)
{
	programs_settings(options.programs)->spans.room = (int32_t)programs_table_limit(CALLS_MAX) / 4;
	return g_memdup2(&(OpenSpans){options, rows_new(), rows_new(), .alive = g_hash_table_new(NULL, NULL)},
	                 sizeof(OpenSpans));
}

static void hold_paths(const GArray *rows)
{
	ARRAY_FOREACH (const Row, row, rows)
		path_ref(row->key.path);
}

static void release_paths(const GArray *rows)
{
	ARRAY_FOREACH (const Row, row, rows)
		path_unref(row->key.path);
}

void open_spans_free(OpenSpans *spans)
{
	if (!spans)
		return;
	open_spans_set_aside(spans, 0);
	release_paths(spans->open);
	release_paths(spans->abandoned);
	g_array_unref(spans->open);
	g_array_unref(spans->abandoned);
	g_hash_table_unref(spans->alive);
	g_free(spans);
}

static bool process_exists(OpenSpans *spans, uint32_t pid)
{
	void *exists;

	if (!g_hash_table_lookup_extended(spans->alive, GUINT_TO_POINTER(pid), NULL, &exists)) {
		exists = GINT_TO_POINTER(procfs_process_exists(pid));
		g_hash_table_insert(spans->alive, GUINT_TO_POINTER(pid), exists);
	}
	return exists;
}

static void add_row(const OpenSpans *spans, const TracedProbe *probe, const struct event_record *begun,
                    GArray *rows)
{
	if (begun->time_ns < spans->from_ns)
		return;

	StackTable *stacks = spans->options.stacks;
	KnownStack *stack = begun->stack ? stack_table_find(stacks, begun->stack) : NULL;
	const char *reason = begun->stack || begun->hook.flags & HOOK_STACKS
	                         ? "the stack was dropped"
	                         : "not taken, since the span is busy: measure its stacks to have them all";
	const Path *path = stack ? stack_table_path(stacks, stack)
	                         : store_path(spans->options.store, &(Path){.incomplete = reason});

	rows_add(rows, (RowKey){open_spans_owner(&probe->shown), METRIC_STACK, .path = path},
	         (Cell){.count = 1, .max = (int64_t)(MAX(spans->now_ns, begun->time_ns) - begun->time_ns)});
}

static bool may_still_end(void *data, const struct call_key *key, const void *call)
{
	OpenSpans *spans = data;
	const struct event_record *begun = &((const struct call *)call)->event;
	const TracedProbe *probe = probe_table_get(spans->options.probes, begun->hook.probe);

	/* One without a hook is still being written. */
	if (!begun->hook.bits)
		return true;
	if (spans->options.run->finished || !probe || !probe->watches_returns ||
	    (key->pid && !process_exists(spans, key->pid)))
		return false;
	if (begun->hook.flags & HOOK_ON)
		add_row(spans, probe, begun, spans->open);
	return true;
}

static void abandon(void *data, const struct call_key *key, const void *taken)
{
	OpenSpans *spans = data;
	const OpenSpansOptions *options = &spans->options;
	const struct call *call = taken;
	const TracedProbe *probe = probe_table_get(options->probes, call->event.hook.probe);
	bool counts = probe && call->event.hook.flags & HOOK_ON;

	call_table_refund_span(options->programs, call);
	open_call_give_up(options->programs, options->tallies, options->events, key, call, counts);
	if (counts)
		add_row(spans, probe, &call->event, spans->abandoned);
}

static bool has_spans(const ProbeTable *table)
{
	const GPtrArray *probes = probe_table_all(table);

	for (guint id = 0; id < probes->len; id++)
		if (probes->pdata[id] && ((const TracedProbe *)probes->pdata[id])->shown.end)
			return true;
	return false;
}

void open_spans_sweep(OpenSpans *spans)
{
	spans->has_had_spans = spans->has_had_spans || has_spans(spans->options.probes);
	if (!spans->has_had_spans)
		return;

	g_autoptr(GArray) former_open = spans->open;
	g_autoptr(GArray) former_abandoned = g_array_copy(spans->abandoned);

	programs_drain(spans->options.programs);
	spans->open = rows_new();
	spans->now_ns = loop_now_ns();
	call_table_sweep(spans->options.programs, (CallSweep){.kinds = 1 << OPEN_SPAN,
	                                                      .may_end = may_still_end,
	                                                      .checks_processes = true,
	                                                      .on_taken = abandon,
	                                                      .data = spans});
	g_hash_table_remove_all(spans->alive);
	hold_paths(rows_sort(spans->open));
	hold_paths(rows_sort(spans->abandoned));
	release_paths(former_open);
	release_paths(former_abandoned);
}

void open_spans_read(OpenSpans *spans, Draft *draft)
{
	g_array_append_vals(draft->gauges, spans->open->data, spans->open->len);
	g_array_append_vals(draft->gauges, spans->abandoned->data, spans->abandoned->len);
	for (int i = 0; spans->has_had_spans && i < SPAN_ACCOUNTS; i++)
		programs_settings(spans->options.programs)->spans.of[i].stacks_taken = 0;
}

static void forget_rows(GArray *rows, const Probe *probe)
{
	for (guint i = array_length(rows); i-- > 0;) {
		const RowKey *key = &g_array_index(rows, Row, i).key;

		if (!probe || key->owner == open_spans_owner(probe)) {
			path_unref(key->path);
			g_array_remove_index(rows, i);
		}
	}
}

void open_spans_forget(OpenSpans *spans, const Probe *probe)
{
	forget_rows(spans->abandoned, probe);
	forget_rows(spans->aside, probe);
}

void open_spans_set_aside(OpenSpans *spans, uint64_t before_ns)
{
	spans->from_ns = before_ns;
	if (before_ns) {
		spans->aside = spans->abandoned;
		spans->abandoned = rows_new();
	} else if (spans->aside) {
		release_paths(spans->abandoned);
		g_array_unref(spans->abandoned);
		spans->abandoned = g_steal_pointer(&spans->aside);
	}
}
