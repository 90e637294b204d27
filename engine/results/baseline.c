#include "engine/results/baseline.h"

#include "engine/results/ranking.h"
#include "engine/system/arrays.h"

#include <math.h>

const Probe *baseline_probe(const Snapshot *baseline, const Probe *probe)
{
	const Probe *namesake = NULL;
	unsigned namesakes = 0;

	ARRAY_FOREACH (const Probe, candidate, baseline->probes) {
		if (g_strcmp0(probe_id(candidate), probe_id(probe)) == 0)
			return candidate;
		if (candidate->kind == probe->kind && g_strcmp0(candidate->name, probe->name) == 0 &&
		    g_strcmp0(candidate->module, probe->module) != 0) {
			namesake = candidate;
			namesakes++;
		}
	}
	return namesakes == 1 ? namesake : NULL;
}

GArray *baseline_pairs(const Snapshot *baseline, const Snapshot *snapshot)
{
	GArray *pairs = g_array_new(FALSE, FALSE, sizeof(ProbePair));
	g_autoptr(GHashTable) paired = g_hash_table_new(NULL, NULL);

	ARRAY_FOREACH (const Probe, probe, snapshot->probes) {
		ProbePair pair = {baseline_probe(baseline, probe), probe};

		g_hash_table_add(paired, (void *)pair.before);
		g_array_append_val(pairs, pair);
	}
	ARRAY_FOREACH (const Probe, probe, baseline->probes)
		if (!g_hash_table_contains(paired, probe))
			g_array_append_vals(pairs, &(ProbePair){.before = probe}, 1);
	return pairs;
}

static int compare_changes(const void *left, const void *right)
{
	const PathChange *a = left;
	const PathChange *b = right;
	double difference = fabs(b->after - b->before) - fabs(a->after - a->before);

	return (difference > 0) - (difference < 0);
}

GArray *baseline_path_changes(GraphKind kind, const GArray *before, const GArray *after)
{
	g_auto(Query) query = query_of_stacks(after, before, &(GraphRequest){.kind = kind});
	GArray *changes = g_array_new(FALSE, FALSE, sizeof(PathChange));

	query.compares = true;

	g_autoptr(Ranking) ranking = ranking_new(&query);

	ARRAY_FOREACH (const RankedPath, ranked, ranking->paths) {
		PathChange change = {ranked->sum.path,
		                     (double)ranked->baseline_amount / (double)MAX(ranking->baseline_total, 1),
		                     (double)ranked->amount / (double)MAX(ranking->total, 1)};

		g_array_append_val(changes, change);
	}
	g_array_sort(changes, compare_changes);
	return changes;
}
