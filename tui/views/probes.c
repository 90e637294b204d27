/* The Probes view: every point of the target, and the state of those that are probed. */
#include "engine/export/units.h"
#include "engine/results/baseline.h"
#include "engine/system/arrays.h"
#include "symbols/error.h"
#include "tui/core/keymap.h"
#include "tui/views/parts.h"
#include "tui/views/point_rows.h"
#include "tui/views/probe_details.h"
#include "tui/views/probing.h"
#include "tui/views/views.h"

typedef struct {
	PointRows *rows;
	bool gathers;   /* at the next update, wherever the selection is */
	bool in_kernel; /* lists the kernel's points instead of the target's own */
	bool wants_kernel;
} Probes;

enum {
	MARK,
	NAME,
	MEASURES,
	HITS,
	RATE,
	RATE_CHANGE,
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
	[COST] = {"cost", .width = 5, .drop = 2, .right_aligned = true},
	[WHERE] = {" where", .width = 14, .grow = 1, .limit = 36, .drop = 3},
};

static const Point *point_at(const Pane *pane, size_t index)
{
	return point_rows_at(((Probes *)pane->state)->rows, index);
}

static const Probe *probe_of(const Pane *pane, const Point *point)
{
	return point_rows_probe(((Probes *)pane->state)->rows, point);
}

static void clear_state(Pane *pane)
{
	point_rows_free(((Probes *)pane->state)->rows);
}

static PointKinds listed_kinds(const Pane *pane)
{
	if (pane->snapshot->target.kind == TARGET_KERNEL)
		return ALL_POINTS;
	return ((Probes *)pane->state)->in_kernel ? KERNEL_POINTS : ~KERNEL_POINTS;
}

/* With another target, the engine reads the kernel's points only when they are first looked for. */
static void ask_for_kernel(Pane *pane, const char *query)
{
	Probes *probes = pane->state;
	bool wanted = pane->snapshot->target.kind != TARGET_KERNEL &&
	              (finder_kinds_for(query, listed_kinds(pane)) & KERNEL_POINTS);
	if (wanted && !probes->wants_kernel && pane->console->engine)
		engine_browse_kernel(pane->console->engine);
	probes->wants_kernel = wanted;
}

static void update(Pane *pane, G_GNUC_UNUSED const Snapshot *before)
{
	Probes *probes = pane->state;
	if (!probes->rows)
		probes->rows = point_rows_new();
	bool gathers = probes->gathers || !pane->anchored || pane->selected <= point_rows_leading(probes->rows);
	probes->gathers = false;
	const char *query = pane->filter ? filter_text(pane->filter) : NULL;
	ask_for_kernel(pane, query);
	point_rows_update(probes->rows, pane->snapshot, listed_kinds(pane), query, gathers);
	pane->rows = point_rows_count(probes->rows);
	pane->default_row = pane->filter ? point_rows_leading(probes->rows) : 0;
}

void probes_view_lead(Console *console)
{
	Pane *pane = console_pane(console, &probes_view);
	pane_update(pane);
	const Point *point = pane->rows ? point_at(pane, pane->selected) : NULL;
	console_select_point(console, point ? point->spec : NULL, point ? point->name : NULL);
}

static const char *row_spec(Pane *pane, size_t index)
{
	const Point *point = point_at(pane, index);
	return point ? point->spec : NULL;
}

static bool select_spec(Pane *pane, const char *spec)
{
	((Probes *)pane->state)->gathers = true;
	pane_changed(pane);
	pane_update(pane);
	for (size_t index = 0; index < pane->rows; index++) {
		if (g_strcmp0(row_spec(pane, index), spec) == 0) {
			pane_select(pane, index);
			return true;
		}
	}
	return false;
}

void probes_view_reveal(Console *console, const char *spec)
{
	Pane *pane = console_pane(console, &probes_view);
	if (!select_spec(pane, spec)) {
		pane_search(pane, NULL);
		select_spec(pane, spec);
	}
}

void probes_view_reset(Console *console)
{
	Pane *pane = console_show(console, &probes_view);
	((Probes *)pane->state)->in_kernel = false;
	pane_search(pane, NULL);
	pane_restart(pane);
}

static void draw_caption(Pane *pane, Pen *pen)
{
	const PointRows *rows = ((Probes *)pane->state)->rows;
	if (pane->filter)
		pen_format(pen, STYLE_DIM, " %zu of %zu ", pane->rows - point_rows_leading(rows),
		           point_rows_total(rows));
	else if (pane->rows)
		pen_format(pen, STYLE_DIM, " %zu point%s ", point_rows_total(rows),
		           point_rows_total(rows) == 1 ? "" : "s");
	if (listed_kinds(pane) == KERNEL_POINTS)
		pen_write(pen, STYLE_KERNEL, " kernel ");
	else if (stripped_advice(pane->snapshot))
		pen_write(pen, STYLE_WARNING, " stripped ");
}

static char *explain_empty(Pane *pane)
{
	const Snapshot *snapshot = pane->snapshot;
	const char *advice = stripped_advice(snapshot);
	if (snapshot->progress || snapshot->target.state == TARGET_OPENING)
		return g_strdup("Reading the probe points…");
	if (pane->console->viewing && !pane->filter)
		return g_strdup("No probes were saved; the other views may have results.");
	if (pane->filter)
		return g_strdup_printf("Nothing matches; %s clears the search.\n%s",
		                       key_for(pane->console, pane->view, "back"), advice ?: "");
	return g_strdup_printf("%s\n%s picks a process, a binary or the kernel.",
	                       advice ?: "There is nothing to probe.",
	                       key_for(pane->console, pane->view, "target"));
}

static void set_columns(Pane *pane, Table *table)
{
	table_set(table, COLUMNS, G_N_ELEMENTS(COLUMNS));
	for (size_t column = MEASURES; column <= COST; column++)
		table->columns[column].hidden = count_probes(pane->snapshot) == 0;
	table->columns[RATE_CHANGE].hidden |= !pane->console->baseline;
	table->columns[COST].hidden |= pane->console->viewing || pane->snapshot->is_range;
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
	if (probing_awaits(pane->console, point->spec))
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
	} letters[] = {
		{MEASURE_STACKS, "s"}, {MEASURE_LATENCY, "t"}, {MEASURE_EVENTS, "e"}, {MEASURE_INSIDE, "i"}};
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

static void draw_row(Pane *pane, size_t index, TableRow *row)
{
	const Point *point = point_at(pane, index);
	if (!point) {
		draw_all_row(pane, row);
		return;
	}
	const Probe *probe = probe_of(pane, point);
	draw_mark(pane, row, point, probe);
	Pen name = row_pen(row, NAME);
	if (!probe)
		name.end = row_pen(row, WHERE).x - !row->table->columns[WHERE].hidden;
	Style style = probe_is_live(probe) ? STYLE_STRONG : point->obstacle ? STYLE_DIM : STYLE_TEXT;
	draw_scoped_name(&name, style, text_skip_columns(point->name, pane->shift), pane->filter);
	if (probe) {
		if (probe->condition)
			pen_format(&name, STYLE_MATCH, " if %s", probe->condition);
		draw_measures(row, probe);
		draw_figures(pane, row, probe);
		draw_rate_change(pane, row, probe);
	}
	g_autofree char *place = describe_place(point->file, point->line, point->module);
	Pen where = row_pen(row, WHERE);
	pen_skip(&where, 1);
	(point->file ? pen_write_tail : pen_write)(&where, STYLE_PLACE, place);
}

static int details_height(Pane *pane, Area area)
{
	const Point *point = point_at(pane, pane->selected);
	return probe_details_height(pane, point, probe_of(pane, point), area);
}

static void draw_details(Pane *pane, Area area)
{
	const Point *point = point_at(pane, pane->selected);
	probe_details_draw(pane, point, probe_of(pane, point), area);
}

static uint64_t row_key(Pane *pane, size_t index)
{
	return key_add_text(0, row_spec(pane, index));
}

static bool row_matches(Pane *pane, size_t index)
{
	return point_at(pane, index);
}

/* Probes that were attached further down gather at the top as the user goes there. */
static bool move(Pane *pane, Motion motion)
{
	if (motion == MOTION_FIRST) {
		((Probes *)pane->state)->gathers = true;
		pane_changed(pane);
		pane_update(pane);
	}
	return false;
}

COMMAND(run_kernel)
{
	Pane *pane = console_show(console, &probes_view);
	if (console->latest->target.kind == TARGET_KERNEL)
		return refuse(error, ERROR_FAILED, "The kernel is the target already; %s picks a process.",
		              key_for(console, NULL, "target"));
	pane_restart(pane);
	return switch_flag(&((Probes *)pane->state)->in_kernel, argument, error);
}

const View probes_view = {
	.name = "probes",
	.title = "Probes",
	.placement = PLACEMENT_TILE,
	.commands =
		(const Command[]){{"kernel", "[on|off]", "list the kernel's points; they fire for the target only",
                           run_kernel, NULL, COMMAND_TRACES},
                          {0}},
	.bindings = "bind 1 view probes\n"
				"bind K kernel\n",
	.hints = (const Hint[]){{"toggle", "attach"},
                            {"search", "search"},
                            {"events", "events"},
                            {"target", "target"},
                            {"stacks", "stacks"},
                            {"latency", "latency"},
                            {"edit", "condition"},
                            {"focus", "pane"},
                            {"attach-all", "attach all"},
                            {"detach-all", "detach all"},
                            {"kernel", "kernel"},
                            {"zoom", "zoom"},
                            {0}},
	.state_size = sizeof(Probes),
	.clear_state = clear_state,
	.update = update,
	.draw_caption = draw_caption,
	.explain_empty = explain_empty,
	.set_columns = set_columns,
	.draw_row = draw_row,
	.details_height = details_height,
	.draw_details = draw_details,
	.row_key = row_key,
	.row_spec = row_spec,
	.row_matches = row_matches,
	.move = move,
};
