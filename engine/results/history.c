#include "engine/results/history.h"

#include "engine/system/arrays.h"

static void slow_call_clear(void *data)
{
	SlowCall *call = data;

	event_clear(&call->event);
	path_unref(call->path);
	explanation_unref(call->explanation);
}

GArray *slow_calls_new(void)
{
	GArray *calls = g_array_new(FALSE, FALSE, sizeof(SlowCall));

	g_array_set_clear_func(calls, slow_call_clear);
	return calls;
}

void slow_calls_add(GArray *calls, const SlowCall *call)
{
	SlowCall copy = {event_copy(&call->event), path_ref(call->path), call->owner,
	                 explanation_ref(call->explanation)};

	g_array_append_val(calls, copy);
}

static int compare_slow_calls(const void *left, const void *right)
{
	const SlowCall *a = left;
	const SlowCall *b = right;

	return COMPARE(a->owner, b->owner) ?: COMPARE(b->event.duration_ns, a->event.duration_ns);
}

guint slow_calls_kept(const SlowCall *call)
{
	return call->explanation && call->explanation->has_passed ? PASSING_CALLS_KEPT : SLOW_CALLS_KEPT;
}

GArray *slow_calls_merge(const GArray *left, const GArray *right)
{
	g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(SlowCall));
	GArray *kept = slow_calls_new();

	array_extend(all, left);
	array_extend(all, right);
	g_array_sort(all, compare_slow_calls);
	for (guint i = 0; i < all->len; i++) {
		const SlowCall *call = &g_array_index(all, SlowCall, i);

		if (i < slow_calls_kept(call) || (call - slow_calls_kept(call))->owner != call->owner)
			slow_calls_add(kept, call);
	}
	return kept;
}

GArray *slow_calls_of(const GArray *calls, Owner owner)
{
	GArray *own = NULL;

	ARRAY_FOREACH (const SlowCall, call, calls) {
		if (call->owner == owner) {
			own = own ?: slow_calls_new();
			slow_calls_add(own, call);
		}
	}
	return own;
}

Interval *interval_new(Interval model)
{
	Interval *interval = g_atomic_rc_box_dup(sizeof(model), &model);

	/* Rows that were added up have left room behind, and these are kept for long. */
	interval->rows = array_extend(rows_new(), model.rows);
	g_array_unref(model.rows);
	interval->slowest = slow_calls_merge(model.slowest, NULL);
	g_clear_pointer(&model.slowest, g_array_unref);
	ARRAY_FOREACH (const Row, row, interval->rows) {
		path_ref(row->key.path);
		group_key_ref(row->key.group);
	}
	return interval;
}

Interval *interval_ref(const Interval *interval)
{
	return interval ? g_atomic_rc_box_acquire((Interval *)interval) : NULL;
}

static void interval_clear(void *data)
{
	Interval *interval = data;

	ARRAY_FOREACH (const Row, row, interval->rows) {
		path_unref(row->key.path);
		group_key_unref(row->key.group);
	}
	g_array_unref(interval->rows);
	g_array_unref(interval->slowest);
}

void interval_unref(Interval *interval)
{
	if (interval)
		g_atomic_rc_box_release_full(interval, interval_clear);
}

Interval *interval_merge(const Interval *left, const Interval *right)
{
	return interval_new((Interval){
		.time = {MIN(left->time.from_ns, right->time.from_ns), MAX(left->time.to_ns, right->time.to_ns)},
		.host = left->host == right->host ? left->host : NULL,
		.merges = MAX(left->merges, right->merges) + 1,
		.rows = rows_merge(left->rows, right->rows),
		.slowest = slow_calls_merge(left->slowest, right->slowest),
	});
}

Interval *interval_rewrite(const Interval *interval, bool (*rewrite)(Row *row, void *data), void *data)
{
	Interval model = *interval;

	model.rows = rows_new();
	ARRAY_FOREACH (const Row, row, interval->rows) {
		Row copy = *row;

		if (rewrite(&copy, data))
			g_array_append_val(model.rows, copy);
	}
	rows_sort(model.rows);
	g_array_ref(model.slowest);
	return interval_new(model);
}

static bool is_of_another(Row *row, void *owner)
{
	return !owner_is_within(row->key.owner, *(const Owner *)owner);
}

void interval_forget(Interval **interval, Owner owner)
{
	g_autoptr(Interval) former = *interval;

	*interval = interval_rewrite(former, is_of_another, &owner);
	for (guint i = (*interval)->slowest->len; i-- > 0;)
		if (owner_is_within(g_array_index((*interval)->slowest, SlowCall, i).owner, owner))
			g_array_remove_index((*interval)->slowest, i);
}

Cell interval_sum(const Interval *interval, Owner owner, Metric metric)
{
	return slice_sum(rows_select(interval->rows, owner, metric));
}

uint64_t interval_middle_ns(const Interval *interval)
{
	return interval->time.from_ns + (interval->time.to_ns - interval->time.from_ns) / 2;
}

GPtrArray *history_new(void)
{
	return g_ptr_array_new_with_free_func((GDestroyNotify)interval_unref);
}

guint history_size(const GPtrArray *history)
{
	return history ? history->len : 0;
}

TimeRange history_extent(const GPtrArray *history)
{
	TimeRange extent = {history_size(history) ? UINT64_MAX : 0, 0};

	for (guint i = 0; i < history_size(history); i++) {
		const Interval *interval = history->pdata[i];

		extent =
			(TimeRange){MIN(extent.from_ns, interval->time.from_ns), MAX(extent.to_ns, interval->time.to_ns)};
	}
	return extent;
}

static int compare_starts(const void *left, const void *right)
{
	return COMPARE(((const TimeRange *)left)->from_ns, ((const TimeRange *)right)->from_ns);
}

uint64_t history_wall_ns(const GPtrArray *history)
{
	g_autoptr(GArray) times = g_array_new(FALSE, FALSE, sizeof(TimeRange));
	uint64_t covered_ns = 0;
	uint64_t until_ns = 0;

	for (guint i = 0; i < history_size(history); i++)
		g_array_append_val(times, ((const Interval *)history->pdata[i])->time);
	g_array_sort(times, compare_starts);
	ARRAY_FOREACH (const TimeRange, time, times) {
		covered_ns += MAX(time->to_ns, until_ns) - MAX(time->from_ns, until_ns);
		until_ns = MAX(time->to_ns, until_ns);
	}
	return covered_ns;
}

GPtrArray *history_select(const GPtrArray *history, TimeRange range)
{
	GPtrArray *chosen = history_new();

	for (guint i = 0; i < history_size(history); i++) {
		uint64_t middle_ns = interval_middle_ns(history->pdata[i]);

		if (middle_ns >= range.from_ns && middle_ns < range.to_ns)
			g_ptr_array_add(chosen, interval_ref(history->pdata[i]));
	}
	return chosen;
}

static int compare_middles(const void *left, const void *right)
{
	return COMPARE(interval_middle_ns(*(const Interval *const *)left),
	               interval_middle_ns(*(const Interval *const *)right));
}

GPtrArray *history_join(const GPtrArray *left, const GPtrArray *right)
{
	GPtrArray *joined = history_select(left, (TimeRange){0, UINT64_MAX});

	g_ptr_array_extend_and_steal(joined, history_select(right, (TimeRange){0, UINT64_MAX}));
	g_ptr_array_sort(joined, compare_middles);
	return joined;
}

/* By halves, so that no row is copied more than a few times. */
static Interval *sum_of(Interval *const *intervals, guint count)
{
	if (count == 1)
		return interval_ref(*intervals);

	g_autoptr(Interval) left = sum_of(intervals, count / 2);
	g_autoptr(Interval) right = sum_of(intervals + count / 2, count - count / 2);

	return interval_merge(left, right);
}

Interval *history_sum(const GPtrArray *history)
{
	if (!history_size(history))
		return interval_new((Interval){.rows = rows_new()});
	return sum_of((Interval *const *)history->pdata, history->len);
}
