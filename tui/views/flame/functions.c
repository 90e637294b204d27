/* The flame graph as a table: each function's own share, and its share with all that it calls. */
#include "tui/views/flame/flame.h"

#include "engine/system/arrays.h"
#include "tui/views/parts.h"
#include "tui/views/views.h"

typedef struct {
	uint64_t key;
	const Frame *frame;
	uint64_t self;
	uint64_t total;
	uint64_t baseline_self;
	uint64_t baseline_total;
	uint32_t open_calls; /* while adding up: a recursive call is part of its caller's total already */
} Function;

typedef struct {
	Graph graph;
	bool by_total;
	GArray *all; /* Function */
	GArray *listed;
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

static const Function *function_at(const Pane *pane, size_t index)
{
	return &g_array_index(((Functions *)pane->state)->listed, Function, index);
}

static void clear_state(Pane *pane)
{
	Functions *functions = pane->state;
	graph_clear(&functions->graph);
	g_clear_pointer(&functions->all, g_array_unref);
	g_clear_pointer(&functions->listed, g_array_unref);
}

static Function *function_of(GHashTable *by_name, const CallNode *node)
{
	Function *function = g_hash_table_lookup(by_name, node->name);
	if (!function) {
		function =
			g_memdup2(&(Function){key_add_text(0, node->name), .frame = node->frame}, sizeof *function);
		g_hash_table_insert(by_name, (void *)node->name, function);
	}
	return function;
}

static void add_node(GHashTable *by_name, const CallNode *node)
{
	Function *function = node->frame ? function_of(by_name, node) : &(Function){0};
	function->self += node->self;
	function->baseline_self += node->baseline_self;
	if (function->open_calls++ == 0) {
		function->total += node->total;
		function->baseline_total += node->baseline_total;
	}
	for (const CallNode *child = node->first_child; child; child = child->next_sibling)
		add_node(by_name, child);
	function->open_calls--;
}

static void append_function(G_GNUC_UNUSED void *name, void *function, void *all)
{
	g_array_append_vals(all, function, 1);
}

static GArray *list_functions(const CallTree *tree)
{
	g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	GArray *all = g_array_new(false, false, sizeof(Function));
	add_node(by_name, tree->root);
	g_hash_table_foreach(by_name, append_function, all);
	return all;
}

static int compare_functions(const void *left, const void *right, void *by_total)
{
	const Function *a = left;
	const Function *b = right;
	if (!by_total && a->self != b->self)
		return a->self < b->self ? 1 : -1;
	if (a->total != b->total)
		return a->total < b->total ? 1 : -1;
	return strcmp(a->frame->function, b->frame->function);
}

static void update(Pane *pane, G_GNUC_UNUSED const Snapshot *before)
{
	Functions *functions = pane->state;
	if (graph_update(&functions->graph, pane, false)) {
		g_clear_pointer(&functions->all, g_array_unref);
		functions->all = list_functions(functions->graph.tree);
	}
	g_clear_pointer(&functions->listed, g_array_unref);
	functions->listed = g_array_new(false, false, sizeof(Function));
	ARRAY_FOREACH (const Function, function, functions->all)
		if (filter_matches(pane->filter, function->frame->function))
			g_array_append_vals(functions->listed, function, 1);
	g_array_sort_with_data(functions->listed, compare_functions, GINT_TO_POINTER(functions->by_total));
	pane->rows = functions->graph.tree->root->total ? functions->listed->len : 0;
}

static void draw_caption(Pane *pane, Pen *pen)
{
	const Functions *functions = pane->state;
	graph_draw_caption(&functions->graph, pane, pen);
	pen_write(pen, STYLE_DIM, functions->by_total ? " by total " : " by self ");
}

static char *explain_empty(Pane *pane)
{
	return graph_explain_empty(&((Functions *)pane->state)->graph, pane);
}

static void set_columns(Pane *pane, Table *table)
{
	table_set(table, COLUMNS, G_N_ELEMENTS(COLUMNS));
	table->columns[BASELINE].hidden = !graph_is_compared(&((Functions *)pane->state)->graph);
}

static void draw_row(Pane *pane, size_t index, Row *row)
{
	const Functions *functions = pane->state;
	const Function *function = function_at(pane, index);
	const CallNode *root = functions->graph.tree->root;
	const Frame *frame = function->frame;
	row_write(row, SELF, STYLE_NUMBER, graph_figure(&functions->graph, function->self).text);
	row_write(row, SELF_SHARE, STYLE_TEXT, units_share(function->self, root->total).text);
	row_write(row, TOTAL, STYLE_NUMBER, graph_figure(&functions->graph, function->total).text);
	row_write(row, TOTAL_SHARE, STYLE_TEXT, units_share(function->total, root->total).text);
	uint64_t before = functions->by_total ? function->baseline_total : function->baseline_self;
	row_write(row, BASELINE, STYLE_DIM, units_share(before, root->baseline_total).text);
	Pen bar = row_pen(row, BAR);
	pen_bar(&bar, STYLE_BAR,
	        (double)(functions->by_total ? function->total : function->self) / (double)root->total);
	Pen name = row_pen(row, NAME);
	filter_write(pane->filter, &name, frame_style(frame), frame->function);
	g_autofree char *place = describe_place(frame->file, 0, frame->module);
	row_write(row, WHERE, STYLE_PLACE, place);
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
	.update = update,
	.draw_caption = draw_caption,
	.explain_empty = explain_empty,
	.set_columns = set_columns,
	.draw_row = draw_row,
	.row_key = row_key,
	.row_spec = row_spec,
	.move = move,
};
