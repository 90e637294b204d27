#include "tui/views/strip.h"

#include "engine/system/arrays.h"
#include "symbols/error.h"
#include "tui/core/keymap.h"
#include "tui/core/time_range.h"
#include "tui/views/parts.h"
#include "tui/views/time_axis.h"
#include "tui/views/views.h"

#include <math.h>

/* The lines below the header that a strip needs, and those from which its bars are twice as high. */
#define LINES_FOR_STRIP 17
#define LINES_FOR_TALL_BARS 35
#define COLUMNS_FOR_KEYS 70
#define KEYS_WIDTH 9
#define LEVELS 8

struct Strip {
	Activity *activity;
	const char *name; /* of what that is about */
	Area bars;        /* with the axis below them; empty while the strip is not on the screen */
};

Strip *strip_new(void)
{
	return g_new0(Strip, 1);
}

void strip_free(Strip *strip)
{
	activity_free(strip->activity);
	g_free(strip);
}

static bool measures_anything(const Snapshot *snapshot)
{
	return count_probes(snapshot) > 0 || graphs_measured(snapshot);
}

/* The graph that the view shows, or else the selected probe, or else all of them, or else a profile. */
static GraphRequest choose_measure(Console *console)
{
	Pane *pane = console->last_view;
	unsigned measured = graphs_measured(console->whole);
	GraphRequest request = {.kind = GRAPH_STACKS};
	if (pane->view->describe_graph)
		pane->view->describe_graph(pane, &request);
	if (request.kind < GRAPH_STACKS && measured >> request.kind & 1)
		return request;
	if (count_probes(console->whole) == 0 && graphs_preferred(console->whole))
		return (GraphRequest){.kind = g_bit_nth_lsf(graphs_preferred(console->whole), -1)};
	const char *spec = console->focus->view == &latency_view || console->focus->view == &hist_view
	                       ? pane_selected_id(pane)
	                       : console->selected_id;
	const Probe *probe =
		count_probes(console->whole) == 1 ? probe_at(console->whole, 0) : find_probe(console->whole, spec);
	return (GraphRequest){GRAPH_STACKS, .spec = probe ? probe_id(probe) : NULL};
}

const Activity *strip_activity(Console *console, GError **error)
{
	Strip *strip = console->strip;
	console_update_panes(console);
	GraphRequest measure = choose_measure(console);
	const Probe *probe = find_probe(console->whole, measure.spec);
	g_autoptr(Activity) earlier = strip->activity;
	strip->activity = activity_new(console->whole, measure.kind, measure.spec, earlier);
	strip->name = measure.kind < GRAPH_STACKS ? graph_types[measure.kind].title
	              : probe                     ? probe->name
	                                          : "all attached";
	if (strip->activity->periods->len > 0 && measures_anything(console->whole))
		return strip->activity;
	g_set_error(error, PROBETOP_ERROR, ERROR_NOT_FOUND, "%s",
	            !measures_anything(console->whole) ? "Nothing has been measured, so there is no history."
	            : console->viewing                 ? "This session has no history, only its totals."
	                                               : "There is no history until the first interval ends.");
	return NULL;
}

/* The period with the highest rate in each column, so that squeezing never hides a spike; NULL in a gap. */
static const Period **fill_columns(const Activity *activity, const TimeAxis *axis)
{
	const Period **highest = g_new0(const Period *, axis->width);
	ARRAY_FOREACH (const Period, period, activity->periods) {
		Columns columns = time_axis_columns(axis, period->time);
		for (int i = columns.first; i < columns.end; i++)
			if (!highest[i] || period->rate > highest[i]->rate)
				highest[i] = period;
	}
	return highest;
}

static void draw_bars(const Console *console, const TimeAxis *axis, Area area)
{
	static const char *const blocks[LEVELS + 1] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
	const Activity *activity = console->strip->activity;
	g_autofree const Period **highest = fill_columns(activity, axis);
	Columns chosen = time_range_is_chosen(console) ? time_axis_columns(axis, console->range) : (Columns){0};
	int rows = area.height;
	for (int row = rows - 1; row >= 0; row--) {
		Pen pen = area_take_line(&area);
		for (int i = 0; i < axis->width; i++) {
			double share = highest[i] && highest[i]->rate > 0 ? highest[i]->rate / activity->peak : 0;
			long eighths = share > 0 ? MAX(lround(share * LEVELS * rows), 1) : 0;
			bool is_chosen = i >= chosen.first && i < chosen.end;
			bool is_idle = highest[i] && eighths == 0 && row == 0;
			pen_write(&pen,
			          is_chosen ? STYLE_MATCH
			          : is_idle ? STYLE_BORDER
			                    : STYLE_BAR,
			          is_idle ? "_" : blocks[CLAMP(eighths - (long)row * LEVELS, 0, LEVELS)]);
		}
	}
}

/* What a full bar stands for. */
static void draw_peak(const Activity *activity, Pen *pen)
{
	uint64_t peak = (uint64_t)fmin(activity->peak, 0x1p53);
	const struct {
		Figure figure;
		const char *unit;
	} peaks[] = {
		[ACTIVITY_HITS] = {units_rate((uint64_t)(fmin(activity->peak, 0x1p53) * 1e3), 1000000000000),
	                       " hits/s"},
		[ACTIVITY_TIME] = {units_duration(peak), "/s"},
		[ACTIVITY_SAMPLES] = {units_count(peak), " samples/s"},
		[ACTIVITY_BLOCKED] = {units_duration(peak), "/s"},
		[ACTIVITY_GROWTH] = {units_bytes(peak), "/s"},
	};
	pen_write(pen, STYLE_DIM,
	          activity->kind == ACTIVITY_TIME     ? "time ≤ "
	          : activity->kind == ACTIVITY_GROWTH ? "grew ≤ "
	                                              : "≤ ");
	pen_write(pen, STYLE_NUMBER, peaks[activity->kind].figure.text);
	pen_write(pen, STYLE_DIM, peaks[activity->kind].unit);
}

static void draw_key(const Console *console, Pen pen, const char *command, const char *label)
{
	g_autofree char *key = keymap_key_for(console->keymap, pane_innermost(console->focus)->view, command);
	if (!key)
		return;
	pen_write(&pen, STYLE_KEY, key);
	pen_format(&pen, STYLE_DIM, " %s", label);
}

static void draw_keys(const Console *console, Area area)
{
	draw_key(console, area_take_line(&area), "history worst", "worst");
	if (area.height > 1 || !time_range_is_chosen(console))
		draw_key(console, area_take_line(&area), "history back", "back");
	if (time_range_is_chosen(console))
		draw_key(console, area_take_line(&area), "history live", console->viewing ? "all" : "live");
}

void strip_draw(Console *console, Area *area)
{
	Strip *strip = console->strip;
	strip->bars = (Area){0};
	if (area->height < LINES_FOR_STRIP || !measures_anything(console->whole) ||
	    (!console->whole->history && !console->viewing))
		return;
	g_autoptr(GError) reason = NULL;
	const Activity *activity = strip_activity(console, &reason);
	int height = !activity && console->viewing ? 1 : area->height < LINES_FOR_TALL_BARS ? 2 : 3;
	Area own = {area->x + 1, area->y, area->width - 2, height};
	area->y += height;
	area->height -= height;
	if (!activity) {
		area_write(&own, STYLE_DIM, reason->message);
		return;
	}

	int left = own.width >= 120 ? 24 : 17;
	int right = own.width >= COLUMNS_FOR_KEYS ? KEYS_WIDTH : 0;
	strip->bars = (Area){own.x + left + 1, own.y, own.width - left - 1 - right, height};
	TimeAxis axis = time_axis_new(console->whole, strip->bars.width);
	Area label = {own.x, own.y + height - 2, left, 2};
	Pen name = area_take_line(&label);
	draw_scoped_name(&name, STYLE_STRONG, strip->name, NULL);
	Pen peak = area_take_line(&label);
	draw_peak(activity, &peak);
	draw_bars(console, &axis, (Area){strip->bars.x, own.y, axis.width, height - 1});
	time_axis_draw(&axis,
	               (Pen){.x = strip->bars.x, .y = own.y + height - 1, .end = strip->bars.x + axis.width},
	               console->range, time_range_of_baseline(console));
	draw_keys(console, (Area){strip->bars.x + axis.width + 2, own.y, right - 2, height});
}

bool strip_click(Console *console, int x, int y)
{
	Area bars = console->strip->bars;
	if (!area_contains(bars, x, y))
		return false;
	const Activity *activity = strip_activity(console, NULL);
	TimeAxis axis = time_axis_new(console->whole, bars.width);
	g_autofree const Period **highest = activity ? fill_columns(activity, &axis) : NULL;
	if (highest && highest[x - bars.x])
		time_range_show(console, highest[x - bars.x]->time);
	else
		time_range_show_all(console);
	return true;
}
