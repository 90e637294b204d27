#include "tui/views/event_nesting.h"

#define EVENTS_AHEAD 50000

/* Going back in time, leaves the starts of the calls that an event lies within. */
static void drop_later_calls(GArray *starts, uint64_t start_ns)
{
	while (starts->len > 0 && g_array_index(starts, uint64_t, starts->len - 1) > start_ns)
		g_array_set_size(starts, starts->len - 1);
}

guint event_tail_callers(const Timeline *timeline, size_t index)
{
	const Event *event = timeline_at(timeline, index);
	guint count = 0;

	while (index-- > 0 && timeline_at(timeline, index)->time_ns == event->time_ns)
		count += timeline_at(timeline, index)->tid == event->tid &&
		         event_start_ns(timeline_at(timeline, index)) < event_start_ns(event);
	return count;
}

GPtrArray *event_depths(const Timeline *timeline, size_t first, size_t count)
{
	g_autoptr(GHashTable) by_thread = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	GPtrArray *depths = g_ptr_array_new();
	GArray *starts = NULL;

	g_ptr_array_set_size(depths, (int)count);
	for (size_t i = first; i < first + count; i++)
		g_hash_table_insert(by_thread, GUINT_TO_POINTER(timeline_at(timeline, i)->tid),
		                    g_array_new(FALSE, FALSE, sizeof(uint64_t)));
	for (size_t i = MIN(timeline_length(timeline), first + count + EVENTS_AHEAD), tid = SIZE_MAX;
	     i-- > first;) {
		const Event *event = timeline_at(timeline, i);
		uint64_t start_ns = event_start_ns(event);

		if (event->tid != tid)
			starts = g_hash_table_lookup(by_thread, GUINT_TO_POINTER(tid = event->tid));
		if (!starts || event->kind == EVENT_UNFINISHED)
			continue;
		drop_later_calls(starts, start_ns);
		if (i < first + count)
			depths->pdata[i - first] = GUINT_TO_POINTER(starts->len + event_tail_callers(timeline, i));
		if (event->kind == EVENT_RETURNED)
			g_array_append_val(starts, start_ns);
	}
	return depths;
}
