/* The flame graph as a table: each function's own share, and its share with all that it calls. */
#include "tui/views/flame/flame.h"

#include "engine/results/ranking.h"
#include "engine/system/arrays.h"
#include "tui/views/parts.h"
#include "tui/views/views.h"

typedef struct {
	Summary *summary;
	bool by_total;
	GArray *listed; /* RankedFunction */
} Functions;

enum {
	SELF,
	SELF_SHARE,
	TOTAL,
	TOTAL_SHARE,
	BASELINE,
	BAR,
	NAME,
	WHERE
};

static const Column COLUMNS[] = {
	[SELF] = {"self", .width = 7, .right_aligned = true},
	[SELF_SHARE] = {"", .width = 5, .right_aligned = true},
	[TOTAL] = {"total", .width = 7, .right_aligned = true},
	[TOTAL_SHARE] = {"", .width = 5, .right_aligned = true},
	[BASELINE] = {"before", .width = 6, .right_aligned = true},
	[BAR] = {"", .width = 6, .grow = 1, .limit = 16, .drop = 2},
	[NAME] = {"function", .width = 20, .grow = 6, .limit = 70},
	[WHERE] = {"where", .width = 12, .grow = 2, .drop = 1},
};

static const RankedFunction *function_at(const Pane *pane, size_t index)
{
	return &g_array_index(((Functions *)pane->state)->listed, RankedFunction, index);
}

static void clear_state(Pane *pane)
{
	Functions *functions = pane->state;
	summary_free(functions->summary);
	g_clear_pointer(&functions->listed, g_array_unref);
}

static void rank_functions(Summary *summary)
{
	summary->result = ranking_of_functions(&summary->query);
}

static void update(Pane *pane, const Snapshot *before)
{
	static const SummaryKind kind = {rank_functions, (GDestroyNotify)g_array_unref, .ignores_search = true};
	Functions *functions = pane->state;
	GraphRequest request = graph_choose(pane, false);
	if (!summary_update(&functions->summary, pane, &kind, &request, pane_baseline(pane)) && before)
		return;
	const GArray *all = functions->summary->result;
	g_clear_pointer(&functions->listed, g_array_unref);
	functions->listed = g_array_new(false, false, sizeof(RankedFunction));
	ARRAY_FOREACH (const RankedFunction, function, all)
		if (filter_matches(pane->filter, function->frame->function))
			g_array_append_vals(functions->listed, function, 1);
	if (functions->by_total)
		ranking_sort_functions(functions->listed, true);
	pane->rows = functions->summary->total ? functions->listed->len : 0;
}

static void draw_caption(Pane *pane, Pen *pen)
{
	const Functions *functions = pane->state;
	graph_draw_caption(functions->summary, pane, pen);
	if (!pane->sort.chosen)
		pen_write(pen, STYLE_DIM, functions->by_total ? " by total " : " by self ");
}

static char *explain_empty(Pane *pane)
{
	return graph_explain_empty(((Functions *)pane->state)->summary, pane);
}

static void set_columns(Pane *pane, Table *table)
{
	table_set(table, COLUMNS, G_N_ELEMENTS(COLUMNS));
	table->columns[BASELINE].hidden = !((Functions *)pane->state)->summary->baseline_total;
}

static void draw_row(Pane *pane, size_t index, TableRow *row)
{
	const Functions *functions = pane->state;
	const RankedFunction *function = function_at(pane, index);
	const Summary *summary = functions->summary;
	const Frame *frame = function->frame;
	row_write(row, SELF, STYLE_NUMBER, graph_figure(summary, function->self).text);
	row_write(row, SELF_SHARE, STYLE_TEXT, units_share(function->self, summary->total).text);
	row_write(row, TOTAL, STYLE_NUMBER, graph_figure(summary, function->total).text);
	row_write(row, TOTAL_SHARE, STYLE_TEXT, units_share(function->total, summary->total).text);
	uint64_t before = functions->by_total ? function->baseline_total : function->baseline_self;
	row_write(row, BASELINE, STYLE_DIM, units_share(before, summary->baseline_total).text);
	Pen bar = row_pen(row, BAR);
	pen_bar(&bar, STYLE_BAR,
	        (double)(functions->by_total ? function->total : function->self) / (double)summary->total);
	Pen name = row_pen(row, NAME);
	filter_write(pane->filter, &name, frame_style(frame), frame->function);
	g_autofree char *place = describe_place(frame->file, 0, frame->module);
	row_write(row, WHERE, STYLE_PLACE, place);
}

static SortKey sort_key(Pane *pane, size_t index, size_t column)
{
	const RankedFunction *function = function_at(pane, index);
	const Frame *frame = function->frame;
	if (column == NAME || column == WHERE)
		return (SortKey){.text = column == NAME ? frame->function : frame->file ?: frame->module};
	uint64_t before =
		((Functions *)pane->state)->by_total ? function->baseline_total : function->baseline_self;
	return (SortKey){.number = (double)(column == SELF    ? function->self
	                                    : column == TOTAL ? function->total
	                                                      : before)};
}

static uint64_t row_key(Pane *pane, size_t index)
{
	return function_at(pane, index)->key;
}

static const char *row_spec(Pane *pane, size_t index)
{
	return function_at(pane, index)->frame->spec;
}

static bool move(Pane *pane, Motion motion)
{
	if (motion != MOTION_LEFT && motion != MOTION_RIGHT)
		return false;
	((Functions *)pane->state)->by_total = motion == MOTION_RIGHT;
	pane->sort = (Sort){0};
	pane_restart(pane);
	return true;
}

const View functions_view = {
	.name = "functions",
	.title = "Functions",
	.placement = PLACEMENT_INSIDE,
	.bindings = "bind functions T functions\n"
				"bind functions v graph\n",
	.hints = (const Hint[]){{"functions", "graph"},
                            {"move left", "by self"},
                            {"move right", "by total"},
                            {"toggle", "attach"},
                            {"search", "search"},
                            {"window", "window"},
                            {0}},
	.state_size = sizeof(Functions),
	.clear_state = clear_state,
	.group_use = SHOWS_GROUP_FIGURES,
	.update = update,
	.draw_caption = draw_caption,
	.explain_empty = explain_empty,
	.set_columns = set_columns,
	.draw_row = draw_row,
	.sort_key = sort_key,
	.row_key = row_key,
	.row_spec = row_spec,
	.move = move,
};
