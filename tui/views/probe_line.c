#include "tui/views/probe_line.h"

#include "engine/results/baseline.h"
#include "engine/system/arrays.h"
#include "tui/core/keymap.h"
#include "tui/views/parts.h"
#include "tui/views/probing.h"

enum {
	MARK,
	NAME,
	MEASURES,
	HITS,
	RATE,
	RATE_CHANGE,
	TIME,
	P99,
	SUM,
	COST,
	WHERE
};

static const Column COLUMNS[] = {
	[MARK] = {"", .width = 1},
	[NAME] = {"name", .width = 16, .grow = 2},
	[MEASURES] = {"", .width = 3, .drop = 1},
	[HITS] = {"hits", .width = 5, .right_aligned = true},
	[RATE] = {"hits/s", .width = 6, .right_aligned = true},
	[RATE_CHANGE] = {"Δrate", .width = 6, .drop = 1, .right_aligned = true},
	[TIME] = {"time", .width = 6, .drop = 1, .right_aligned = true},
	[P99] = {"p99", .width = 6, .drop = 1, .right_aligned = true},
	[SUM] = {"sum", .width = 6, .drop = 1, .right_aligned = true},
	[COST] = {"cost", .width = 6, .drop = 2, .right_aligned = true},
	[WHERE] = {" where", .width = 14, .grow = 1, .limit = 36, .drop = 3},
};

void probe_line_set_columns(const Pane *pane, GroupOrder order, Table *table)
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
		columns[MEASURES].width = MAX(columns[MEASURES].width, __builtin_popcount(probe->measures) - 1);
	for (size_t column = MEASURES; column <= COST; column++)
		columns[column].hidden = count_probes(pane->snapshot) == 0;
	columns[RATE_CHANGE].hidden |= !pane->console->baseline;
	columns[COST].hidden |= pane->console->viewing || pane->snapshot->is_range;
	/* Of a group's recent figures, only the hits are at hand. */
	columns[TIME].hidden = columns[P99].hidden = !has_times || pane->console->recent_only;
	columns[SUM].hidden = !has_sums || pane->console->recent_only;
	if (has_groups || has_conditions)
		columns[NAME].width = CLAMP(pane->list.width - 28, columns[NAME].width, 36);
	if (!has_groups)
		return;

	static const struct {
		size_t column;
		const char *title;
	} sorted[] = {[ORDER_HITS] = {HITS, "▾hits"},
	              [ORDER_TIME] = {TIME, "▾time"},
	              [ORDER_P99] = {P99, "▾p99"},
	              [ORDER_SUM] = {SUM, "▾sum"},
	              [ORDER_RECENT_HITS] = {HITS, "▾hits"}};
	order = columns[sorted[order].column].hidden ? ORDER_HITS : order;
	columns[sorted[order].column].title = sorted[order].title;
	columns[sorted[order].column].drop = 0;
	columns[WHERE].hidden = true;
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
		row_write(row, MARK, marks[PROBE_PENDING].style, marks[PROBE_PENDING].mark);
	else if (probe)
		row_write(row, MARK, marks[probe->state].style, marks[probe->state].mark);
	else
		row_write(row, MARK, STYLE_BORDER, point->obstacle ? "✗" : "○");
}

static void draw_measures(const TableRow *row, const Probe *probe)
{
	static const struct {
		Measures measure;
		const char *letter;
	} letters[] = {{MEASURE_STACKS, "s"},
	               {MEASURE_LATENCY, "t"},
	               {MEASURE_EVENTS, "e"},
	               {MEASURE_INSIDE, "i"},
	               {MEASURE_HIST, "h"}};
	Pen pen = row_pen(row, MEASURES);
	for (size_t i = 0; i < G_N_ELEMENTS(letters); i++)
		if (probe->measures & letters[i].measure)
			pen_write(&pen, probe_is_live(probe) ? STYLE_GOOD : STYLE_DIM, letters[i].letter);
}

static void draw_figures(const Pane *pane, const TableRow *row, const Probe *probe)
{
	if (probe->state != PROBE_FAILED)
		row_write(row, HITS, STYLE_NUMBER,
		          units_count(pane->console->recent_only ? probe->recent_hits : probe->hits).text);
	if (probe->state == PROBE_FAILED)
		row_write(row, RATE, STYLE_ERROR, "failed");
	else if (probe->state == PROBE_PAUSED)
		row_write(row, RATE, STYLE_WARNING, "paused");
	else if (probe->state == PROBE_ATTACHED || probe->recent_hits || pane->snapshot->finished)
		row_write(row, RATE, probe->recent_hits ? STYLE_NUMBER : STYLE_DIM,
		          calls_per_second(pane, probe, probe->hits, probe->recent_hits).text);
	if (probe->cost > 0)
		row_write(row, COST, cost_style(probe->cost), units_percent(probe->cost).text);
}

static void draw_rate_change(const Pane *pane, const TableRow *row, const Probe *probe)
{
	const Snapshot *baseline = pane->console->baseline;
	if (!baseline || probe->state == PROBE_FAILED)
		return;
	const Probe *former = baseline_probe(baseline, probe);
	draw_change(row, RATE_CHANGE, former ? probe_rate(baseline, former) : 0,
	            probe_rate(pane->snapshot, probe));
}

static void draw_all_row(const Pane *pane, const TableRow *row)
{
	Probe all = {.state = PROBE_ATTACHED};
	ARRAY_FOREACH (const Probe, probe, pane->snapshot->probes) {
		all.hits += probe->hits;
		all.recent_hits += probe->recent_hits;
		all.cost += probe->cost;
	}
	row_write(row, MARK, STYLE_KEY, "◆");
	row_write(row, NAME, STYLE_STRONG, "all attached");
	draw_figures(pane, row, &all);
}

static void draw_totals(const TableRow *row, const Probe *probe, const Group *group)
{
	if (probe->latency && group->time_ns) {
		row_write(row, TIME, STYLE_NUMBER, units_signed_duration(group->time_ns).text);
		row_write(row, P99, STYLE_NUMBER, units_signed_duration(group->p99_ns).text);
	}
	if (probe->hist)
		row_write(row, SUM, STYLE_NUMBER, signed_count(group->value_sum).text);
}

static void draw_beneath(const Pane *pane, const ProbeRow *listed, const TableRow *row)
{
	const Group *group = &listed->group;
	Pen name = row_pen(row, NAME);
	name.end = row_pen(row, HITS).x - 1;
	row_write(row, MARK, STYLE_BORDER, listed->is_last ? "└" : "├");
	if (listed->kind == ROW_GROUP) {
		pen_write(&name, STYLE_TEXT, text_skip_columns(group->key->label, pane->shift));
		draw_totals(row, listed->probe, group);
	} else if (listed->kind == ROW_MORE) {
		pen_format(&name, STYLE_DIM, "%zu more groups; %s lists them", listed->rank,
		           key_for(pane->console, pane->view, "open"));
	} else {
		pen_write(&name, STYLE_WARNING, "ungrouped");
	}
	row_write(row, HITS, STYLE_NUMBER,
	          units_count(pane->console->recent_only ? group->recent_hits : group->hits).text);
	if (listed->probe->state == PROBE_ATTACHED || group->recent_hits || pane->snapshot->finished)
		row_write(row, RATE, group->recent_hits ? STYLE_NUMBER : STYLE_DIM,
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

void probe_line_draw(const Pane *pane, const ProbeRow *listed, const TableRow *row)
{
	const Point *point = listed->point;
	const Probe *probe = listed->probe;
	if (listed->kind == ROW_ALL) {
		draw_all_row(pane, row);
		return;
	}
	if (listed->kind != ROW_POINT) {
		draw_beneath(pane, listed, row);
		return;
	}
	draw_mark(pane, row, point, probe);
	Pen name = row_pen(row, NAME);
	if (!probe)
		name.end = row_pen(row, WHERE).x - !row->table->columns[WHERE].hidden;
	if (listed->fold == FOLD_CLOSED)
		pen_write_right(&name, STYLE_KEY, " ▸");
	Style style = probe_is_live(probe) ? STYLE_STRONG : point->obstacle ? STYLE_DIM : STYLE_TEXT;
	draw_probe_name(&name, style, text_skip_columns(point->name, pane->shift), probe, pane->filter);
	if (probe)
		draw_probe(pane, probe, row);
	g_autofree char *place = describe_place(point->file, point->line, point->module);
	Pen where = row_pen(row, WHERE);
	pen_skip(&where, 1);
	(point->file ? pen_write_tail : pen_write)(&where, STYLE_PLACE, place);
}
