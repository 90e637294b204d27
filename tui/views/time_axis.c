#include "tui/views/time_axis.h"

#include "engine/system/clock.h"

#include <math.h>
#include <time.h>

#define COLUMNS_FOR_AN_INTERVAL 2
#define TICK_GAP 4
#define DAY_SECONDS 86400

TimeAxis time_axis_new(const Snapshot *whole, int width)
{
	TimeRange extent = history_extent(whole->history);
	uint64_t longest_ns = 0;
	for (guint i = 0; !whole->finished && i < history_size(whole->history); i++) {
		TimeRange time = ((const Interval *)whole->history->pdata[i])->time;
		bool is_recent = i + 3 >= whole->history->len;
		longest_ns = MAX(longest_ns, is_recent ? time.to_ns - time.from_ns : 0);
	}
	width = MAX(width, 1);
	double column_ns =
		fmax((double)(extent.to_ns - extent.from_ns) / width, (double)longest_ns / COLUMNS_FOR_AN_INTERVAL);
	return (TimeAxis){whole, extent, fmax(column_ns, 1), width};
}

static int edge_at(const TimeAxis *axis, uint64_t time_ns)
{
	double offset_ns = (double)(MAX(time_ns, axis->extent.from_ns) - axis->extent.from_ns);
	return (int)lround(fmin(offset_ns / axis->column_ns, axis->width));
}

Columns time_axis_columns(const TimeAxis *axis, TimeRange time)
{
	int first = MIN(edge_at(axis, time.from_ns), axis->width - 1);
	return (Columns){first, MAX(edge_at(axis, time.to_ns), first + 1)};
}

Figure clock_figure(const Snapshot *whole, uint64_t time_ns)
{
	TimeRange extent = history_extent(whole->history);
	time_t seconds = (time_t)(snapshot_unix_ns(whole, time_ns) / NS_PER_SECOND);
	bool with_day = extent.to_ns - extent.from_ns > DAY_SECONDS * NS_PER_SECOND;
	struct tm local;
	Figure figure;
	if (!seconds || !localtime_r(&seconds, &local))
		g_snprintf(figure.text, sizeof figure.text, "%.0fs",
		           (double)(time_ns - MIN(time_ns, extent.from_ns)) / 1e9);
	else
		strftime(figure.text, sizeof figure.text, with_day ? "%m-%d %T" : "%T", &local);
	return figure;
}

char *describe_range(const Snapshot *whole, TimeRange range)
{
	return g_strdup_printf("%s +%s", clock_figure(whole, range.from_ns).text,
	                       units_duration(range.to_ns - range.from_ns).text);
}

/* A line on which whatever is written first keeps its place. */
typedef struct {
	const TimeAxis *axis;
	Pen line;
	bool *taken;
} Labels;

static void write_at(const Labels *labels, int column, Style style, const char *text)
{
	Pen pen = labels->line;
	pen_skip(&pen, column);
	pen_write(&pen, style, text);
	memset(labels->taken + column, true, text_width(text));
}

/* False if it would not stand clear of the others. */
static bool try_label(const Labels *labels, int column, Style style, const char *text)
{
	int end = column + text_width(text);
	if (column < 0 || end > labels->axis->width)
		return false;
	for (int i = MAX(column - 1, 0); i <= end; i++)
		if (labels->taken[i])
			return false;
	write_at(labels, column, style, text);
	return true;
}

static void draw_marks(const Labels *labels, TimeRange range, Style style, const char *mark)
{
	Columns columns = time_axis_columns(labels->axis, range);
	for (int column = columns.first; range.to_ns && column < columns.end; column++)
		if (!labels->taken[column])
			write_at(labels, column, style, mark);
}

/* Within the marks if there is room, and otherwise beside them. */
static void name_marks(const Labels *labels, TimeRange range, Style style, const char *name)
{
	Columns columns = time_axis_columns(labels->axis, range);
	g_autofree char *padded = g_strdup_printf(" %s ", name);
	int spare = columns.end - columns.first - text_width(padded);
	if (spare >= 2)
		write_at(labels, columns.first + spare / 2, style, padded);
	else if (!try_label(labels, columns.end + 1, style, name))
		try_label(labels, columns.first - 1 - text_width(name), style, name);
}

static uint64_t choose_tick_ns(const TimeAxis *axis)
{
	static const uint64_t round_seconds[] = {1,   2,   5,   10,   15,   30,   60,    120,
	                                         300, 600, 900, 1800, 3600, 7200, 21600, 43200};
	int columns = text_width(clock_figure(axis->whole, axis->extent.to_ns).text) + TICK_GAP;
	double least = axis->column_ns * columns / 1e9;
	for (size_t i = 0; i < G_N_ELEMENTS(round_seconds); i++)
		if ((double)round_seconds[i] >= least)
			return round_seconds[i] * NS_PER_SECOND;
	return (uint64_t)fmin(ceil(least / DAY_SECONDS), 100000) * DAY_SECONDS * NS_PER_SECOND;
}

static void draw_tick(const Labels *labels, uint64_t time_ns)
{
	g_autofree char *text = g_strconcat("▏", clock_figure(labels->axis->whole, time_ns).text, NULL);
	try_label(labels, edge_at(labels->axis, time_ns), STYLE_DIM, text);
}

void time_axis_draw(const TimeAxis *axis, Pen line, TimeRange chosen, TimeRange baseline)
{
	g_autofree bool *taken = g_new0(bool, axis->width + 1);
	Labels labels = {axis, line, taken};
	draw_marks(&labels, chosen, STYLE_MATCH, "▔");
	draw_marks(&labels, baseline, STYLE_KEY, "·");
	if (baseline.to_ns)
		name_marks(&labels, baseline, STYLE_KEY, "baseline");
	if (chosen.to_ns) {
		g_autofree char *name = describe_range(axis->whole, chosen);
		name_marks(&labels, chosen, STYLE_MATCH, name);
	}

	uint64_t length_ns = axis->extent.to_ns - axis->extent.from_ns;
	uint64_t tick_ns = choose_tick_ns(axis);
	uint64_t offset_ns = tick_ns - snapshot_unix_ns(axis->whole, axis->extent.from_ns) % tick_ns;
	draw_tick(&labels, axis->extent.from_ns);
	for (int i = 0; i < axis->width && offset_ns <= length_ns; i++, offset_ns += tick_ns)
		draw_tick(&labels, axis->extent.from_ns + offset_ns);
}
