#include "tui/views/heat_map.h"

#include "tui/core/narrowing.h"
#include "tui/core/time_range.h"
#include "tui/views/time_axis.h"

#include <math.h>

#define LABEL_WIDTH 7

typedef struct {
	TimeAxis axis;
	int rows;
	double lowest; /* these two are logarithms of nanoseconds */
	double row_span;
	double *calls;         /* for each column, its rows from the shortest calls up */
	double *seconds;       /* that each column's calls cover */
	const GroupKey *group; /* whose calls it shows; NULL for all */
} HeatMap;

static double log_of(double ns)
{
	return log2(fmax(ns, 1));
}

static void add_interval(const HeatMap *map, const Interval *interval, Owner owner)
{
	Columns columns = time_axis_columns(&map->axis, interval->time);
	for (int column = columns.first; column < columns.end; column++)
		map->seconds[column] += (double)(interval->time.to_ns - interval->time.from_ns) / 1e9;
	RowSlice rows = map->group ? rows_of_group(interval->rows, owner, map->group)
	                           : rows_select(interval->rows, owner, METRIC_BUCKET);
	ROWS_FOREACH (bucket, rows) {
		if (bucket->key.metric != METRIC_BUCKET)
			continue;
		double middle = log_of(((double)bucket->key.item + (double)bucket->cell.max) / 2);
		int row = (int)CLAMP((middle - map->lowest) / map->row_span, 0, map->rows - 1);
		for (int column = columns.first; column < columns.end; column++)
			map->calls[column * map->rows + row] += (double)bucket->cell.count;
	}
}

/* A second, because older intervals are longer. */
static double rate_at(const HeatMap *map, int column, int row)
{
	return map->calls[column * map->rows + row] / fmax(map->seconds[column], 1e-9);
}

/* On a logarithmic scale, or the few slow calls would not show beside the many quick ones. */
static const char *shade_of(double rate, double least, double most)
{
	static const char *const shades[] = {"░", "▒", "▓", "█"};
	if (rate <= 0)
		return " ";
	double share = log(rate / least) / fmax(log(most / least), log(2));
	return shades[(int)CLAMP(share * G_N_ELEMENTS(shades), 0, G_N_ELEMENTS(shades) - 1)];
}

static void draw_rows(const HeatMap *map, Columns chosen, Area *area)
{
	double least = INFINITY;
	double most = 0;
	for (int cell = 0; cell < map->axis.width * map->rows; cell++) {
		double rate = rate_at(map, cell / map->rows, cell % map->rows);
		least = rate > 0 ? fmin(least, rate) : least;
		most = fmax(most, rate);
	}
	for (int row = map->rows - 1; row >= 0; row--) {
		Pen pen = area_take_line(area);
		Pen label = pen_take(&pen, LABEL_WIDTH - 1);
		pen_write_right(&label, STYLE_DIM,
		                units_duration((uint64_t)exp2(fmin(map->lowest + row * map->row_span, 63))).text);
		pen_skip(&pen, 1);
		for (int column = 0; column < map->axis.width; column++)
			pen_write(&pen, column >= chosen.first && column < chosen.end ? STYLE_MATCH : STYLE_BAR,
			          shade_of(rate_at(map, column, row), least, most));
	}
}

void heat_map_draw(const Console *console, const Probe *probe, Area area)
{
	const Snapshot *whole = console->whole;
	const Probe *all_along = find_probe(whole, probe_id(probe));
	const Histogram *total = all_along && all_along->latency ? &all_along->latency->total : &(Histogram){0};
	const char *obstacle = !history_size(whole->history)
	                           ? "A heat map needs a history, and these results have none."
	                       : !total->count   ? "No call has returned yet."
	                       : area.height < 3 ? "The heat map needs a taller pane."
	                                         : NULL;
	if (obstacle) {
		area_write_centred(area, STYLE_DIM, obstacle);
		return;
	}
	HeatMap map = {time_axis_new(whole, area.width - LABEL_WIDTH), area.height - 1,
	               .lowest = log_of((double)total->min)};
	map.calls = g_new0(double, (size_t)map.axis.width *map.rows);
	map.seconds = g_new0(double, map.axis.width);
	map.row_span = fmax((log_of((double)total->max) - map.lowest) / map.rows, 0.125);
	Owner owner = probe_owner(probe);
	map.group = narrowing_group(console, probe);
	for (guint i = 0; i < whole->history->len; i++)
		add_interval(&map, whole->history->pdata[i], owner);

	draw_rows(&map,
	          time_range_is_chosen(console) ? time_axis_columns(&map.axis, console->range) : (Columns){0},
	          &area);
	Pen times = area_take_line(&area);
	pen_skip(&times, LABEL_WIDTH);
	time_axis_draw(&map.axis, times, console->range, (TimeRange){0});
	g_free(map.calls);
	g_free(map.seconds);
}
