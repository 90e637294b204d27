#include "engine/measures/latency.h"

#include "engine/attach/plans.h"
#include "engine/measures/tallies.h"
#include "engine/stacks/stack_table.h"
#include "engine/system/arrays.h"

#define SUB_BUCKETS (1 << BUCKET_BITS)

/* A slow call that has not been shown yet. Most are overtaken first, so nothing is named or stored before
 * then. */
typedef struct {
	struct event_record *record;
	KnownStack *stack;
} Candidate;

static void candidate_clear(void *candidate)
{
	g_free(((Candidate *)candidate)->record);
}

static int compare_candidates(const void *left, const void *right)
{
	uint64_t a = ((const Candidate *)left)->record->duration_ns;
	uint64_t b = ((const Candidate *)right)->record->duration_ns;

	return (a < b) - (a > b);
}

static void on_slow_call(void *data, const void *bytes, size_t size)
{
	Tracer *tracer = data;
	const struct event_record *record = bytes;
	TracedProbe *probe = probe_table_get(tracer->probe_table, record->hook.probe);
	Candidate candidate = {.stack = stack_table_take(tracer->stacks, record->stack)};

	if (!probe)
		return;
	if (!probe->slow_candidates) {
		probe->slow_candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
		g_array_set_clear_func(probe->slow_candidates, candidate_clear);
	}
	candidate.record = g_memdup2(record, size);
	g_array_append_val(probe->slow_candidates, candidate);
	g_array_sort(probe->slow_candidates, compare_candidates);
	g_array_set_size(probe->slow_candidates, MIN(probe->slow_candidates->len, SLOWEST_CALLS));
}

void latency_listen(Tracer *tracer)
{
	programs_on_record(tracer->programs, RECORD_SLOW_CALL, on_slow_call, tracer);
}

static int compare_slow_calls(const void *left, const void *right)
{
	uint64_t a = ((const SlowCall *)left)->event.duration_ns;
	uint64_t b = ((const SlowCall *)right)->event.duration_ns;

	return (a < b) - (a > b);
}

static void admit_candidates(Tracer *tracer, TracedProbe *probe, Latency *latency)
{
	g_autoptr(GArray) candidates = g_steal_pointer(&probe->slow_candidates);

	if (!candidates)
		return;

	g_autoptr(GArray) former = latency->slowest;

	latency->slowest = former ? g_array_copy(former) : g_array_new(FALSE, FALSE, sizeof(SlowCall));
	ARRAY_FOREACH (const Candidate, candidate, candidates) {
		SlowCall call = {0};

		plans_decode(tracer->plans, &probe->shown, candidate->record, &call.event);
		call.event.arguments =
			store_bytes(tracer->store, call.event.arguments, event_arguments_size(&call.event));
		call.event.result = store_text(tracer->store, call.event.result);
		call.path = candidate->stack
		                ? stack_table_probe_path(tracer->stacks, candidate->stack, &probe->shown)
		                : store_path(tracer->store, &(Path){.incomplete = "the stack was dropped"});
		g_array_append_val(latency->slowest, call);
	}
	g_array_sort(latency->slowest, compare_slow_calls);
	g_array_set_size(latency->slowest, MIN(latency->slowest->len, SLOWEST_CALLS));
}

/* The inverse of bucket_of() in bpf/tally.h. */
static Bucket bucket_at(uint64_t index, uint64_t count)
{
	uint64_t dropped = index < 2 * SUB_BUCKETS ? 0 : index / SUB_BUCKETS - 1;
	uint64_t low = (index - dropped * SUB_BUCKETS) << dropped;

	return (Bucket){.low_ns = low, .high_ns = low + (UINT64_C(1) << dropped) - 1, .count = count};
}

static int compare_buckets(const void *left, const void *right)
{
	uint64_t a = ((const Bucket *)left)->low_ns;
	uint64_t b = ((const Bucket *)right)->low_ns;

	return (a > b) - (a < b);
}

static void add_bucket(Histogram *histogram, Bucket bucket)
{
	if (!histogram->buckets)
		histogram->buckets = g_array_new(FALSE, FALSE, sizeof(Bucket));

	GArray *buckets = histogram->buckets;
	Bucket *last = buckets->len ? &g_array_index(buckets, Bucket, buckets->len - 1) : NULL;

	if (last && last->low_ns == bucket.low_ns)
		last->count += bucket.count;
	else
		g_array_append_val(buckets, bucket);
	histogram->count += bucket.count;
}

Histogram latency_histogram(const GArray *readings)
{
	g_autoptr(GArray) stripes = g_array_new(FALSE, FALSE, sizeof(Bucket));
	Histogram histogram = {0};

	ARRAY_FOREACH (const Reading, reading, readings) {
		if (reading->key.kind != TALLY_DURATION)
			continue;

		Bucket bucket = bucket_at(reading->key.item, reading->tally.count);
		/* A counter that is read while it is first written may not have its bounds yet. */
		uint64_t min_ns = MIN(reading->tally.min, bucket.high_ns);

		histogram.min_ns = stripes->len ? MIN(histogram.min_ns, min_ns) : min_ns;
		histogram.max_ns = MAX(histogram.max_ns, MAX(reading->tally.max, bucket.low_ns));
		histogram.sum_ns += reading->tally.sum;
		g_array_append_val(stripes, bucket);
	}
	g_array_sort(stripes, compare_buckets);
	ARRAY_FOREACH (const Bucket, bucket, stripes)
		add_bucket(&histogram, *bucket);
	return histogram;
}

static Histogram growth(const Histogram *now, const Histogram *before)
{
	Histogram grown = {.sum_ns = now->sum_ns - before->sum_ns};
	guint next = 0;

	ARRAY_FOREACH (const Bucket, bucket, now->buckets) {
		Bucket gained = *bucket;

		if (next < array_length(before->buckets) &&
		    g_array_index(before->buckets, Bucket, next).low_ns == bucket->low_ns)
			gained.count -= g_array_index(before->buckets, Bucket, next++).count;
		if (gained.count == 0)
			continue;
		if (grown.count == 0)
			grown.min_ns = MAX(bucket->low_ns, now->min_ns);
		grown.max_ns = MIN(bucket->high_ns, now->max_ns);
		add_bucket(&grown, gained);
	}
	return grown;
}

void latency_refresh(Tracer *tracer, TracedProbe *probe, const GArray *readings)
{
	if (!probe->shown.latency)
		probe->shown.latency = g_new0(Latency, 1);

	Latency *latency = probe->shown.latency;
	Histogram total = latency_histogram(readings);
	Histogram recent = growth(&total, &latency->total);

	g_clear_pointer(&latency->total.buckets, g_array_unref);
	g_clear_pointer(&latency->recent.buckets, g_array_unref);
	latency->total = total;
	latency->recent = recent;
	latency->unfinished = readings_count(readings, TALLY_UNFINISHED) + probe->swept_calls;
	latency->floor_ns = total.count ? MIN(probe->floor_ns, total.min_ns) : probe->floor_ns;
	memmove(latency->trend_ns, latency->trend_ns + 1,
	        sizeof(latency->trend_ns) - sizeof(latency->trend_ns[0]));
	latency->trend_ns[TREND_LENGTH - 1] = recent.count ? recent.sum_ns / recent.count : 0;
	admit_candidates(tracer, probe, latency);
}

static void forget_slowest(void *data, const void *key, G_GNUC_UNUSED const void *value)
{
	const Tracer *tracer = data;

	if (((const struct tally_key *)key)->epoch != programs_settings(tracer->programs)->results_epoch)
		bpf_map_delete_elem(programs_map(tracer->programs, "slowest"), key);
}

void latency_clear(Tracer *tracer)
{
	map_walk(programs_map(tracer->programs, "slowest"), sizeof(struct tally_key), sizeof(struct slowest),
	         forget_slowest, tracer);
}
