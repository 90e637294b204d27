#include "engine/results/range.h"

#include "engine/results/figures.h"
#include "symbols/error.h"

static bool is_within(const Event *event, const void *data)
{
	const TimeRange *time = data;

	return event->time_ns >= time->from_ns && event->time_ns < time->to_ns;
}

/* Events may come a little before the first interval or after the last, and belong to those. */
static Timeline *events_within(const Snapshot *whole, TimeRange time)
{
	const Timeline *events = whole->timeline;
	TimeRange all = history_extent(whole->history);
	TimeRange wanted = {time.from_ns > all.from_ns ? time.from_ns : 0,
	                    time.to_ns < all.to_ns ? time.to_ns : UINT64_MAX};
	bool may_lack_some = !timeline_length(events) || wanted.from_ns <= timeline_at(events, 0)->time_ns;

	return timeline_filter(events, is_within, &wanted, may_lack_some ? timeline_evicted(events) : 0);
}

Snapshot *snapshot_range(const Snapshot *whole, TimeRange range)
{
	g_autoptr(GPtrArray) history = history_select(whole->history, range);

	if (history->len == 0)
		return NULL;

	Snapshot *part = snapshot_share(whole);
	g_autoptr(Interval) sum = history_sum(history);
	g_autoptr(Totals) totals = totals_new();

	g_ptr_array_unref(part->history);
	part->history = g_ptr_array_ref(history);
	part->timeline = events_within(whole, sum->time);
	part->is_range = true;
	part->started_ns = sum->time.from_ns;
	part->started_unix_ns = snapshot_unix_ns(whole, part->started_ns);
	part->elapsed_ns = 0;
	for (guint i = 0; i < history->len; i++) {
		TimeRange time = ((const Interval *)history->pdata[i])->time;

		part->elapsed_ns += time.to_ns - time.from_ns;
	}
	part->interval_ns = part->elapsed_ns;
	part->heap.recent_ns = 0;
	totals_add(totals, sum, sum);
	figures_fill_probes(part->probes, totals, history);
	figures_fill_run(part, totals);
	return part;
}

Snapshot *snapshot_range_from_start(const Snapshot *whole, TimeRange offsets, GError **error)
{
	TimeRange all = history_extent(whole->history);
	uint64_t length_ns = all.to_ns - all.from_ns;
	Snapshot *part = snapshot_range(whole, (TimeRange){all.from_ns + MIN(offsets.from_ns, length_ns),
	                                                   all.from_ns + MIN(offsets.to_ns, length_ns + 1)});

	if (!history_size(whole->history))
		g_set_error(
			error, PROBETOP_ERROR, ERROR_NOT_FOUND,
			"These results have no history to take a range from; sessions of probetop 0.1 keep only totals.");
	else if (!part && offsets.from_ns >= length_ns)
		g_set_error(error, PROBETOP_ERROR, ERROR_NOT_FOUND,
		            "The history ends after %.1f s, before that range begins.", (double)length_ns / 1e9);
	else if (!part)
		g_set_error(
			error, PROBETOP_ERROR, ERROR_NOT_FOUND,
			"That range holds the middle of none of the history's %u intervals, which cover %.1f s; widen "
			"it.",
			whole->history->len, (double)length_ns / 1e9);
	return part;
}
