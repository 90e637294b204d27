#include "engine/measures/probe_results.h"

#include <inttypes.h>

#include "engine/measures/estimates.h"
#include "engine/results/figures.h"
#include "engine/system/arrays.h"

#define EACH_PROBE(probe, table)                                                                             \
	for (guint id = 0; id < probe_table_all(table)->len; id++)                                               \
		for (TracedProbe *probe = probe_table_get(table, id); probe; probe = NULL)

void probe_results_read(const ProbeTable *probes, const Tallies *tallies, const RunState *run, Draft *draft)
{
	EACH_PROBE (probe, probes) {
		const GArray *levels = probe->shown.inside;
		Owner owner = probe_owner(&probe->shown);

		traced_probe_clock(run, probe, draft->time.to_ns);
		rows_add_count(draft->flows, (RowKey){.owner = owner, .metric = METRIC_ATTACHED_NS},
		               probe->unread_ns);
		probe->unread_ns = 0;

		guint first = draft->flows->len;

		tallies_add_rows(tallies, probe->id, owner, &probe->shown, draft->flows);
		estimates_add_rows(probe, draft->flows, first, run->finished);
		figures_of_levels(levels, draft->gauges, draft->flows);
		ARRAY_FOREACH (const Level, level, levels)
			tallies_add_rows(tallies, OWNER_INSIDE + level->id, level_owner(levels, level), NULL,
			                 draft->flows);
	}
}

static int64_t count_of(const TracedProbe *probe, const Totals *totals, Metric metric)
{
	return interval_sum(totals->sum, probe_owner(&probe->shown), metric).count;
}

static void note_strays(const TracedProbe *probe, const Totals *totals, GString *note)
{
	static const struct {
		Metric metric;
		const char *text;
	} strays[] = {
		{METRIC_CROWDED_OUT, "spans were not followed, since too many are open: does their end ever come?"},
		{METRIC_UNKEYED, "spans were not followed, since their key could not be read"},
		{METRIC_BEGUN_AGAIN, "spans began again before they had ended"},
		{METRIC_UNMATCHED, "ends found no span open"},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(strays); i++)
		if (count_of(probe, totals, strays[i].metric))
			arming_note(note, "%" PRId64 " %s", count_of(probe, totals, strays[i].metric), strays[i].text);
	if (count_of(probe, totals, METRIC_ELSEWHERE) && !count_of(probe, totals, METRIC_HITS) &&
	    !probe->shown.condition)
		arming_note(note,
		            "it has fired only outside the target, in other tasks or in interrupts: trace without a "
		            "target, or make it the end of a span");
}

static const char *note_of(const TracedProbe *probe, const Totals *totals, const RunState *run, Store *store)
{
	int64_t untested = interval_sum(totals->sum, probe_owner(&probe->shown), METRIC_UNTESTED).count;
	int64_t unsummed = interval_sum(totals->sum, probe_owner(&probe->shown), METRIC_UNSUMMED).count;
	int64_t sum = interval_sum(totals->sum, probe_owner(&probe->shown), METRIC_VALUE).sum;

	if (run->finished && probe->shown.state == PROBE_PENDING && probe->bindings->len == 0)
		return store_text(store, "never attached: its file was not seen to be loaded");
	if (probe->shown.state == PROBE_PAUSED || probe->shown.state == PROBE_FAILED)
		return probe->shown.note;

	g_autoptr(GString) note = g_string_new(probe->coverage);
	size_t known = note->len;

	if (untested)
		arming_note(note, "%" PRId64 " hits left out: the condition's value could not be read or calculated",
		            untested);
	if (unsummed)
		arming_note(note,
		            "%" PRId64 " hits are not in the histogram: the value could not be read, or was 2^63 or "
		            "more (add :int if it has a sign)",
		            unsummed);
	if (ABS(sum) == INT64_MAX)
		arming_note(note, "the sum of the values is too large for 64 bits");
	if (probe->slicing.doubt > 0 && count_of(probe, totals, METRIC_OFF_NS))
		arming_note(note, "its estimates may be low: its slices slow the program by an unknown amount");
	note_strays(probe, totals, note);
	return note->len > known ? store_text(store, note->str) : probe->shown.note;
}

/* It has a place for each measure that is on, or that has results from when it was. */
static Probe set_up_of(const TracedProbe *traced, const Totals *totals, const RunState *run, Store *store)
{
	Probe probe = probe_share(&traced->shown);
	Owner owner = probe_owner(&probe);
	Cell durations = interval_sum(totals->sum, owner, METRIC_DURATION);

	probe.note = note_of(traced, totals, run, store);
	probe.open = probe.end ? stacks_new() : NULL;
	probe.groups = probe.by ? groups_new() : NULL;
	probe.explained = slow_calls_of(totals->sum->slowest, explained_owner(&probe));
	if (!probe.explained && probe.measures & MEASURE_EXPLAIN)
		probe.explained = slow_calls_new();
	if (traced->hist_value) {
		probe.hist = g_new0(Hist, 1);
		probe.hist->value = traced->hist_value;
	}
	if (probe.measures & MEASURE_STACKS || g_hash_table_contains(totals->stacks, GUINT_TO_POINTER(owner)))
		probe.stacks = stacks_new();
	if (probe.measures & MEASURE_LATENCY || durations.count) {
		probe.latency = g_new0(Latency, 1);
		probe.latency->floor_ns =
			durations.count ? MIN(traced->floor_ns, (uint64_t)durations.min) : traced->floor_ns;
	}
	return probe;
}

GArray *probe_results_publish(const ProbeTable *probes, const Recorder *recorder, const RunState *run,
                              Store *store)
{
	GArray *published = probe_array_new();

	EACH_PROBE (traced, probes) {
		Probe probe = set_up_of(traced, recorder_totals(recorder), run, store);

		g_array_append_val(published, probe);
	}
	figures_fill_probes(published, recorder_totals(recorder), recorder_history(recorder));
	return published;
}

void probe_results_clear(const ProbeTable *probes)
{
	EACH_PROBE (probe, probes) {
		probe_clear(&probe->shown);
		probe->shown.cost = 0;
		probe->unread_ns = 0;
		probe->slicing.doubt = 0;
	}
	estimates_forget(probes);
}
