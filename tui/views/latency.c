/* The Latency view: how long each timed function takes, with the selected one's histogram. */
#include "engine/export/units.h"
#include "engine/results/slowest.h"
#include "engine/system/arrays.h"
#include "tui/core/keymap.h"
#include "tui/core/narrowing.h"
#include "tui/views/estimates.h"
#include "tui/views/event_line.h"
#include "tui/views/heat_map.h"
#include "tui/views/histogram.h"
#include "tui/views/parts.h"
#include "tui/views/path_line.h"
#include "tui/views/views.h"

#include <inttypes.h>

#define SMALL_DETAILS_LINES 4
/* A lower pane is given the screen when the heat map is switched on. */
#define HEAT_MAP_LINES 10
#define WIDE_DETAILS_COLUMNS 84

typedef struct {
	GPtrArray *probes;
	char *followed_id; /* that the selection last followed */
	bool as_heat_map;
} Timings;

enum {
	NAME,
	CALLS,
	RATE,
	MINIMUM,
	MEAN,
	P50,
	P50_CHANGE,
	P90,
	P99,
	P99_CHANGE,
	MAXIMUM,
	TREND
};

static const Column COLUMNS[] = {
	[NAME] = {"name", .width = 12, .grow = 2},
	[CALLS] = {"calls", .width = 5, .right_aligned = true},
	[RATE] = {"/s", .width = 5, .drop = 5, .right_aligned = true},
	[MINIMUM] = {"min", .width = 6, .grow = 1, .limit = 7, .drop = 6, .right_aligned = true},
	[MEAN] = {"mean", .width = 6, .grow = 1, .limit = 7, .drop = 3, .right_aligned = true},
	[P50] = {"p50", .width = 6, .grow = 1, .limit = 7, .right_aligned = true},
	[P50_CHANGE] = {"Δp50", .width = 6, .drop = 1, .right_aligned = true},
	[P90] = {"p90", .width = 6, .grow = 1, .limit = 7, .drop = 7, .right_aligned = true},
	[P99] = {"p99", .width = 6, .grow = 1, .limit = 7, .right_aligned = true},
	[P99_CHANGE] = {"Δp99", .width = 6, .drop = 1, .right_aligned = true},
	[MAXIMUM] = {"max", .width = 6, .grow = 1, .limit = 7, .drop = 2, .right_aligned = true},
	[TREND] = {"trend", .width = 8, .grow = 1, .limit = TREND_LENGTH, .drop = 4, .right_aligned = true},
};

static const Probe *timed_probe(const Pane *pane, size_t index)
{
	return ((Timings *)pane->state)->probes->pdata[index];
}

static const Latency *latency_of(const Probe *probe)
{
	static const Latency none;
	return probe->latency ?: &none;
}

static const Histogram *shown_histogram(const Pane *pane, const Probe *probe)
{
	return pane->console->recent_only ? &latency_of(probe)->recent : &latency_of(probe)->total;
}

static void clear_state(Pane *pane)
{
	Timings *timings = pane->state;
	g_clear_pointer(&timings->probes, g_ptr_array_unref);
	g_free(timings->followed_id);
}

static void update(Pane *pane, G_GNUC_UNUSED const Snapshot *before)
{
	Timings *timings = pane->state;
	const char *selected = pane->console->selected_id;
	if (g_strcmp0(selected, timings->followed_id) != 0) {
		g_free(timings->followed_id);
		timings->followed_id = g_strdup(selected);
		pane->anchored = false;
	}
	g_clear_pointer(&timings->probes, g_ptr_array_unref);
	timings->probes = g_ptr_array_new();
	pane->default_row = 0;
	ARRAY_FOREACH (const Probe, probe, pane->snapshot->probes) {
		bool timed = probe->latency || (probe_is_live(probe) && (probe->measures & MEASURE_LATENCY));
		if (!timed || !filter_matches(pane->filter, probe->name))
			continue;
		if (g_strcmp0(probe_id(probe), selected) == 0)
			pane->default_row = timings->probes->len;
		g_ptr_array_add(timings->probes, (void *)probe);
	}
	pane->rows = timings->probes->len;
	pane->keeps_default = find_probe(pane->snapshot, selected) != NULL;
}

static void draw_caption(Pane *pane, Pen *pen)
{
	if (pane->rows == 0)
		return;
	const Probe *probe = timed_probe(pane, pane->selected);
	const Latency *latency = latency_of(probe);
	draw_caption_probe(pane, pen, probe);
	if (latency->unfinished)
		pen_format(pen, STYLE_WARNING, " %" PRIu64 " unfinished ", latency->unfinished);
	if (latency->cut_short)
		pen_format(pen, STYLE_WARNING, " ~%" PRIu64 " long calls left out ", latency->cut_short);
	if (latency->unmatched_ends)
		pen_format(pen, STYLE_WARNING, " %" PRIu64 " unmatched ends ", latency->unmatched_ends);
	if (latency->floor_ns)
		pen_format(pen, STYLE_DIM, " floor %s ", units_duration(latency->floor_ns).text);
	draw_window(pane, pen);
}

static char *explain_empty(Pane *pane)
{
	if (pane->filter)
		return NULL;
	if (pane->console->viewing)
		return g_strdup("No latency was saved.");
	return g_strdup_printf("%s times each call of the selected function.",
	                       key_for(pane->console, &probes_view, "latency"));
}

static void set_columns(Pane *pane, Table *table)
{
	table_set(table, COLUMNS, G_N_ELEMENTS(COLUMNS));
	table->columns[CALLS].width += estimates_room(pane);
	table->columns[RATE].width += estimates_room(pane);
	table->usual = CALLS;
	table->columns[P50_CHANGE].hidden = table->columns[P99_CHANGE].hidden = !pane->console->baseline;

	/* Long names may claim a quarter of the pane, since a class can be all that tells two methods apart. */
	Column *name = &table->columns[NAME];
	int most = pane->frame.width / 4;
	for (size_t i = 0; i < pane->rows && name->width < most; i++)
		name->width = CLAMP(probe_name_width(timed_probe(pane, i)), name->width, most);
}

static void draw_duration(const TableRow *row, size_t column, uint64_t ns, uint64_t floor_ns)
{
	/* So near the floor, it is mostly the probe's own time. */
	Style style = ns < 2 * floor_ns ? STYLE_DIM : column == P50 || column == P99 ? STYLE_NUMBER : STYLE_TEXT;
	row_write(row, column, style, units_duration(ns).text);
}

static void draw_changes(const Pane *pane, const TableRow *row, const Probe *probe, const Histogram *now)
{
	const Probe *former = find_in_baseline(pane, probe);
	const Histogram *before = former ? &latency_of(former)->total : &(Histogram){0};
	draw_change(row, P50_CHANGE, (double)histogram_percentile(before, 0.5),
	            (double)histogram_percentile(now, 0.5));
	draw_change(row, P99_CHANGE, (double)histogram_percentile(before, 0.99),
	            (double)histogram_percentile(now, 0.99));
}

static void draw_row(Pane *pane, size_t index, TableRow *row)
{
	const Probe *probe = timed_probe(pane, index);
	const Latency *latency = latency_of(probe);
	const Histogram *histogram = shown_histogram(pane, probe);
	bool live = probe_is_live(probe) && (probe->measures & MEASURE_LATENCY);
	Pen name = row_pen(row, NAME);
	draw_probe_or_group(pane, &name, live ? STYLE_TEXT : STYLE_DIM, probe);
	row_write(row, CALLS, STYLE_NUMBER, estimates_mark(pane, probe, units_count(histogram->count)).text);
	row_write(row, RATE, STYLE_TEXT,
	          calls_per_second(pane, probe, latency->total.count, latency->recent.count).text);

	Pen trend = row_pen(row, TREND);
	size_t length = MIN(pen_room(&trend), TREND_LENGTH);
	sparkline_draw(&trend, latency->trend_ns + TREND_LENGTH - length, length);
	if (histogram->count == 0)
		return;
	draw_duration(row, MINIMUM, histogram->min, latency->floor_ns);
	draw_duration(row, MEAN, histogram->sum / histogram->count, latency->floor_ns);
	draw_duration(row, P50, histogram_percentile(histogram, 0.5), latency->floor_ns);
	draw_duration(row, P90, histogram_percentile(histogram, 0.9), latency->floor_ns);
	draw_duration(row, P99, histogram_percentile(histogram, 0.99), latency->floor_ns);
	draw_duration(row, MAXIMUM, histogram->max, latency->floor_ns);
	if (pane->console->baseline)
		draw_changes(pane, row, probe, histogram);
}

/* All that the list leaves, but half of a pane that has room for bars. */
static int details_height(Pane *pane, Area area)
{
	int left = area.height - 2 - (int)MIN(pane->rows, (size_t)area.height);
	if (left >= SMALL_DETAILS_LINES || area.height >= 2 * SMALL_DETAILS_LINES + 2)
		return MAX(left, area.height / 2);
	return left > 0;
}

static void draw_slowest(const Pane *pane, const Probe *probe, Area area)
{
	Pen heading = area_take_line(&area);
	SlowestCalls slowest =
		slowest_calls(pane->snapshot, probe, narrowing_group(pane->console, probe), MAX(area.height, 0));
	g_autoptr(GPtrArray) calls = slowest.calls;
	pen_write(&heading, STYLE_HEADING, "slowest calls");
	for (guint i = 0; i < calls->len; i++) {
		const SlowCall *call = calls->pdata[i];
		bool is_unsure = call->event.duration_ns < slowest.unsure_ns;
		if (is_unsure && i + 1 == calls->len)
			pen_format(&heading, STYLE_DIM, "  not all under %s", units_duration(slowest.unsure_ns).text);
		Pen line = area_take_line(&area);
		Pen duration = pen_take(&line, 6);
		pen_write_right(&duration, is_unsure ? STYLE_DIM : STYLE_NUMBER,
		                units_duration(call->event.duration_ns).text);
		pen_format(&line, STYLE_DIM, " %7u", call->event.tid);
		if (call->event.argument_count || call->event.result || !call->path) {
			event_draw_values(&line, &call->event, NULL, 0);
		} else {
			pen_skip(&line, 1);
			path_line_draw(&line, call->path, NULL, 0);
		}
	}
}

static void draw_details(Pane *pane, Area area)
{
	const Probe *probe = timed_probe(pane, pane->selected);
	const Latency *latency = latency_of(probe);
	const Histogram *histogram = shown_histogram(pane, probe);
	if (((Timings *)pane->state)->as_heat_map) {
		heat_map_draw(pane->console, probe, area);
		return;
	}
	if (histogram->count == 0) {
		g_autofree char *idle = explain_range(pane, "calls") ?: explain_idle(pane);
		area_write_centred(area, STYLE_DIM, idle ?: "No call has returned yet.");
		return;
	}
	if (area.height < SMALL_DETAILS_LINES) {
		Pen line = area_take_line(&area);
		histogram_draw_small(histogram, &line, area.width);
		return;
	}
	if (latency->floor_ns && area.height > 2 * SMALL_DETAILS_LINES) {
		Pen last = {.x = area.x, .y = area.y + --area.height, .end = area.x + area.width};
		pen_format(&last, STYLE_DIM, "Each figure includes about %s of the probe's own time.",
		           units_duration(latency->floor_ns).text);
	}
	if (area.width >= WIDE_DETAILS_COLUMNS && array_length(latency->slowest)) {
		int right = area.width * 9 / 20;
		area.width -= right + 2;
		draw_slowest(pane, probe, (Area){area.x + area.width + 2, area.y, right, area.height});
	}
	histogram_draw(histogram, latency->floor_ns, area);
}

static const char *row_spec(Pane *pane, size_t index)
{
	return probe_id(timed_probe(pane, index));
}

static SortKey sort_key(Pane *pane, size_t index, size_t column)
{
	static const double shares[] = {
		[P50] = 0.5, [P50_CHANGE] = 0.5, [P90] = 0.9, [P99] = 0.99, [P99_CHANGE] = 0.99};
	const Probe *probe = timed_probe(pane, index);
	const Latency *latency = latency_of(probe);
	const Histogram *histogram = shown_histogram(pane, probe);
	switch (column) {
	case NAME:
		return (SortKey){.text = probe->name};
	case CALLS:
		return (SortKey){.number = (double)histogram->count};
	case RATE:
		return (SortKey){
			.number = calls_rate(pane, probe, (double)latency->total.count, (double)latency->recent.count)};
	case MINIMUM:
	case MAXIMUM:
		return (SortKey){.number = (double)(column == MINIMUM ? histogram->min : histogram->max)};
	case MEAN:
	case TREND:
		return (SortKey){.number = (double)histogram_mean(column == MEAN ? histogram : &latency->recent)};
	default:
		break;
	}
	double now = (double)histogram_percentile(histogram, shares[column]);
	if (column != P50_CHANGE && column != P99_CHANGE)
		return (SortKey){.number = now};
	const Probe *former = find_in_baseline(pane, probe);
	double before = former ? (double)histogram_percentile(&latency_of(former)->total, shares[column]) : 0;
	return (SortKey){.number = change_factor(before, now)};
}

static uint64_t row_key(Pane *pane, size_t index)
{
	return key_add_text(0, row_spec(pane, index));
}

static bool open_row(Pane *pane)
{
	pane_select(pane, pane->selected);
	slowest_view_open(pane, timed_probe(pane, pane->selected));
	return true;
}

COMMAND(run_heat_map)
{
	Pane *pane = console_show(console, &latency_view);
	Timings *timings = pane->state;
	if (!switch_flag(&timings->as_heat_map, argument, error))
		return false;
	console->zoomed |= timings->as_heat_map && pane->frame.height < HEAT_MAP_LINES;
	return true;
}

const View latency_view = {
	.name = "latency",
	.title = "Latency",
	.placement = PLACEMENT_TILE,
	.commands = (const Command[]){{"heat-map", "[on|off]",
                                   "show durations over time in place of the histogram", .run = run_heat_map},
                                  {0}},
	.bindings = "bind 3 view latency\n"
				"bind H heat-map\n",
	.hints = (const Hint[]){{"open", "slowest calls"},
                            {"explain", "explain"},
                            {"heat-map", "heat map"},
                            {"zoom", "zoom"},
                            {"window", "window"},
                            {"focus", "pane"},
                            {"search", "search"},
                            {"edit", "condition"},
                            {"freeze", "freeze"},
                            {"clear", "clear"},
                            {0}},
	.state_size = sizeof(Timings),
	.flags = (const ViewFlag[]){{"heat-map", offsetof(Timings, as_heat_map)}, {0}},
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
