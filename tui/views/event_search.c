#include "tui/views/event_search.h"

#include "tui/views/event_line.h"

#define EVENTS_PER_STEP 10000

struct EventSearch {
	Filter *filter;
	uint64_t from, to; /* the numbers that have been looked at */
	GArray *older;     /* matches from before the search began, newest first */
	GArray *newer;     /* and from after, oldest first */
	GString *text;
};

EventSearch *event_search_new(const char *text, const Timeline *timeline)
{
	uint64_t end = timeline_evicted(timeline) + timeline_length(timeline);
	EventSearch search = {filter_new(text),
	                      end,
	                      end,
	                      g_array_new(false, false, sizeof(uint64_t)),
	                      g_array_new(false, false, sizeof(uint64_t)),
	                      g_string_new(NULL)};
	return g_memdup2(&search, sizeof search);
}

void event_search_free(EventSearch *search)
{
	if (!search)
		return;
	filter_free(search->filter);
	g_array_unref(search->older);
	g_array_unref(search->newer);
	g_string_free(search->text, true);
	g_free(search);
}

const char *event_search_text(const EventSearch *search)
{
	return filter_text(search->filter);
}

static bool event_matches(EventSearch *search, const Event *event)
{
	const char *wanted = filter_text(search->filter);
	if (g_ascii_isdigit(*wanted) && !wanted[strspn(wanted, "0123456789")] &&
	    g_ascii_strtoull(wanted, NULL, 10) == event->tid)
		return true;
	g_string_assign(search->text, event->probe);
	event_append_values(search->text, event);
	return filter_matches(search->filter, search->text->str) || filter_matches(search->filter, event->comm) ||
	       filter_matches(search->filter, event->probe);
}

static void forget_before(EventSearch *search, uint64_t first)
{
	size_t gone = event_search_position(search, first);
	size_t older = MIN(gone, search->older->len);
	g_array_set_size(search->older, search->older->len - older);
	if (gone > older)
		g_array_remove_range(search->newer, 0, gone - older);
	search->from = MAX(search->from, first);
	search->to = MAX(search->to, first);
}

bool event_search_step(EventSearch *search, const Timeline *timeline)
{
	uint64_t first = timeline_evicted(timeline);
	uint64_t end = first + timeline_length(timeline);
	forget_before(search, first);
	for (int left = EVENTS_PER_STEP; left > 0 && (search->to < end || search->from > first); left--) {
		bool forwards = search->to < end;
		uint64_t number = forwards ? search->to++ : --search->from;
		if (event_matches(search, timeline_at(timeline, number - first)))
			g_array_append_val(forwards ? search->newer : search->older, number);
	}
	return search->to >= end && search->from == first;
}

size_t event_search_count(const EventSearch *search)
{
	return search->older->len + search->newer->len;
}

uint64_t event_search_at(const EventSearch *search, size_t index)
{
	size_t older = search->older->len;
	return index < older ? g_array_index(search->older, uint64_t, older - 1 - index)
	                     : g_array_index(search->newer, uint64_t, index - older);
}

size_t event_search_position(const EventSearch *search, uint64_t number)
{
	size_t low = 0;
	for (size_t high = event_search_count(search); low < high;) {
		size_t middle = low + (high - low) / 2;
		if (event_search_at(search, middle) < number)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}
