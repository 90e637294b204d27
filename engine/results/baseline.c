#include "engine/results/baseline.h"

#include "engine/system/arrays.h"

#include <math.h>

const Probe *baseline_probe(const Snapshot *baseline, const Probe *probe)
{
	const Probe *namesake = NULL;
	unsigned namesakes = 0;

	ARRAY_FOREACH (const Probe, candidate, baseline->probes) {
		if (g_strcmp0(candidate->spec, probe->spec) == 0)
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

typedef struct {
	GraphKind kind;
	GArray *changes;
	GHashTable *places; /* from a chain's key to its index plus one */
} Comparer;

static PathChange *change_of(Comparer *comparer, const Path *path)
{
	void *key = GSIZE_TO_POINTER(path_chain_key(path));
	guint place = GPOINTER_TO_UINT(g_hash_table_lookup(comparer->places, key));

	if (!place) {
		place = g_array_append_vals(comparer->changes, &(PathChange){.path = path}, 1)->len;
		g_hash_table_insert(comparer->places, key, GUINT_TO_POINTER(place));
	}
	return &g_array_index(comparer->changes, PathChange, place - 1);
}

/* Adds the amounts, which become shares later, and gives their sum. */
static double add_amounts(Comparer *comparer, const GArray *stacks, bool before)
{
	double total = 0;

	ARRAY_FOREACH (const Stack, stack, stacks) {
		PathChange *change = change_of(comparer, stack->path);
		double amount = (double)graph_amount(comparer->kind, stack, false);

		*(before ? &change->before : &change->after) += amount;
		total += amount;
	}
	return MAX(total, 1);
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
	g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
	Comparer comparer = {kind, g_array_new(FALSE, FALSE, sizeof(PathChange)), places};
	double total_after = add_amounts(&comparer, after, false);
	double total_before = add_amounts(&comparer, before, true);

	ARRAY_FOREACH (PathChange, change, comparer.changes) {
		change->before /= total_before;
		change->after /= total_after;
	}
	g_array_sort(comparer.changes, compare_changes);
	return comparer.changes;
}
