#include "engine/results/activity.h"

#include "engine/system/arrays.h"

/* A period's length is judged against so many on either side. */
#define NEIGHBOURS 3

static Period *period_at(const Activity *activity, guint index)
{
	return &g_array_index(activity->periods, Period, index);
}

static uint64_t length_of(TimeRange time)
{
	return MAX(time.to_ns - time.from_ns, 1);
}

static int compare_owners(const void *left, const void *right)
{
	return COMPARE(*(const Owner *)left, *(const Owner *)right);
}

static void choose_owners(Activity *activity, const Snapshot *snapshot, GraphKind graph, const char *spec)
{
	static const ActivityKind kinds[GRAPH_KINDS] = {
		[GRAPH_PROFILE] = ACTIVITY_SAMPLES, [GRAPH_OFFCPU] = ACTIVITY_BLOCKED,
		[GRAPH_LEAKS] = ACTIVITY_GROWTH,    [GRAPH_THREADS] = ACTIVITY_BLOCKED,
		[GRAPH_WAKERS] = ACTIVITY_BLOCKED,  [GRAPH_STACKS] = ACTIVITY_TIME,
		[GRAPH_HIST] = ACTIVITY_TIME};

	activity->kind = kinds[graph];
	if (graph < GRAPH_STACKS) {
		g_array_append_vals(activity->owners, &(Owner){profile_owner((ProfileKind)graph)}, 1);
		return;
	}
	ARRAY_FOREACH (const Probe, probe, snapshot->probes) {
		if (spec ? g_strcmp0(spec, probe_id(probe)) != 0 : probe->state == PROBE_FAILED)
			continue;
		g_array_append_vals(activity->owners, &(Owner){probe_owner(probe)}, 1);
		if (!probe->latency)
			activity->kind = ACTIVITY_HITS;
	}
	g_array_sort(activity->owners, compare_owners);
}

static double amount_in(const Activity *activity, const Interval *interval)
{
	ActivityKind kind = activity->kind;
	Metric metric = kind == ACTIVITY_HITS   ? METRIC_HITS
	                : kind == ACTIVITY_TIME ? METRIC_DURATION
	                                        : METRIC_STACK;
	double amount = 0;

	ARRAY_FOREACH (const Owner, owner, activity->owners) {
		/* A sampled wait is given all the time since the last sample, which may lie in earlier intervals. */
		bool is_of_threads = *owner == profile_owner(PROFILE_THREADS);
		Cell cell = interval_sum(interval, *owner, is_of_threads ? METRIC_BLOCKED_NS : metric);

		amount += (double)(kind == ACTIVITY_HITS || kind == ACTIVITY_SAMPLES || is_of_threads ? cell.count
		                                                                                      : cell.sum);
	}
	return amount;
}

static bool measures_the_same(const Activity *a, const Activity *b)
{
	bool same = a->kind == b->kind && a->owners->len == b->owners->len;

	for (guint i = 0; same && i < a->owners->len; i++)
		same = g_array_index(a->owners, Owner, i) == g_array_index(b->owners, Owner, i);
	return same;
}

static void add_up_intervals(Activity *activity, const Activity *earlier)
{
	g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
	guint reusable = earlier && measures_the_same(activity, earlier) ? earlier->amounts->len : 0;

	for (guint i = 0; i < reusable; i++)
		g_hash_table_insert(known, earlier->history->pdata[i], &g_array_index(earlier->amounts, double, i));
	for (guint i = 0; i < history_size(activity->history); i++) {
		const Interval *interval = activity->history->pdata[i];
		const double *amount = g_hash_table_lookup(known, interval);

		g_array_append_vals(activity->amounts, &(double){amount ? *amount : amount_in(activity, interval)},
		                    1);
	}
}

static void list_periods(Activity *activity)
{
	uint64_t until_ns = 0;

	for (guint i = 0; i < history_size(activity->history); i++) {
		const Interval *interval = activity->history->pdata[i];
		uint64_t middle_ns = interval_middle_ns(interval);
		Period period = {
			.time = {MAX(interval->time.from_ns, until_ns), MAX(interval->time.to_ns, middle_ns + 1)}};

		if (middle_ns < until_ns)
			continue;
		g_array_append_val(activity->periods, period);
		until_ns = period.time.to_ns;
	}
}

/* The first period that ends after this moment, or else the last. */
static guint find_period(const Activity *activity, uint64_t time_ns)
{
	guint low = 0;

	for (guint high = activity->periods->len - 1; low < high;) {
		guint middle = (low + high) / 2;

		if (period_at(activity, middle)->time.to_ns > time_ns)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

/* Each period gets the part of the amount that its part of the time stands for. */
static void spread_amount(Activity *activity, TimeRange time, double amount)
{
	time.to_ns = time.from_ns + length_of(time);
	for (guint i = find_period(activity, time.from_ns); i < activity->periods->len; i++) {
		Period *period = period_at(activity, i);
		TimeRange shared = {MAX(period->time.from_ns, time.from_ns), MIN(period->time.to_ns, time.to_ns)};

		if (shared.from_ns >= shared.to_ns)
			return;
		period->rate += amount * (double)length_of(shared) / (double)length_of(time);
	}
}

static int compare_numbers(const void *left, const void *right)
{
	return COMPARE(*(const double *)left, *(const double *)right);
}

static double counted_length_ns(const Activity *activity, guint index)
{
	double lengths[2 * NEIGHBOURS + 1];
	size_t count = 0;

	for (guint i = index - MIN(index, NEIGHBOURS); i <= index + NEIGHBOURS && i < activity->periods->len; i++)
		lengths[count++] = (double)length_of(period_at(activity, i)->time);
	qsort(lengths, count, sizeof *lengths, compare_numbers);
	return MAX((double)length_of(period_at(activity, index)->time), lengths[count / 2] / 2);
}

Activity *activity_new(const Snapshot *snapshot, GraphKind graph, const char *spec, const Activity *earlier)
{
	Activity *activity = g_new(Activity, 1);

	*activity = (Activity){
		.periods = g_array_new(FALSE, FALSE, sizeof(Period)),
		.owners = g_array_new(FALSE, FALSE, sizeof(Owner)),
		.history = snapshot->history ? g_ptr_array_ref(snapshot->history) : history_new(),
		.amounts = g_array_new(FALSE, FALSE, sizeof(double)),
	};
	choose_owners(activity, snapshot, graph, spec);
	add_up_intervals(activity, earlier);
	list_periods(activity);
	for (guint i = 0; i < activity->amounts->len; i++)
		spread_amount(activity, ((const Interval *)activity->history->pdata[i])->time,
		              g_array_index(activity->amounts, double, i));
	for (guint i = 0; i < activity->periods->len; i++) {
		period_at(activity, i)->rate *= 1e9 / counted_length_ns(activity, i);
		activity->peak = MAX(activity->peak, period_at(activity, i)->rate);
	}
	return activity;
}

void activity_free(Activity *activity)
{
	if (!activity)
		return;
	g_array_unref(activity->periods);
	g_array_unref(activity->owners);
	g_ptr_array_unref(activity->history);
	g_array_unref(activity->amounts);
	g_free(activity);
}

static uint64_t middle_of(TimeRange time)
{
	return time.from_ns + (time.to_ns - time.from_ns) / 2;
}

PeriodSpan activity_span(const Activity *activity, TimeRange range)
{
	PeriodSpan span = {G_MAXUINT, 0};

	for (guint i = 0; i < activity->periods->len; i++) {
		uint64_t middle_ns = middle_of(period_at(activity, i)->time);

		if (middle_ns >= range.from_ns && middle_ns < range.to_ns)
			span = (PeriodSpan){MIN(span.first, i), i};
	}
	if (span.first > span.last)
		span.first = span.last = find_period(activity, middle_of(range));
	return span;
}

TimeRange activity_range(const Activity *activity, PeriodSpan span)
{
	return (TimeRange){period_at(activity, span.first)->time.from_ns,
	                   period_at(activity, span.last)->time.to_ns};
}

PeriodSpan activity_worst(const Activity *activity)
{
	guint count = activity->periods->len;
	g_autofree double *rates = g_new(double, count);
	guint worst = 0;

	for (guint i = 0; i < count; i++) {
		rates[i] = period_at(activity, i)->rate;
		worst = rates[i] >= rates[worst] ? i : worst;
	}
	qsort(rates, count, sizeof *rates, compare_numbers);

	double threshold = (rates[(count - 1) / 2] + rates[count - 1]) / 2;
	PeriodSpan span = {worst, worst};

	while (span.first > 0 && period_at(activity, span.first - 1)->rate > threshold)
		span.first--;
	while (span.last + 1 < count && period_at(activity, span.last + 1)->rate > threshold)
		span.last++;
	return span;
}
