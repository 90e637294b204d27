#include "engine/export/json_parts.h"
#include "engine/results/baseline.h"
#include "engine/system/arrays.h"

static void write_path_changes(Report *report, GraphKind kind, const GArray *before, const GArray *after)
{
	g_autoptr(GArray) changes = baseline_path_changes(kind, before, after);

	if (!before || !after)
		return;
	json_writer_open(&report->json, graph_names[kind], '[');
	ARRAY_FOREACH (const PathChange, change, changes)
		report_write_with_path(report,
		                       json_record({"share_before", json_real(change->before)},
		                                   {"share_after", json_real(change->after)}),
		                       change->path);
	json_writer_close(&report->json, ']');
}

static json_t *figures_of(const Snapshot *snapshot, const Probe *probe)
{
	if (!probe)
		return json_null();

	const Histogram *total = probe->latency ? &probe->latency->total : NULL;

	return json_record(
		{"hits", json_count(probe->hits)}, {"rate", json_real(probe_rate(snapshot, probe))},
		{"duty", probe_is_estimated(probe, false) ? json_real(probe_duty(snapshot, probe, false)) : NULL},
		{"p50_ns", total ? record_of_percentile(total, 0.5) : NULL},
		{"p90_ns", total ? record_of_percentile(total, 0.9) : NULL},
		{"p99_ns", total ? record_of_percentile(total, 0.99) : NULL});
}

void report_write_changes(Report *report, const Snapshot *snapshot, const Snapshot *baseline)
{
	g_autoptr(GArray) pairs = baseline_pairs(baseline, snapshot);
	JsonWriter *json = &report->json;

	json_writer_open(json, "baseline", '{');
	json_writer_open(json, "probes", '[');
	ARRAY_FOREACH (const ProbePair, pair, pairs) {
		const Probe *named = pair->after ?: pair->before;

		json_writer_open(json, NULL, '{');
		json_writer_put_members(json, json_record({"name", json_text(named->name)},
		                                          {"spec", json_text(named->spec)},
		                                          {"before", figures_of(baseline, pair->before)},
		                                          {"after", figures_of(snapshot, pair->after)}));
		if (pair->before && pair->after)
			write_path_changes(report, GRAPH_STACKS, pair->before->stacks, pair->after->stacks);
		json_writer_close(json, '}');
	}
	json_writer_close(json, ']');
	for (ProfileKind kind = 0; kind < PROFILE_KINDS; kind++)
		write_path_changes(report, (GraphKind)kind, baseline->profiles[kind].stacks,
		                   snapshot->profiles[kind].stacks);
	json_writer_close(json, '}');
}
