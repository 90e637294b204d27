#include "engine/measures/results.h"

#include "engine/arrays.h"
#include "engine/attach/probe_table.h"
#include "engine/measures/tallies.h"

static uint64_t sum_counts(const GArray *readings, enum tally_kind kind)
{
	uint64_t sum = 0;

	ARRAY_FOREACH (const Reading, reading, readings)
		sum += reading->key.kind == kind ? reading->tally.count : 0;
	return sum;
}

static void refresh_probe(Tracer *tracer, TracedProbe *probe)
{
	Probe *shown = &probe->shown;
	uint64_t hits = sum_counts(tallies_of(tracer->tallies, probe->id), TALLY_HITS);

	shown->recent_hits = hits - shown->hits;
	shown->hits = hits;
	if (shown->stacks || shown->measures & MEASURE_STACKS) {
		g_autoptr(GArray) former = shown->stacks;

		shown->stacks = tallies_stacks(tracer->tallies, probe->id, former);
	}
}

void results_refresh(Tracer *tracer)
{
	const GPtrArray *probes = probe_table_all(tracer->probe_table);

	for (guint id = 0; id < probes->len; id++)
		if (probes->pdata[id])
			refresh_probe(tracer, probes->pdata[id]);
}

void results_clear(Tracer *tracer)
{
	const GPtrArray *probes = probe_table_all(tracer->probe_table);

	for (guint id = 0; id < probes->len; id++)
		if (probes->pdata[id])
			probe_drop_results(&((TracedProbe *)probes->pdata[id])->shown);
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
