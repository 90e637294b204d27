/* The Probes view: every point of the target, and the state of those that are probed. */
#include "engine/export/units.h"
#include "symbols/error.h"
#include "symbols/spec/interpreted.h"
#include "tui/core/keymap.h"
#include "tui/core/narrowing.h"
#include "tui/views/group_details.h"
#include "tui/views/point_order.h"
#include "tui/views/probe_details.h"
#include "tui/views/probe_line.h"
#include "tui/views/refining.h"
#include "tui/views/views.h"

#define LINES_FOR_RANKING 14

typedef struct {
	PointRows *rows;
	ProbeRows *listed;
	const char *sought; /* the id of the probe that is being selected; or NULL */
	bool unfolded;      /* probes without hits are listed */
	bool gathers;       /* at the next update, wherever the selection is */
	bool in_kernel;     /* lists the kernel's points instead of the target's own */
	bool wants_kernel;
} Probes;

static ProbeRow row_at(const Pane *pane, size_t index)
{
	return probe_rows_at(((Probes *)pane->state)->listed, index);
}

static GroupOrder group_order(const Pane *pane)
{
	static const GroupOrder orders[COLUMN_WHERE + 1] = {[COLUMN_RATE] = ORDER_RECENT_HITS,
	                                                    [COLUMN_TIME] = ORDER_TIME,
	                                                    [COLUMN_P99] = ORDER_P99,
	                                                    [COLUMN_SUM] = ORDER_SUM};
	return pane->console->recent_only ? ORDER_RECENT_HITS
	       : pane->sort.chosen        ? orders[pane->sort.column]
	                                  : ORDER_HITS;
}

static const CpuShares *shares_of(const Pane *pane)
{
	return point_rows_shares(((Probes *)pane->state)->rows);
}

static void clear_state(Pane *pane)
{
	probe_rows_free(((Probes *)pane->state)->listed);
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
	if (!probes->rows) {
		probes->rows = point_rows_new();
		probes->listed = probe_rows_new();
	}
	bool gathers = probes->gathers || !pane->anchored ||
	               pane->selected <= probe_rows_index_of(probes->listed, point_rows_leading(probes->rows));
	const char *kept = probes->sought ?: pane->anchored ? pane->console->selected_id : NULL;
	ask_for_kernel(pane, pane->filter ? filter_text(pane->filter) : NULL);
	point_rows_update(probes->rows, pane,
	                  (PointListing){listed_kinds(pane), gathers, !probes->gathers && pane_is_in_use(pane),
	                                 probes->unfolded, point_spec_of(pane->snapshot, kept)});
	probes->gathers = false;
	probe_rows_update(probes->listed, probes->rows, pane->snapshot,
	                  (GroupListing){group_order(pane), pane->sort.reversed,
	                                 narrowing_group(pane->console, NULL), pane->console->selected_id});
	pane->rows = probe_rows_count(probes->listed);
	pane->default_row = pane->filter ? point_rows_leading(probes->rows) : 0;
}

static const char *id_of(ProbeRow row)
{
	return row.probe ? probe_id(row.probe) : row.point ? row.point->spec : NULL;
}

/* What only the samples know of may go by a name that is no spec, and that could be taken for a glob. */
static const char *row_spec(Pane *pane, size_t index)
{
	ProbeRow row = row_at(pane, index);
	const CpuShare *share =
		row.point && row.point->obstacle ? cpu_shares_find(shares_of(pane), row.point) : NULL;
	return share && row.point == &share->unlisted && !share->frame->language ? NULL : id_of(row);
}

void probes_view_lead(Console *console)
{
	Pane *pane = console_pane(console, &probes_view);
	pane_update(pane);
	ProbeRow row = pane->rows ? row_at(pane, pane->selected) : (ProbeRow){0};
	console_select_point(console, id_of(row), row.point);
	narrowing_select(console, row.group.key);
}

static bool select_probe(Pane *pane, const char *id)
{
	Probes *probes = pane->state;
	probes->gathers = true;
	probes->sought = id;
	pane_changed(pane);
	pane_update(pane);
	probes->sought = NULL;
	for (size_t index = 0; index < pane->rows; index++) {
		if (g_strcmp0(row_spec(pane, index), id) == 0) {
			pane_select(pane, index);
			return true;
		}
	}
	return false;
}

void probes_view_reveal(Console *console, const char *id)
{
	Pane *pane = console_pane(console, &probes_view);
	if (!select_probe(pane, id)) {
		pane_search(pane, NULL);
		select_probe(pane, id);
	}
}

void probes_view_reset(Console *console)
{
	Pane *pane = console_show(console, &probes_view);
	((Probes *)pane->state)->in_kernel = ((Probes *)pane->state)->unfolded = false;
	pane->sort = (Sort){0};
	pane_search(pane, NULL);
	pane_restart(pane);
}

static void draw_caption(Pane *pane, Pen *pen)
{
	const PointRows *rows = ((Probes *)pane->state)->rows;
	if (pane->filter)
		pen_format(pen, STYLE_DIM, " %zu of %zu ", point_rows_matches(rows), point_rows_total(rows));
	else if (point_rows_total(rows))
		pen_format(pen, STYLE_DIM, " %zu point%s ", point_rows_total(rows),
		           point_rows_total(rows) == 1 ? "" : "s");
	if (cpu_shares_samples(shares_of(pane)))
		pen_format(pen, STYLE_DIM, " %s samples ", units_count(cpu_shares_samples(shares_of(pane))).text);
	if (listed_kinds(pane) == KERNEL_POINTS)
		pen_write(pen, STYLE_KERNEL, " kernel ");
	else if (stripped_advice(pane->snapshot))
		pen_write(pen, STYLE_WARNING, " stripped ");
}

static char *explain_empty(Pane *pane)
{
	const Snapshot *snapshot = pane->snapshot;
	const char *advice = stripped_advice(snapshot);
	if (is_reading_points(snapshot))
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
	probe_line_set_columns(pane, shares_of(pane), table);
}

static void draw_row(Pane *pane, size_t index, TableRow *row)
{
	ProbeRow listed = row_at(pane, index);
	probe_line_draw(pane, shares_of(pane), &listed, row);
}

static int details_height(Pane *pane, Area area)
{
	ProbeRow row = row_at(pane, pane->selected);
	/* In a low pane, more of the ranking is worth more than a signature, or than what Space would say. */
	if (area.height < LINES_FOR_RANKING && row.kind == ROW_POINT && !row.probe &&
	    (!row.point->obstacle || spec_is_interpreted(row.point->spec)) &&
	    cpu_shares_find(shares_of(pane), row.point))
		return 0;
	return row.kind >= ROW_GROUP ? group_details_height(&row, area)
	                             : probe_details_height(pane, row.point, row.probe, area);
}

static void draw_details(Pane *pane, Area area)
{
	ProbeRow row = row_at(pane, pane->selected);
	if (row.kind >= ROW_GROUP)
		group_details_draw(pane, &row, area);
	else
		probe_details_draw(pane, row.point, row.probe, area);
}

static uint64_t row_key(Pane *pane, size_t index)
{
	return row_at(pane, index).key;
}

static bool row_matches(Pane *pane, size_t index)
{
	return row_at(pane, index).kind == ROW_POINT;
}

static bool fold(Pane *pane, Fold wanted)
{
	ProbeRow row = row_at(pane, pane->selected);
	probe_rows_fold(((Probes *)pane->state)->listed, row.probe, wanted);
	/* The row for further groups makes way for the first of them. */
	pane->selected = wanted == FOLD_OPEN ? pane->selected - 1 : row.head;
	pane->anchored = true;
	pane_changed(pane);
	pane_update(pane);
	pane_select(pane, pane->selected + (wanted == FOLD_OPEN));
	return true;
}

static bool list_idle(Pane *pane, bool unfolded)
{
	Probes *probes = pane->state;
	probes->unfolded = unfolded;
	probes->gathers = true;
	pane_changed(pane);
	return true;
}

static bool back(Pane *pane)
{
	return ((Probes *)pane->state)->unfolded && list_idle(pane, false);
}

static bool open_row(Pane *pane)
{
	ProbeRow row = row_at(pane, pane->selected);
	if (row.kind == ROW_IDLE)
		return list_idle(pane, true);
	if (row.kind == ROW_MORE || row.fold == FOLD_CLOSED)
		return fold(pane, row.kind == ROW_MORE ? FOLD_OPEN : FOLD_LEADERS);
	if (row.kind == ROW_POINT && row.probe && row.probe->end) {
		command_obey(pane->console, "open-spans");
		return true;
	}
	if (row.kind == ROW_GROUP && !pane->console->viewing)
		refining_offer_group(pane->console, row.probe, row.group.key);
	else if (row.kind == ROW_GROUP)
		console_show(pane->console, &stacks_view);
	return row.kind >= ROW_GROUP;
}

static bool move(Pane *pane, Motion motion)
{
	ProbeRow row = row_at(pane, pane->selected);
	if (motion == MOTION_LEFT && pane->shift == 0 && row.probe && row.probe->groups)
		return fold(pane, FOLD_CLOSED);
	if (motion == MOTION_RIGHT && (row.kind == ROW_MORE || row.kind == ROW_IDLE || row.fold == FOLD_CLOSED))
		return open_row(pane);
	/* Probes that were attached further down gather at the top as the user goes there. */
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
	.sorts_itself = true,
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
                            {"by", "group"},
                            {"stacks", "stacks"},
                            {"latency", "latency"},
                            {"edit", "condition"},
                            {"hist", "histogram"},
                            {"sort", "sort"},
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
	.open = open_row,
	.back = back,
	.move = move,
};
