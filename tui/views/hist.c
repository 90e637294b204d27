/* The Histogram view: the distribution of each value that a probe keeps one of. */
#include "engine/system/arrays.h"
#include "tui/core/keymap.h"
#include "tui/views/estimates.h"
#include "tui/views/histogram.h"
#include "tui/views/parts.h"
#include "tui/views/views.h"

#define SMALL_DETAILS_LINES 3

typedef struct {
	GPtrArray *probes;
	char *followed_id; /* that the selection last followed */
} Values;

enum {
	NAME,
	COUNT,
	SUM,
	RATE,
	MINIMUM,
	MEAN,
	P50,
	P90,
	P99,
	MAXIMUM
};

static const Column COLUMNS[] = {
	[NAME] = {"name", .width = 14, .grow = 2},
	[COUNT] = {"count", .width = 5, .right_aligned = true},
	[SUM] = {"sum", .width = 6, .right_aligned = true},
	[RATE] = {"sum/s", .width = 6, .drop = 1, .right_aligned = true},
	[MINIMUM] = {"min", .width = 6, .drop = 3, .right_aligned = true},
	[MEAN] = {"mean", .width = 6, .drop = 5, .right_aligned = true},
	[P50] = {"p50", .width = 6, .right_aligned = true},
	[P90] = {"p90", .width = 6, .drop = 4, .right_aligned = true},
	[P99] = {"p99", .width = 6, .right_aligned = true},
	[MAXIMUM] = {"max", .width = 6, .drop = 2, .right_aligned = true},
};

static const Probe *listed_probe(const Pane *pane, size_t index)
{
	return ((Values *)pane->state)->probes->pdata[index];
}

static const Histogram *shown_histogram(const Pane *pane, const Probe *probe)
{
	return pane->console->recent_only ? &probe->hist->recent : &probe->hist->total;
}

static bool is_wanted(const Console *console)
{
	ARRAY_FOREACH (const Probe, probe, console->whole->probes)
		if (probe->hist)
			return true;
	return false;
}

static void clear_state(Pane *pane)
{
	Values *values = pane->state;
	g_clear_pointer(&values->probes, g_ptr_array_unref);
	g_clear_pointer(&values->followed_id, g_free);
}

static void update(Pane *pane, G_GNUC_UNUSED const Snapshot *before)
{
	Values *values = pane->state;
	const char *selected = pane->console->selected_id;
	pane->anchored &= g_strcmp0(selected, values->followed_id) == 0;
	clear_state(pane);
	*values = (Values){g_ptr_array_new(), g_strdup(selected)};
	pane->default_row = 0;
	ARRAY_FOREACH (const Probe, probe, pane->snapshot->probes) {
		if (!probe->hist || !filter_matches(pane->filter, probe->name))
			continue;
		if (g_strcmp0(probe_id(probe), selected) == 0)
			pane->default_row = values->probes->len;
		g_ptr_array_add(values->probes, (void *)probe);
	}
	pane->rows = values->probes->len;
	pane->keeps_default = find_probe(pane->snapshot, selected) != NULL;
}

static void draw_caption(Pane *pane, Pen *pen)
{
	if (pane->rows == 0)
		return;
	const Probe *probe = listed_probe(pane, pane->selected);
	pen_format(pen, STYLE_STRONG, " %s", probe->hist->value);
	pen_write(pen, STYLE_DIM, " ·");
	draw_caption_probe(pane, pen, probe);
	draw_window(pane, pen);
}

static char *explain_empty(Pane *pane)
{
	if (pane->filter)
		return NULL;
	if (pane->console->viewing)
		return g_strdup("No histogram was saved.");
	return g_strdup_printf("%s keeps a histogram of one of the selected point's values.",
	                       key_for(pane->console, &probes_view, "hist"));
}

static void set_columns(Pane *pane, Table *table)
{
	table_set(table, COLUMNS, G_N_ELEMENTS(COLUMNS));
	table->columns[COUNT].width += estimates_room(pane);
	table->columns[SUM].width += estimates_room(pane);
	table->usual = COUNT;
}

static void draw_rate(const Pane *pane, const Probe *probe, const TableRow *row)
{
	int64_t sum = pane->snapshot->finished ? probe->hist->total.sum : probe->hist->recent.sum;
	uint64_t size = sum < 0 ? -(uint64_t)sum : (uint64_t)sum;
	g_autofree char *text =
		g_strconcat(sum < 0 ? "-" : "", calls_per_second(pane, probe, size, size).text, NULL);
	row_write(row, RATE, STYLE_TEXT, text);
}

static void draw_row(Pane *pane, size_t index, TableRow *row)
{
	const Probe *probe = listed_probe(pane, index);
	const Histogram *histogram = shown_histogram(pane, probe);
	Pen name = row_pen(row, NAME);
	draw_probe_or_group(
		pane, &name, probe_is_live(probe) && probe->measures & MEASURE_HIST ? STYLE_TEXT : STYLE_DIM, probe);
	row_write(row, COUNT, STYLE_NUMBER, estimates_mark(pane, probe, units_count(histogram->count)).text);
	if (histogram->count == 0)
		return;
	row_write(row, SUM, STYLE_NUMBER, estimates_mark(pane, probe, signed_count(histogram->sum)).text);
	draw_rate(pane, probe, row);
	row_write(row, MINIMUM, STYLE_TEXT, signed_count(histogram->min).text);
	row_write(row, MEAN, STYLE_TEXT, signed_count(histogram_mean(histogram)).text);
	row_write(row, P50, STYLE_NUMBER, signed_count(histogram_percentile(histogram, 0.5)).text);
	row_write(row, P90, STYLE_TEXT, signed_count(histogram_percentile(histogram, 0.9)).text);
	row_write(row, P99, STYLE_NUMBER, signed_count(histogram_percentile(histogram, 0.99)).text);
	row_write(row, MAXIMUM, STYLE_TEXT, signed_count(histogram->max).text);
}

/* All that the list leaves, but half of a pane that has room for bars. */
static int details_height(Pane *pane, Area area)
{
	int left = area.height - 2 - (int)MIN(pane->rows, (size_t)area.height);
	return area.height >= 2 * SMALL_DETAILS_LINES + 2 ? MAX(left, area.height / 2) : left;
}

static void draw_details(Pane *pane, Area area)
{
	const Histogram *histogram = shown_histogram(pane, listed_probe(pane, pane->selected));
	if (histogram->count == 0) {
		g_autofree char *idle = explain_range(pane, "values") ?: explain_idle(pane);
		area_write_centred(area, STYLE_DIM, idle ?: "No value has been seen yet.");
	} else if (area.height < SMALL_DETAILS_LINES) {
		Pen line = area_take_line(&area);
		value_histogram_draw_small(histogram, &line);
	} else {
		value_histogram_draw(histogram, area);
	}
}

static const char *row_spec(Pane *pane, size_t index)
{
	return probe_id(listed_probe(pane, index));
}

static SortKey sort_key(Pane *pane, size_t index, size_t column)
{
	const Probe *probe = listed_probe(pane, index);
	const Histogram *histogram = shown_histogram(pane, probe);
	const double figures[] = {
		[COUNT] = (double)histogram->count,
		[SUM] = (double)histogram->sum,
		[RATE] = calls_rate(pane, probe, (double)probe->hist->total.sum, (double)probe->hist->recent.sum),
		[MINIMUM] = (double)histogram->min,
		[MEAN] = (double)histogram_mean(histogram),
		[P50] = (double)histogram_percentile(histogram, 0.5),
		[P90] = (double)histogram_percentile(histogram, 0.9),
		[P99] = (double)histogram_percentile(histogram, 0.99),
		[MAXIMUM] = (double)histogram->max,
	};
	return (SortKey){figures[column], column == NAME ? probe->name : NULL};
}

static uint64_t row_key(Pane *pane, size_t index)
{
	return key_add_text(0, row_spec(pane, index));
}

const View hist_view = {
	.name = "hist",
	.title = "Histogram",
	.placement = PLACEMENT_TILE,
	.group_use = SHOWS_GROUP_FIGURES,
	.bindings = "bind 9 view hist\n",
	.hints = (const Hint[]){{"zoom", "zoom"},
                            {"weigh", "weigh stacks"},
                            {"by", "by value"},
                            {"window", "window"},
                            {"focus", "pane"},
                            {"hist", "off"},
                            {0}},
	.state_size = sizeof(Values),
	.clear_state = clear_state,
	.update = update,
	.is_wanted = is_wanted,
	.draw_caption = draw_caption,
	.explain_empty = explain_empty,
	.set_columns = set_columns,
	.draw_row = draw_row,
	.sort_key = sort_key,
	.details_height = details_height,
	.draw_details = draw_details,
	.row_key = row_key,
	.row_spec = row_spec,
};
