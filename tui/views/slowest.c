/* A function's slowest calls, opened from the Latency view. */
#include "engine/results/slowest.h"
#include "engine/export/units.h"
#include "engine/results/groups.h"
#include "tui/core/narrowing.h"
#include "tui/views/event_line.h"
#include "tui/views/parts.h"
#include "tui/views/path_line.h"
#include "tui/views/views.h"

#define DETAILS_LINES 4
#define CALLS_LISTED 1000

typedef struct {
	char *id;
	char *name;
	GPtrArray *calls;   /* SlowCall */
	GHashTable *labels; /* of the probe's groups; NULL if it is gone */
	uint64_t unsure_ns;
} Slowest;

enum {
	DURATION,
	TIME,
	THREAD,
	VALUES
};

static const Column COLUMNS[] = {
	[DURATION] = {"took", .width = 6, .right_aligned = true},
	[TIME] = {"time", .width = 11, .drop = 1, .right_aligned = true},
	[THREAD] = {"thread", .width = 14, .grow = 1, .limit = 24, .drop = 2},
	[VALUES] = {" values", .width = 40, .grow = 8},
};

void slowest_view_open(Pane *parent, const Probe *probe)
{
	Pane *pane = pane_push(parent, &slowest_view);
	*(Slowest *)pane->state =
		(Slowest){g_strdup(probe_id(probe)), g_strdup(probe->name), .calls = g_ptr_array_new()};
}

static void clear_state(Pane *pane)
{
	Slowest *slowest = pane->state;
	g_free(slowest->id);
	g_free(slowest->name);
	g_clear_pointer(&slowest->calls, g_ptr_array_unref);
	g_clear_pointer(&slowest->labels, g_hash_table_unref);
}

static const SlowCall *call_at(const Pane *pane, size_t index)
{
	return ((Slowest *)pane->state)->calls->pdata[index];
}

/* "" for a call that is in no group. */
static const char *label_of(const Slowest *slowest, const Event *event)
{
	return slowest->labels && event->group ? g_hash_table_lookup(slowest->labels, event->group) ?: "" : "";
}

static void update(Pane *pane, G_GNUC_UNUSED const Snapshot *before)
{
	Slowest *slowest = pane->state;
	const Probe *probe = find_probe(pane->snapshot, slowest->id);
	SlowestCalls found =
		slowest_calls(pane->snapshot, probe, narrowing_group(pane->console, probe), CALLS_LISTED);
	g_autoptr(GPtrArray) calls = found.calls;
	slowest->unsure_ns = found.unsure_ns;
	g_clear_pointer(&slowest->labels, g_hash_table_unref);
	slowest->labels = probe ? probe_group_labels(probe) : NULL;
	g_ptr_array_set_size(slowest->calls, 0);
	for (guint i = 0; i < calls->len; i++) {
		const SlowCall *call = calls->pdata[i];
		g_autoptr(GString) text = g_string_new(call->event.comm);
		g_string_append_printf(text, " %s", label_of(slowest, &call->event));
		event_append_values(text, &call->event);
		if (filter_matches(pane->filter, text->str))
			g_ptr_array_add(slowest->calls, (void *)call);
	}
	pane->rows = slowest->calls->len;
}

static void draw_caption(Pane *pane, Pen *pen)
{
	const Slowest *slowest = pane->state;
	const Probe *probe = find_probe(pane->snapshot, slowest->id);
	if (probe)
		draw_caption_probe(pane, pen, probe);
	else
		draw_caption_name(pen, slowest->name);
	pen_write(pen, STYLE_DIM, pane->snapshot->is_range ? " slowest calls " : " slowest calls since start ");
	if (pane->rows && call_at(pane, pane->rows - 1)->event.duration_ns < slowest->unsure_ns)
		pen_format(pen, STYLE_DIM, " not all under %s ", units_duration(slowest->unsure_ns).text);
}

static char *explain_empty(Pane *pane)
{
	return pane->filter ? NULL : explain_range(pane, "calls") ?: g_strdup("No call has returned yet.");
}

static void set_columns(G_GNUC_UNUSED Pane *pane, Table *table)
{
	table_set(table, COLUMNS, G_N_ELEMENTS(COLUMNS));
}

/* The key may be all that tells the calls apart. It gives way when the user scrolls to the values. */
static void draw_group(Pen *pen, const Pane *pane, const Event *event)
{
	const char *key = label_of(pane->state, event);
	if (!*key || pane->shift)
		return;
	pen_write(pen, STYLE_TEXT, " ");
	Pen part = pen_take(pen, MIN(text_width(key), pen_room(pen) * 3 / 4));
	filter_write(pane->filter, &part, STYLE_PLACE, key);
}

static void draw_row(Pane *pane, size_t index, TableRow *row)
{
	const Event *event = &call_at(pane, index)->event;
	bool is_unsure = event->duration_ns < ((Slowest *)pane->state)->unsure_ns;
	row_write(row, DURATION, is_unsure ? STYLE_DIM : STYLE_NUMBER, units_duration(event->duration_ns).text);
	event_draw_time(row_pen(row, TIME), event, pane->console->whole);
	event_draw_thread(row_pen(row, THREAD), event, pane->filter);
	Pen values = row_pen(row, VALUES);
	draw_group(&values, pane, event);
	event_draw_values(&values, event, pane->filter, pane->shift);
}

static int details_height(G_GNUC_UNUSED Pane *pane, Area area)
{
	return area.height >= 3 * DETAILS_LINES ? DETAILS_LINES : area.height >= 6;
}

static void draw_details(Pane *pane, Area area)
{
	const SlowCall *call = call_at(pane, pane->selected);
	Pen line = area_take_line(&area);
	if (call->path)
		path_line_draw(&line, call->path, NULL, 0);
	else
		pen_write(&line, STYLE_DIM, "Its stack was not recorded.");
	event_draw_details(area, &call->event);
}

static SortKey sort_key(Pane *pane, size_t index, size_t column)
{
	const Event *event = &call_at(pane, index)->event;
	if (column == THREAD)
		return (SortKey){-(double)event->tid, event->comm};
	const char *cursor = event->arguments, *name, *first = event->result;
	if (event->argument_count)
		event_next_argument(&cursor, &name, &first);
	if (column == VALUES)
		return (SortKey){.text = first};
	return (SortKey){.number = (double)(column == TIME ? event->time_ns : event->duration_ns)};
}

static uint64_t row_key(Pane *pane, size_t index)
{
	return key_add(call_at(pane, index)->event.time_ns, call_at(pane, index)->event.tid);
}

static const char *row_spec(Pane *pane, G_GNUC_UNUSED size_t index)
{
	return ((Slowest *)pane->state)->id;
}

static bool open_row(Pane *pane)
{
	const SlowCall *call = call_at(pane, pane->selected);
	g_autofree char *caption = g_strdup_printf("a call of %s", units_duration(call->event.duration_ns).text);
	if (call->path)
		path_view_open(pane, call->path, caption);
	return true;
}

const View slowest_view = {
	.name = "slowest",
	.title = "Slowest calls",
	.placement = PLACEMENT_INSIDE,
	.hints = (const Hint[]){{"open", "stack"},
                            {"explain", "explain"},
                            {"back", "back"},
                            {"zoom", "zoom"},
                            {"search", "search"},
                            {0}},
	.state_size = sizeof(Slowest),
	.clear_state = clear_state,
	.group_use = SHOWS_GROUP_FIGURES,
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
};
