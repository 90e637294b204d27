#include "tui/views/probe_line.h"

#include "engine/results/baseline.h"
#include "engine/system/arrays.h"
#include "tui/core/keymap.h"
#include "tui/views/estimates.h"
#include "tui/views/parts.h"
#include "tui/views/point_order.h"
#include "tui/views/probing.h"

#include <math.h>

static const Column COLUMNS[] = {
	[COLUMN_MARK] = {"", .width = 1},
	[COLUMN_NAME] = {"name", .width = 16, .grow = 2},
	[COLUMN_MEASURES] = {"", .width = 3, .drop = 1},
	[COLUMN_HITS] = {"hits", .width = 5, .right_aligned = true},
	[COLUMN_RATE] = {"hits/s", .width = 6, .right_aligned = true},
	[COLUMN_RATE_CHANGE] = {"Δrate", .width = 6, .drop = 1, .right_aligned = true},
	[COLUMN_TIME] = {"time", .width = 6, .drop = 1, .right_aligned = true},
	[COLUMN_P99] = {"p99", .width = 6, .drop = 1, .right_aligned = true},
	[COLUMN_SUM] = {"sum", .width = 6, .drop = 1, .right_aligned = true},
	[COLUMN_COST] = {"cost", .width = 6, .drop = 2, .right_aligned = true},
	[COLUMN_CPU] = {"cpu", .width = 4, .right_aligned = true},
	[COLUMN_SELF] = {"self", .width = 5, .drop = 1, .right_aligned = true},
	[COLUMN_BAR] = {"", .width = 6, .grow = 1, .limit = 10, .drop = 3},
	[COLUMN_WHERE] = {" where", .width = 14, .grow = 1, .limit = 36, .drop = 4},
};

void probe_line_set_columns(const Pane *pane, const CpuShares *shares, Table *table)
{
	Column *columns = table->columns;
	bool has_groups = false;
	bool has_conditions = false;
	bool has_times = false;
	bool has_sums = false;
	ARRAY_FOREACH (const Probe, probe, pane->snapshot->probes) {
		has_groups |= probe->groups != NULL;
		has_conditions |= probe->condition != NULL;
		has_times |= probe->groups && probe->latency;
		has_sums |= probe->groups && probe->hist;
	}
	table_set(table, COLUMNS, G_N_ELEMENTS(COLUMNS));
	ARRAY_FOREACH (const Probe, probe, pane->snapshot->probes)
		columns[COLUMN_MEASURES].width =
			MAX(columns[COLUMN_MEASURES].width, __builtin_popcount(probe->measures) - 1);
	for (size_t column = COLUMN_MEASURES; column <= COLUMN_COST; column++)
		columns[column].hidden = count_probes(pane->snapshot) == 0;
	columns[COLUMN_HITS].width += estimates_room(pane);
	columns[COLUMN_TIME].width += estimates_room(pane);
	columns[COLUMN_RATE_CHANGE].hidden |= !pane->console->baseline;
	columns[COLUMN_COST].hidden |= pane->console->viewing || pane->snapshot->is_range;
	/* Of a group's recent figures, only the hits are at hand. */
	columns[COLUMN_TIME].hidden = columns[COLUMN_P99].hidden = !has_times || pane->console->recent_only;
	columns[COLUMN_SUM].hidden = !has_sums || pane->console->recent_only;
	if (has_groups || has_conditions)
		columns[COLUMN_NAME].width = CLAMP(pane->list.width - 28, columns[COLUMN_NAME].width, 36);
	for (size_t column = COLUMN_CPU; column <= COLUMN_BAR; column++)
		columns[column].hidden = cpu_shares_samples(shares) == 0;
	columns[COLUMN_WHERE].hidden = has_groups;
	columns[COLUMN_NAME].grow *= columns[COLUMN_CPU].hidden ? 1 : 3;
	size_t probes = count_probes(pane->snapshot);
	bool by_cpu = !columns[COLUMN_CPU].hidden && !has_groups && probes < MANY_PROBES;
	table->usual = by_cpu ? COLUMN_CPU : probes ? COLUMN_HITS : COLUMN_NAME;
	if (!pane->sort.chosen && (has_groups || (by_cpu && !pane->filter)))
		columns[table->usual].mark = "▾";
}

static void draw_percent(const TableRow *row, size_t column, Style style, unsigned percent)
{
	g_autofree char *text = g_strdup_printf("%u%%", percent);
	row_write(row, column, percent ? style : STYLE_DIM, percent ? text : "<1%");
}

/* The bar is its whole share, and the bright start of it is its own. */
static void draw_cpu(const TableRow *row, const CpuShares *shares, const CpuShare *share)
{
	double samples = (double)cpu_shares_samples(shares);
	draw_percent(row, COLUMN_CPU, STYLE_NUMBER, cpu_shares_percent(shares, share->total));
	if (share->self)
		draw_percent(row, COLUMN_SELF, STYLE_WARNING, cpu_shares_percent(shares, share->self));
	else
		row_write(row, COLUMN_SELF, STYLE_BORDER, "0%");
	Pen bar = row_pen(row, COLUMN_BAR);
	double cells = pen_room(&bar) / samples;
	int own = (int)lround((double)share->self * cells);
	Pen part = pen_take(&bar, own);
	pen_fill(&part, STYLE_WARNING, "■");
	part = pen_take(&bar, (int)lround((double)share->total * cells) - own);
	pen_fill(&part, share->is_startup ? STYLE_BORDER : STYLE_BAR, "■");
	pen_fill(&bar, STYLE_BORDER, "·");
}

static void draw_mark(const Pane *pane, const TableRow *row, const Point *point, const Probe *probe)
{
	static const struct {
		const char *mark;
		Style style;
	} marks[] = {
		[PROBE_PENDING] = {"◌", STYLE_MATCH}, [PROBE_ATTACHED] = {"●", STYLE_GOOD},
		[PROBE_DETACHED] = {"○", STYLE_TEXT}, [PROBE_PAUSED] = {"‖", STYLE_WARNING},
		[PROBE_FAILED] = {"✗", STYLE_ERROR},
	};
	if (probing_awaits(pane->console, probe ? probe_id(probe) : point->spec))
		row_write(row, COLUMN_MARK, marks[PROBE_PENDING].style, marks[PROBE_PENDING].mark);
	else if (probe && probe->state == PROBE_ATTACHED && probe_is_estimated(probe, !pane->snapshot->finished))
		row_write(row, COLUMN_MARK, STYLE_WARNING, "◐");
	else if (probe)
		row_write(row, COLUMN_MARK, marks[probe->state].style, marks[probe->state].mark);
	else
		row_write(row, COLUMN_MARK, STYLE_BORDER, point->obstacle ? "✗" : "○");
}

static void draw_measures(const TableRow *row, const Probe *probe)
{
	static const struct {
		Measures measure;
		const char *letter;
	} letters[] = {{MEASURE_STACKS, "s"}, {MEASURE_LATENCY, "t"}, {MEASURE_EVENTS, "e"},
	               {MEASURE_INSIDE, "i"}, {MEASURE_HIST, "h"},    {MEASURE_EXPLAIN, "x"},
	               {MEASURE_CALLS, "c"}};
	Pen pen = row_pen(row, COLUMN_MEASURES);
	for (size_t i = 0; i < G_N_ELEMENTS(letters); i++)
		if (probe->measures & letters[i].measure)
			pen_write(&pen, probe_is_live(probe) ? STYLE_GOOD : STYLE_DIM, letters[i].letter);
}

static void draw_figures(const Pane *pane, const TableRow *row, const Probe *probe)
{
	if (probe->state != PROBE_FAILED)
		row_write(row, COLUMN_HITS, STYLE_NUMBER,
		          estimates_mark(pane, probe,
		                         units_count(pane->console->recent_only ? probe->recent_hits : probe->hits))
		              .text);
	if (probe->state == PROBE_FAILED)
		row_write(row, COLUMN_RATE, STYLE_ERROR, "failed");
	else if (probe->state == PROBE_PAUSED)
		row_write(row, COLUMN_RATE, STYLE_WARNING, "paused");
	else if (probe->state == PROBE_ATTACHED || probe->recent_hits || pane->snapshot->finished)
		row_write(row, COLUMN_RATE, probe->recent_hits ? STYLE_NUMBER : STYLE_DIM,
		          calls_per_second(pane, probe, probe->hits, probe->recent_hits).text);
	if (probe->cost > 0)
		row_write(row, COLUMN_COST, cost_style(probe->cost), units_percent(probe->cost).text);
}

static void draw_rate_change(const Pane *pane, const TableRow *row, const Probe *probe)
{
	const Snapshot *baseline = pane->console->baseline;
	if (!baseline || probe->state == PROBE_FAILED)
		return;
	const Probe *former = baseline_probe(baseline, probe);
	draw_change(row, COLUMN_RATE_CHANGE, former ? probe_rate(baseline, former) : 0,
	            probe_rate(pane->snapshot, probe));
}

static void draw_all_row(const Pane *pane, const TableRow *row)
{
	Probe all = {.state = PROBE_ATTACHED};
	ARRAY_FOREACH (const Probe, probe, pane->snapshot->probes) {
		all.hits += probe->hits;
		all.recent_hits += probe->recent_hits;
		all.cost += probe->cost;
		all.estimated.off_ns = MAX(all.estimated.off_ns, probe->estimated.off_ns);
		all.recent_estimated.off_ns = MAX(all.recent_estimated.off_ns, probe->recent_estimated.off_ns);
	}
	row_write(row, COLUMN_MARK, STYLE_KEY, "◆");
	row_write(row, COLUMN_NAME, STYLE_STRONG, "all attached");
	draw_figures(pane, row, &all);
}

static void draw_totals(const TableRow *row, const Probe *probe, const Group *group)
{
	bool is_estimate = probe_is_estimated(probe, false);
	if (probe->latency && group->time_ns) {
		row_write(row, COLUMN_TIME, STYLE_NUMBER,
		          units_marked(units_signed_duration(group->time_ns), is_estimate).text);
		row_write(row, COLUMN_P99, STYLE_NUMBER, units_signed_duration(group->p99_ns).text);
	}
	if (probe->hist)
		row_write(row, COLUMN_SUM, STYLE_NUMBER,
		          units_marked(signed_count(group->value_sum), is_estimate).text);
}

static void draw_beneath(const Pane *pane, const ProbeRow *listed, const TableRow *row)
{
	const Group *group = &listed->group;
	Pen name = row_pen(row, COLUMN_NAME);
	name.end = row_pen(row, COLUMN_HITS).x - 1;
	row_write(row, COLUMN_MARK, STYLE_BORDER, listed->is_last ? "└" : "├");
	if (listed->kind == ROW_GROUP) {
		pen_write(&name, STYLE_TEXT, text_skip_columns(group->key->label, pane->shift));
		draw_totals(row, listed->probe, group);
	} else if (listed->kind == ROW_MORE) {
		pen_format(&name, STYLE_DIM, "%zu more groups; %s lists them", listed->rank,
		           key_for(pane->console, pane->view, "open"));
	} else {
		pen_write(&name, STYLE_WARNING, "ungrouped");
	}
	row_write(row, COLUMN_HITS, STYLE_NUMBER,
	          estimates_mark(pane, listed->probe,
	                         units_count(pane->console->recent_only ? group->recent_hits : group->hits))
	              .text);
	if (listed->probe->state == PROBE_ATTACHED || group->recent_hits || pane->snapshot->finished)
		row_write(row, COLUMN_RATE, group->recent_hits ? STYLE_NUMBER : STYLE_DIM,
		          calls_per_second(pane, listed->probe, group->hits, group->recent_hits).text);
}

static void draw_probe(const Pane *pane, const Probe *probe, const TableRow *row)
{
	const Histogram *calls = probe->latency ? &probe->latency->total : &(Histogram){0};
	draw_measures(row, probe);
	draw_figures(pane, row, probe);
	draw_rate_change(pane, row, probe);
	draw_totals(row, probe,
	            &(Group){.time_ns = calls->sum,
	                     .p99_ns = histogram_percentile(calls, 0.99),
	                     .value_sum = probe->hist ? probe->hist->total.sum : 0});
}

static void draw_idle_row(const Pane *pane, size_t count, const TableRow *row)
{
	Pen pen = row_pen(row, COLUMN_NAME);
	pen.end = row->line.end;
	row_write(row, COLUMN_MARK, STYLE_KEY, "▸");
	pen_format(&pen, STYLE_DIM, "%zu without hits; %s lists them", count,
	           key_for(pane->console, pane->view, "open"));
}

static Style name_style(const Point *point, const Probe *probe, const CpuShare *share)
{
	if (probe_is_live(probe))
		return STYLE_STRONG;
	if (share)
		return share->is_startup ? STYLE_DIM : share->frame->kernel ? STYLE_KERNEL : STYLE_TEXT;
	return point->obstacle ? STYLE_DIM : STYLE_TEXT;
}

void probe_line_draw(const Pane *pane, const CpuShares *shares, const ProbeRow *listed, const TableRow *row)
{
	const Point *point = listed->point;
	const Probe *probe = listed->probe;
	if (listed->kind == ROW_ALL) {
		draw_all_row(pane, row);
		return;
	}
	if (listed->kind == ROW_IDLE) {
		draw_idle_row(pane, listed->rank, row);
		return;
	}
	if (listed->kind != ROW_POINT) {
		draw_beneath(pane, listed, row);
		return;
	}
	draw_mark(pane, row, point, probe);
	Pen name = row_pen(row, COLUMN_NAME);
	const CpuShare *share = cpu_shares_find(shares, point);
	size_t next_column = share ? COLUMN_CPU : COLUMN_WHERE;
	if (!probe)
		name.end = row_pen(row, next_column).x - !row->table->columns[next_column].hidden;
	if (share)
		draw_cpu(row, shares, share);
	if (listed->fold == FOLD_CLOSED)
		pen_write_right(&name, STYLE_KEY, " ▸");
	Style style = name_style(point, probe, share);
	draw_probe_name(&name, style, text_skip_columns(point->name, pane->shift), probe, pane->filter);
	if (probe)
		draw_probe(pane, probe, row);
	g_autofree char *place = describe_place(point->file, point->line, point->module);
	Pen where = row_pen(row, COLUMN_WHERE);
	pen_skip(&where, 1);
	(point->file ? pen_write_tail : pen_write)(&where, STYLE_PLACE, place);
}
