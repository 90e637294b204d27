#include "engine/export/table.h"
#include "engine/export/text_parts.h"
#include "engine/export/words.h"
#include "engine/results/baseline.h"
#include "engine/system/arrays.h"

#include <math.h>

#define CHANGES_LISTED 10
#define LEAST_CHANGE 0.0005

static void add_percentiles(Table *table, const Histogram *before, const Histogram *after)
{
	static const struct {
		const char *name;
		double share;
	} percentiles[] = {{"p50", 0.5}, {"p90", 0.9}, {"p99", 0.99}};

	for (size_t i = 0; before->count && after->count && i < G_N_ELEMENTS(percentiles); i++) {
		uint64_t was = histogram_percentile(before, percentiles[i].share);
		uint64_t is = histogram_percentile(after, percentiles[i].share);

		table_add(table, NULL, percentiles[i].name, units_duration(was).text, units_duration(is).text,
		          units_change((double)was, (double)is).text);
	}
}

static Figure rate_if_any(const Snapshot *snapshot, const Probe *probe)
{
	return probe ? units_marked(units_rate(probe->hits, probe_time_ns(snapshot, probe)),
	                            probe_is_estimated(probe, false))
	             : (Figure){"-"};
}

static void write_figures(const Page *page, const GArray *pairs)
{
	g_autoptr(Table) table = table_new("llrrr");

	table_add(table, "probe", NULL, "before", "after", "change");
	ARRAY_FOREACH (const ProbePair, pair, pairs) {
		const Probe *before = pair->before;
		const Probe *after = pair->after;
		Figure change = {""};

		if (before && after)
			change = units_change(probe_rate(page->baseline, before), probe_rate(page->snapshot, after));
		table_add(table, (after ?: before)->name, "hits/s", rate_if_any(page->baseline, before).text,
		          rate_if_any(page->snapshot, after).text, change.text);
		if (before && after && before->latency && after->latency)
			add_percentiles(table, &before->latency->total, &after->latency->total);
	}
	fputc('\n', page->out);
	table_write(table, "  ", page->out);
}

static void write_paths(const Page *page, GraphKind kind, const char *title, const GArray *before,
                        const GArray *after)
{
	if (!before || !after)
		return;

	g_autoptr(GArray) changes = baseline_path_changes(kind, before, after);
	unsigned changed = 0;

	ARRAY_FOREACH (const PathChange, change, changes)
		changed += fabs(change->after - change->before) >= LEAST_CHANGE;
	fprintf(page->out, "\n%s, paths whose share changed: %u\n", title, changed);
	for (guint i = 0; i < MIN(changed, CHANGES_LISTED); i++) {
		const PathChange *change = &g_array_index(changes, PathChange, i);

		fprintf(page->out, "\n  %.1f%% -> %.1f%%\n", 100 * change->before, 100 * change->after);
		text_write_path(change->path, NULL, page->out);
	}
	if (changed > CHANGES_LISTED)
		fprintf(page->out, "\n  ... and %u smaller changes\n", changed - CHANGES_LISTED);
}

void text_write_changes(const Page *page)
{
	g_autoptr(GArray) pairs = baseline_pairs(page->baseline, page->snapshot);

	fprintf(page->out, "\n== Against the baseline, which covers %s\n",
	        units_duration(page->baseline->elapsed_ns).text);
	if (pairs->len)
		write_figures(page, pairs);
	ARRAY_FOREACH (const ProbePair, pair, pairs) {
		if (!pair->before || !pair->after)
			continue;

		g_autofree char *title = g_strconcat("Stacks of ", pair->after->name, NULL);

		write_paths(page, GRAPH_STACKS, title, pair->before->stacks, pair->after->stacks);
	}
	for (GraphKind kind = 0; kind < GRAPH_STACKS; kind++)
		write_paths(page, kind, graph_types[kind].title, page->baseline->profiles[kind].stacks,
		            page->snapshot->profiles[kind].stacks);
}
