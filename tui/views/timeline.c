/* The Timeline view: calls, markers and tracepoints in the order in which they happened. */
#include "engine/export/units.h"
#include "engine/system/arrays.h"
#include "tui/core/keymap.h"
#include "tui/core/narrowing.h"
#include "tui/views/event_line.h"
#include "tui/views/event_nesting.h"
#include "tui/views/event_search.h"
#include "tui/views/parts.h"
#include "tui/views/views.h"

typedef struct {
	EventSearch *search; /* NULL without a filter */
	bool searching;
	bool around;         /* the matches are shown among all the other events */
	uint64_t started_ns; /* of the results that the search is about */
	uint64_t end;
	uint64_t evicted;
	const GroupKey *group; /* only ever compared */
} Events;

enum {
	TIME,
	DELTA,
	CPU,
	THREAD,
	WHAT,
	DURATION
};

static const Column COLUMNS[] = {
	[TIME] = {"time", .width = 10, .grow = 1, .limit = 12, .right_aligned = true},
	[DELTA] = {"delta", .width = 6, .grow = 1, .limit = 7, .drop = 2, .right_aligned = true},
	[CPU] = {"cpu", .width = 3, .drop = 3, .right_aligned = true},
	[THREAD] = {"thread", .width = 13, .grow = 2, .limit = 23, .drop = 1},
	[WHAT] = {"probe and values", .width = 44, .grow = 10},
	[DURATION] = {"took", .width = 6, .grow = 1, .limit = 10, .right_aligned = true},
};

static bool shows_only_matches(const Pane *pane)
{
	const Events *events = pane->state;
	return events->search && !events->around;
}

static uint64_t row_key(Pane *pane, size_t index)
{
	if (shows_only_matches(pane))
		return event_search_at(((Events *)pane->state)->search, index);
	return timeline_evicted(pane->snapshot->timeline) + index;
}

static const Event *event_at(Pane *pane, size_t index)
{
	const Timeline *timeline = pane->snapshot->timeline;
	return timeline_at(timeline, row_key(pane, index) - timeline_evicted(timeline));
}

static void clear_state(Pane *pane)
{
	g_clear_pointer(&((Events *)pane->state)->search, event_search_free);
}

static void update(Pane *pane, G_GNUC_UNUSED const Snapshot *before)
{
	Events *events = pane->state;
	const Timeline *timeline = pane->snapshot->timeline;
	uint64_t end = timeline_evicted(timeline) + timeline_length(timeline);
	bool cleared = pane->snapshot->started_ns != events->started_ns || end < events->end;
	/* A group's events are numbered afresh whenever older ones are evicted. */
	const GroupKey *group = narrowing_group(pane->console, NULL);
	cleared |= group != events->group || (group && timeline_evicted(timeline) != events->evicted);
	events->group = group;
	events->evicted = timeline_evicted(timeline);
	events->started_ns = pane->snapshot->started_ns;
	events->end = end;
	pane->anchored &= !cleared;

	const char *wanted = pane->filter ? filter_text(pane->filter) : NULL;
	if (cleared || g_strcmp0(wanted, events->search ? event_search_text(events->search) : NULL) != 0) {
		clear_state(pane);
		events->search = wanted ? event_search_new(wanted, timeline) : NULL;
		events->around = false;
	}
	events->searching = events->search && !event_search_step(events->search, timeline);
	if (events->searching)
		pane_changed(pane);
	pane->rows = shows_only_matches(pane) ? event_search_count(events->search) : timeline_length(timeline);
}

static bool has_gaps(const Snapshot *snapshot)
{
	ARRAY_FOREACH (const Probe, probe, snapshot->probes)
		if (probe->measures & MEASURE_EVENTS && probe_is_estimated(probe, false))
			return true;
	return false;
}

static void draw_caption(Pane *pane, Pen *pen)
{
	const Events *events = pane->state;
	const Timeline *timeline = pane->snapshot->timeline;
	const Probe *grouped = events->group ? find_probe(pane->snapshot, pane->console->selected_id) : NULL;
	if (grouped)
		draw_caption_probe(pane, pen, grouped);
	if (events->search)
		pen_format(pen, STYLE_DIM, " %zu%s of", event_search_count(events->search),
		           events->searching ? "…" : "");
	if (timeline_length(timeline) || events->search)
		pen_format(pen, STYLE_DIM, " %zu event%s ", timeline_length(timeline),
		           timeline_length(timeline) == 1 ? "" : "s");
	if (has_gaps(pane->snapshot))
		pen_write(pen, STYLE_WARNING, " in slices only ");
	if (events->around)
		pen_write(pen, STYLE_MATCH, " in context ");
	if (timeline_evicted(timeline))
		pen_format(pen, STYLE_WARNING, " %s evicted ", units_count(timeline_evicted(timeline)).text);
	if (!pane->snapshot->is_range)
		draw_following(pane, pen);
}

static char *explain_empty(Pane *pane)
{
	if (pane->filter && timeline_length(pane->snapshot->timeline))
		return ((Events *)pane->state)->searching ? g_strdup("Searching…") : NULL;
	if (pane->snapshot->is_range && timeline_length(pane->console->whole->timeline))
		return explain_range(pane, timeline_evicted(pane->snapshot->timeline) ? "events are left" : "events");
	if (pane->console->viewing)
		return g_strdup("No events were saved.");
	ARRAY_FOREACH (const Probe, probe, pane->snapshot->probes) {
		if (probe_is_live(probe) && (probe->measures & MEASURE_EVENTS))
			return explain_idle(pane) ?: g_strdup("No events yet.");
	}
	return g_strdup_printf("%s on a function, marker or tracepoint in the Probes view lists each hit here.\n"
	                       "Or type a spec, as in :events t:sched:*",
	                       key_for(pane->console, &probes_view, "events"));
}

static void set_columns(G_GNUC_UNUSED Pane *pane, Table *table)
{
	table_set(table, COLUMNS, G_N_ELEMENTS(COLUMNS));
}

static const Probe *probe_of(const Pane *pane, const Event *event)
{
	ARRAY_FOREACH (const Probe, probe, pane->snapshot->probes) {
		if (probe_event_name(probe) == event->probe)
			return probe;
	}
	return NULL;
}

static SortKey sort_key(Pane *pane, size_t index, size_t column)
{
	const Event *event = event_at(pane, index);
	if (column == THREAD || column == WHAT)
		return column == THREAD ? (SortKey){-(double)event->tid, event->comm}
		                        : (SortKey){.text = event->probe};
	const double figures[] = {
		[TIME] = (double)event->time_ns,
		[DELTA] = index ? (double)(int64_t)(event->time_ns - event_at(pane, index - 1)->time_ns) : 0,
		[CPU] = event->cpu,
		[DURATION] = (double)(int64_t)event->duration_ns,
	};
	return (SortKey){.number = figures[column]};
}

/* A call stands above the one that made it, and further in. Rows that are picked or sorted have no such
 * order. */
static void draw_nesting(Pane *pane, size_t index, Pen *pen)
{
	if (shows_only_matches(pane) || pane->order)
		return;
	if (!pane->row_cache)
		pane->row_cache = event_depths(pane->snapshot->timeline, pane->top,
		                               MIN(pane->rows - pane->top, (size_t)pane->list.height));

	int depth = GPOINTER_TO_INT(pane->row_cache->pdata[index - pane->top]);

	if (depth == 0)
		return;
	pen_skip(pen, MIN(2 * (depth - 1), pen_room(pen) / 3));
	pen_write(pen, STYLE_DIM, event_tail_callers(pane->snapshot->timeline, index) ? "└ " : "┌ ");
}

static void draw_row(Pane *pane, size_t index, TableRow *row)
{
	const Event *event = event_at(pane, index);
	event_draw_time(row_pen(row, TIME), event, pane->console->whole);
	if (index > 0 && event->time_ns >= event_at(pane, index - 1)->time_ns)
		row_write(row, DELTA, STYLE_NUMBER,
		          units_duration(event->time_ns - event_at(pane, index - 1)->time_ns).text);
	g_autofree char *cpu = g_strdup_printf("%u", event->cpu);
	row_write(row, CPU, STYLE_DIM, cpu);
	event_draw_thread(row_pen(row, THREAD), event, pane->filter);

	const Probe *probe = probe_of(pane, event);
	Pen what = row_pen(row, WHAT);

	draw_nesting(pane, index, &what);

	int name_room = MAX(pen_room(&what) - event_values_width(event), pen_room(&what) / 3);
	Pen name = pen_take(&what, MIN(text_width(event->probe), name_room));
	draw_scoped_name(&name, probe && is_kernel_kind(probe->kind) ? STYLE_KERNEL : STYLE_STRONG, event->probe,
	                 pane->filter);
	if (event->kind == EVENT_UNFINISHED)
		pen_write(&what, STYLE_WARNING, " [unfinished]");
	event_draw_values(&what, event, pane->filter, pane->shift);
	if (event->kind == EVENT_RETURNED)
		row_write(row, DURATION, STYLE_NUMBER, units_duration(event->duration_ns).text);
	else if (event->kind == EVENT_NO_ENTRY)
		row_write(row, DURATION, STYLE_WARNING, "?");
}

static int details_height(G_GNUC_UNUSED Pane *pane, Area area)
{
	return area.height >= 30 ? 4 : area.height >= 14 ? 3 : 0;
}

static void draw_details(Pane *pane, Area area)
{
	event_draw_details(area, event_at(pane, pane->selected));
}

static const char *row_spec(Pane *pane, size_t index)
{
	const Probe *probe = probe_of(pane, event_at(pane, index));
	return probe ? probe_id(probe) : NULL;
}

static void select_in_middle(Pane *pane, size_t row)
{
	pane_select(pane, row);
	pane->top = pane->selected - MIN(pane->selected, (size_t)pane->list.height / 2);
}

/* False if the pane is like that already. */
static bool show_around(Pane *pane, bool around)
{
	Events *events = pane->state;
	if (!events->search || events->around == around || pane->rows == 0)
		return false;
	uint64_t number = row_key(pane, pane->selected);
	events->around = around;
	const Timeline *timeline = pane->snapshot->timeline;
	pane->rows = around ? timeline_length(timeline) : event_search_count(events->search);
	select_in_middle(pane, around ? number - timeline_evicted(timeline)
	                              : event_search_position(events->search, number));
	return true;
}

static bool open_row(Pane *pane)
{
	return show_around(pane, true);
}

static bool back(Pane *pane)
{
	return show_around(pane, false);
}

static bool find_next(Pane *pane, bool backwards)
{
	const Events *events = pane->state;
	size_t count = events->around ? event_search_count(events->search) : 0;
	if (count == 0)
		return false;
	size_t position = event_search_position(events->search, row_key(pane, pane->selected) + !backwards);
	uint64_t number = event_search_at(events->search, (position + (backwards ? count - 1 : 0)) % count);
	select_in_middle(pane, number - timeline_evicted(pane->snapshot->timeline));
	return true;
}

const View timeline_view = {
	.name = "timeline",
	.title = "Timeline",
	.follows = true,
	.bindings = "bind 4 view timeline\n",
	.hints = (const Hint[]){{"search", "search"},
                            {"open", "context"},
                            {"move last", "follow"},
                            {"back", "back"},
                            {"next-match", "next"},
                            {"edit", "values"},
                            {"freeze", "freeze"},
                            {"clear", "clear"},
                            {0}},
	.state_size = sizeof(Events),
	.clear_state = clear_state,
	.group_use = SHOWS_GROUP_EVENTS,
	.update = update,
	.draw_caption = draw_caption,
	.explain_empty = explain_empty,
	.set_columns = set_columns,
	.draw_row = draw_row,
	.sort_key = sort_key,
	.details_height = details_height,
	.draw_details = draw_details,
	.row_key = row_key,
	.row_spec = row_spec,
	.open = open_row,
	.back = back,
	.find_next = find_next,
};
