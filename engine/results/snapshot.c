#include "engine/results/snapshot.h"

#include "engine/system/arrays.h"

#include <math.h>

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

Snapshot *snapshot_new(Store *store)
{
	Snapshot *snapshot = g_atomic_rc_box_new0(Snapshot);

	snapshot->store = store_ref(store);
	snapshot->target.exit_code = -1;
	return snapshot;
}

Snapshot *snapshot_ref(Snapshot *snapshot)
{
	return g_atomic_rc_box_acquire(snapshot);
}

static void snapshot_clear(void *data)
{
	Snapshot *snapshot = data;

	g_clear_pointer(&snapshot->catalogue, g_ptr_array_unref);
	g_clear_pointer(&snapshot->probes, g_array_unref);
	g_clear_pointer(&snapshot->notices, g_array_unref);
	g_clear_pointer(&snapshot->output, g_ptr_array_unref);
	for (ProfileKind kind = 0; kind < PROFILE_KINDS; kind++)
		g_clear_pointer(&snapshot->profiles[kind].stacks, g_array_unref);
	g_clear_pointer(&snapshot->heap.since_mark, g_array_unref);
	g_clear_pointer(&snapshot->outlines, g_array_unref);
	timeline_free(snapshot->timeline);
	store_unref(snapshot->store);
}

void snapshot_unref(Snapshot *snapshot)
{
	if (snapshot)
		g_atomic_rc_box_release_full(snapshot, snapshot_clear);
}

static void latency_free(Latency *latency)
{
	g_clear_pointer(&latency->total.buckets, g_array_unref);
	g_clear_pointer(&latency->recent.buckets, g_array_unref);
	g_clear_pointer(&latency->slowest, g_array_unref);
	g_free(latency);
}

void probe_drop_results(Probe *probe)
{
	g_clear_pointer(&probe->stacks, g_array_unref);
	g_clear_pointer(&probe->latency, latency_free);
	g_clear_pointer(&probe->by_process, g_array_unref);
	g_clear_pointer(&probe->inside, g_array_unref);
	probe->hits = 0;
	probe->recent_hits = 0;
	probe->recent_ns = 0;
	probe->cost = 0;
}

static void share_array(GArray *array)
{
	if (array)
		g_array_ref(array);
}

Probe probe_share(const Probe *probe)
{
	Probe copy = *probe;

	share_array(copy.stacks);
	share_array(copy.by_process);
	share_array(copy.inside);
	if (copy.latency) {
		copy.latency = g_memdup2(copy.latency, sizeof *copy.latency);
		share_array(copy.latency->total.buckets);
		share_array(copy.latency->recent.buckets);
		share_array(copy.latency->slowest);
	}
	return copy;
}

GArray *probe_array_new(void)
{
	GArray *probes = g_array_new(FALSE, TRUE, sizeof(Probe));

	g_array_set_clear_func(probes, (GDestroyNotify)probe_drop_results);
	return probes;
}

static int compare_text(const char *a, const char *b)
{
	return a == b ? 0 : g_strcmp0(a, b);
}

static int compare_probes(const void *left, const void *right)
{
	const Probe *a = left;
	const Probe *b = right;

	return COMPARE(b->hits, a->hits) ?: compare_text(a->name, b->name) ?: compare_text(a->spec, b->spec);
}

void probes_sort(GArray *probes)
{
	if (probes)
		g_array_sort(probes, compare_probes);
}

static int compare_names(const Frame *a, const Frame *b)
{
	return compare_text(a->function, b->function);
}

static int compare_places(const Frame *a, const Frame *b)
{
	return compare_text(a->module, b->module) ?: compare_text(a->file, b->file) ?: COMPARE(a->line, b->line);
}

static int compare_frames(const Path *a, const Path *b, int (*compare)(const Frame *, const Frame *))
{
	for (uint32_t i = 0; i < a->depth && i < b->depth; i++) {
		int order = a->frames[i] == b->frames[i] ? 0 : compare(a->frames[i], b->frames[i]);

		if (order)
			return order;
	}
	return COMPARE(a->depth, b->depth);
}

static int compare_paths(const Path *a, const Path *b)
{
	int order = compare_frames(a, b, compare_names) ?: compare_frames(a, b, compare_places);

	return order ?: compare_text(a->process, b->process) ?: compare_text(a->incomplete, b->incomplete);
}

int stack_compare(const Stack *a, const Stack *b)
{
	return COMPARE(b->weight, a->weight) ?: COMPARE(b->count, a->count) ?: compare_paths(a->path, b->path);
}

void stacks_sort(GArray *stacks)
{
	if (stacks)
		g_array_sort(stacks, (GCompareFunc)stack_compare);
}

static int compare_calls(const void *left, const void *right, void *recent)
{
	const Call *a = *(const Call *const *)left;
	const Call *b = *(const Call *const *)right;
	int order = *(bool *)recent ? COMPARE(b->recent.sum_ns, a->recent.sum_ns)
	                            : COMPARE(b->total.sum_ns, a->total.sum_ns);

	return order ?: compare_text(a->callee, b->callee);
}

GPtrArray *calls_by_time(const Level *level, bool recent)
{
	GPtrArray *calls = g_ptr_array_new();

	ARRAY_FOREACH (Call, call, level->calls)
		g_ptr_array_add(calls, call);
	g_ptr_array_sort_with_data(calls, compare_calls, &recent);
	return calls;
}

uint64_t probe_time_ns(const Snapshot *snapshot, const Probe *probe)
{
	return probe->attached_ns ?: snapshot->elapsed_ns;
}

double probe_rate(const Snapshot *snapshot, const Probe *probe)
{
	uint64_t time_ns = probe_time_ns(snapshot, probe);

	return time_ns ? (double)probe->hits * 1e9 / (double)time_ns : 0;
}

uint64_t histogram_percentile(const Histogram *histogram, double share)
{
	if (!histogram->count || !histogram->buckets)
		return 0;

	/* The allowance keeps 0.07 * 100, which is a hair over 7, from becoming the eighth call. */
	double rank = ceil(share * (double)histogram->count - 1e-9);
	uint64_t seen = 0;

	if (rank >= (double)histogram->count)
		return histogram->max_ns;
	if (rank <= 1)
		return histogram->min_ns;
	for (guint i = 0; i < histogram->buckets->len; i++) {
		const Bucket *bucket = &g_array_index(histogram->buckets, Bucket, i);

		seen += bucket->count;
		if ((double)seen >= rank) {
			uint64_t middle = bucket->low_ns + (bucket->high_ns - bucket->low_ns) / 2;

			return CLAMP(middle, histogram->min_ns, histogram->max_ns);
		}
	}
	return histogram->max_ns;
}
