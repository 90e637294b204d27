#include "engine/export/metric_counters.h"

#include "engine/system/arrays.h"

#define SHORTEST_POWER 8

guint distribution_bounds(Distribution distribution)
{
	return distribution == DISTRIBUTION_LATENCY ? LATENCY_BOUNDS : VALUE_BOUNDS;
}

/* One below 2^k, and one below 1.5 times that, in turn. Values begin with -1, 0, 1, 2, 3, 5, 7. */
int64_t distribution_bound(Distribution distribution, guint bucket)
{
	guint step = bucket + (distribution == DISTRIBUTION_LATENCY ? 2 * SHORTEST_POWER : 0);

	return step < 2 ? (int64_t)step - 1 : ((int64_t)(2 + step % 2) << (step / 2 - 1)) - 1;
}

void counters_clear(Counters *counters)
{
	for (Distribution distribution = 0; distribution < DISTRIBUTIONS; distribution++)
		g_clear_pointer(&counters->buckets[distribution], g_free);
	counters->hits = 0;
}

static Buckets *buckets_in(Counters *counters, Distribution distribution)
{
	return counters->buckets[distribution] = counters->buckets[distribution] ?: g_new0(Buckets, 1);
}

static void add_bucket(Counters *counters, Distribution distribution, int64_t low, uint64_t count)
{
	guint bucket = 0;

	while (bucket < distribution_bounds(distribution) && low > distribution_bound(distribution, bucket))
		bucket++;
	buckets_in(counters, distribution)->counts[bucket] += count;
}

static void add_histogram(Counters *counters, Distribution distribution, const Histogram *histogram)
{
	ARRAY_FOREACH (const Bucket, bucket, histogram->buckets)
		add_bucket(counters, distribution, bucket->low, bucket->count);
	if (histogram->count)
		buckets_in(counters, distribution)->sum = histogram->sum;
}

Counters counters_of_probe(const Probe *probe)
{
	Counters counters = {.hits = probe->hits};

	if (probe->latency)
		add_histogram(&counters, DISTRIBUTION_LATENCY, &probe->latency->total);
	if (probe->hist)
		add_histogram(&counters, DISTRIBUTION_VALUE, &probe->hist->total);
	return counters;
}

Counters counters_of_group(const Snapshot *snapshot, const Probe *probe, const GroupKey *key)
{
	Counters counters = {0};

	ROWS_FOREACH (
		row, rows_of_group(snapshot->grouped ? snapshot->grouped->rows : NULL, probe_owner(probe), key)) {
		Metric metric = row->key.metric;
		Distribution distribution =
			metric == METRIC_DURATION || metric == METRIC_BUCKET ? DISTRIBUTION_LATENCY : DISTRIBUTION_VALUE;

		if (metric == METRIC_HITS)
			counters.hits += (uint64_t)row->cell.count;
		else if (metric == METRIC_BUCKET || metric == METRIC_VALUE_BUCKET)
			add_bucket(&counters, distribution, row->key.item, (uint64_t)row->cell.count);
		else if (metric == METRIC_DURATION || metric == METRIC_VALUE)
			buckets_in(&counters, distribution)->sum = row->cell.sum;
	}
	return counters;
}

void counters_add(Counters *sum, const Counters *more)
{
	sum->hits += more->hits;
	for (Distribution distribution = 0; distribution < DISTRIBUTIONS; distribution++) {
		const Buckets *from = more->buckets[distribution];
		Buckets *to = from ? buckets_in(sum, distribution) : NULL;

		for (guint i = 0; to && i <= BOUNDS_MAX; i++)
			to->counts[i] += from->counts[i];
		if (to)
			to->sum = saturating_sum(to->sum, from->sum);
	}
}

void counters_subtract(Counters *rest, const Counters *less)
{
	rest->hits -= MIN(rest->hits, less->hits);
	for (Distribution distribution = 0; distribution < DISTRIBUTIONS; distribution++) {
		const Buckets *taken = less->buckets[distribution];
		Buckets *from = taken ? rest->buckets[distribution] : NULL;

		for (guint i = 0; from && i <= BOUNDS_MAX; i++)
			from->counts[i] -= MIN(from->counts[i], taken->counts[i]);
		if (from)
			from->sum = saturating_sum(from->sum, -MAX(taken->sum, -INT64_MAX));
	}
}

bool counters_have_fallen(const Counters *before, const Counters *now)
{
	bool have_fallen = now->hits < before->hits;

	for (Distribution distribution = 0; distribution < DISTRIBUTIONS; distribution++) {
		const Buckets *former = before->buckets[distribution], *later = now->buckets[distribution];

		for (guint i = 0; former && i <= BOUNDS_MAX; i++)
			have_fallen |= (later ? later->counts[i] : 0) < former->counts[i];
	}
	return have_fallen;
}
