#include "engine/measures/results.h"

#include <inttypes.h>

#include "engine/attach/probe_table.h"
#include "engine/measures/latency.h"
#include "engine/measures/tallies.h"
#include "engine/stacks/namer.h"
#include "engine/system/arrays.h"

static int compare_processes(const void *left, const void *right)
{
	const ProcessHits *a = left;
	const ProcessHits *b = right;

	return a->hits != b->hits ? (a->hits < b->hits) - (a->hits > b->hits) : strcmp(a->process, b->process);
}

/* NULL if no hit was counted under a process. */
static GArray *hits_by_process(Tracer *tracer, const GArray *readings)
{
	g_autoptr(GHashTable) indexes = g_hash_table_new(NULL, NULL);
	GArray *processes = NULL;

	ARRAY_FOREACH (const Reading, reading, readings) {
		if (reading->key.kind != TALLY_HITS || reading->key.item == 0)
			continue;

		void *pid = GSIZE_TO_POINTER(reading->key.item);
		void *index;

		if (!processes)
			processes = g_array_new(FALSE, FALSE, sizeof(ProcessHits));
		if (!g_hash_table_lookup_extended(indexes, pid, NULL, &index)) {
			g_autofree char *label = process_label(reading->tally.comm, reading->key.item);

			index = GUINT_TO_POINTER(processes->len);
			g_hash_table_insert(indexes, pid, index);
			g_array_append_vals(processes, &(ProcessHits){.process = store_text(tracer->store, label)}, 1);
		}
		g_array_index(processes, ProcessHits, GPOINTER_TO_UINT(index)).hits += reading->tally.count;
	}
	if (processes)
		g_array_sort(processes, compare_processes);
	return processes;
}

static void note_untested(Tracer *tracer, TracedProbe *probe, uint64_t untested)
{
	if (untested == 0 || probe->shown.state == PROBE_PAUSED || probe->shown.state == PROBE_FAILED)
		return;

	g_autoptr(GString) note = g_string_new(probe->coverage);

	arming_note(note, "%" PRIu64 " hits left out: the condition's value could not be read", untested);
	probe->shown.note = store_text(tracer->store, note->str);
}

static void refresh_probe(Tracer *tracer, TracedProbe *probe, uint64_t read_ns)
{
	Probe *shown = &probe->shown;
	const GArray *readings = tallies_of(tracer->tallies, probe->id);
	uint64_t hits = readings_count(readings, TALLY_HITS);

	traced_probe_clock(&tracer->run, probe, read_ns);
	shown->recent_hits = hits - shown->hits;
	shown->recent_ns = probe->unread_ns;
	shown->attached_ns += probe->unread_ns;
	probe->unread_ns = 0;
	shown->hits = hits;
	g_clear_pointer(&shown->by_process, g_array_unref);
	shown->by_process = hits_by_process(tracer, readings);
	if (tracer->run.finished && shown->state == PROBE_PENDING && probe->bindings->len == 0)
		shown->note = store_text(tracer->store, "never attached: its file was not seen to be loaded");
	note_untested(tracer, probe, readings_count(readings, TALLY_UNTESTED));
	if (shown->latency || shown->measures & MEASURE_LATENCY || readings_count(readings, TALLY_DURATION))
		latency_refresh(tracer, probe, readings);
	if (shown->stacks || shown->measures & MEASURE_STACKS) {
		g_autoptr(GArray) former = shown->stacks;

		shown->stacks = tallies_stacks(tracer->tallies, probe->id, former);
	}
}

void results_refresh(Tracer *tracer, uint64_t read_ns)
{
	const GPtrArray *probes = probe_table_all(tracer->probe_table);

	for (guint id = 0; id < probes->len; id++)
		if (probes->pdata[id])
			refresh_probe(tracer, probes->pdata[id], read_ns);
}

void results_clear(Tracer *tracer)
{
	const GPtrArray *probes = probe_table_all(tracer->probe_table);

	for (guint id = 0; id < probes->len; id++)
		if (probes->pdata[id])
			traced_probe_drop_results(probes->pdata[id]);
}

GArray *results_publish(const Tracer *tracer)
{
	const GPtrArray *probes = probe_table_all(tracer->probe_table);
	GArray *published = probe_array_new();

	for (guint id = 0; id < probes->len; id++) {
		const TracedProbe *traced = probes->pdata[id];

		if (!traced)
			continue;

		Probe probe = probe_share(&traced->shown);

		g_array_append_val(published, probe);
	}
	probes_sort(published);
	return published;
}
