/* The Stacks view: the most frequent paths into the selected probe, as a list or as a tree of callers. */
#include "engine/export/units.h"
#include "engine/export/words.h"
#include "engine/results/ranking.h"
#include "engine/system/arrays.h"
#include "tui/core/keymap.h"
#include "tui/views/advice.h"
#include "tui/views/caller_rows.h"
#include "tui/views/estimates.h"
#include "tui/views/parts.h"
#include "tui/views/path_line.h"
#include "tui/views/summary.h"
#include "tui/views/views.h"

#include <inttypes.h>

#define SHIFT_STEP 16
#define SHIFT_MAX 8192
/* Sampled paths end in different functions, and so need more room than a probe's. */
#define SAMPLED_PATH_COLUMNS 52

typedef struct {
	bool by_line;
	bool as_tree;
	char *followed_id; /* that the rows are about */
	Summary *summary;
	GArray *nodes; /* CallerNode; NULL for a list */
	GHashTable *folds;
} Stacks;

enum {
	COUNT,
	SHARE,
	BAR,
	CHANGE,
	PATH,
	WHERE
};

static const Column COLUMNS[] = {
	[COUNT] = {"count", .width = 5, .right_aligned = true},
	[SHARE] = {"share", .width = 6, .right_aligned = true},
	[BAR] = {"", .width = 6, .grow = 1, .limit = 12, .drop = 1},
	[CHANGE] = {"Δshare", .width = 6, .right_aligned = true},
	[PATH] = {"path", .width = 34, .grow = 12},
	[WHERE] = {"where", .width = 14, .grow = 3, .limit = 30, .drop = 2},
};

static const RankedPath *path_at(const Pane *pane, size_t index)
{
	const Ranking *ranking = ((Stacks *)pane->state)->summary->result;
	return &g_array_index(ranking->paths, RankedPath, index);
}

/* NULL in a list. */
static const CallerNode *node_at(const Pane *pane, size_t index)
{
	const GArray *nodes = ((Stacks *)pane->state)->nodes;
	return nodes ? &g_array_index(nodes, CallerNode, index) : NULL;
}

static void clear_state(Pane *pane)
{
	Stacks *stacks = pane->state;
	summary_free(stacks->summary);
	g_clear_pointer(&stacks->nodes, g_array_unref);
	g_clear_pointer(&stacks->folds, g_hash_table_unref);
	g_free(stacks->followed_id);
}

static void rank_paths(Summary *summary)
{
	summary->result = ranking_new(&summary->query);
}

typedef struct {
	GArray *stacks; /* those that the search keeps */
	Query query;
	CallTree *tree;
} CallerTree;

static void merge_callers(Summary *summary)
{
	g_autoptr(Ranking) ranking = ranking_new(&summary->query);
	CallerTree *callers = summary->result = g_new(CallerTree, 1);
	GraphRequest request = {summary->query.request.kind, .inverted = true,
	                        .by_line = summary->query.request.by_line, .frames_only = true};
	callers->stacks = g_array_new(false, false, sizeof(Stack));
	ARRAY_FOREACH (const RankedPath, ranked, ranking->paths)
		g_array_append_val(callers->stacks, ranked->sum);
	callers->query = query_of_stacks(callers->stacks, NULL, &request);
	callers->tree = call_tree_new(&callers->query);
	call_tree_prepare(callers->tree);
}

static void caller_tree_free(void *data)
{
	CallerTree *callers = data;
	call_tree_free(callers->tree);
	query_clear(&callers->query);
	g_array_unref(callers->stacks);
	g_free(callers);
}

static const SummaryKind AS_LIST = {rank_paths, (GDestroyNotify)ranking_free, .searches_files = true,
                                    .folds = true};
static const SummaryKind AS_TREE = {merge_callers, caller_tree_free, .searches_files = true, .folds = true};

static void follow_selection(Pane *pane)
{
	Stacks *stacks = pane->state;
	if (g_strcmp0(stacks->followed_id, pane->console->selected_id) == 0)
		return;
	g_free(stacks->followed_id);
	stacks->followed_id = g_strdup(pane->console->selected_id);
	pane->anchored = false;
	pane->shift = 0;
	g_clear_pointer(&pane->child, pane_free);
}

/* Until a probe gives exact stacks for it, a function has those of the CPU samples. */
static bool shows_samples(const Pane *pane)
{
	const char *id = pane->console->selected_id;
	const Probe *probe = find_probe(pane->snapshot, id);
	if (!pane->snapshot->profiles[PROFILE_CPU].stacks)
		return false;
	if (!id)
		return count_probes(pane->snapshot) == 0;
	return !probe || (probe->kind == POINT_FUNCTION && !probe->stacks && !(probe->measures & MEASURE_STACKS));
}

static void update(Pane *pane, const Snapshot *before)
{
	Stacks *stacks = pane->state;
	if (!stacks->folds)
		stacks->folds = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	follow_selection(pane);
	GraphRequest request = {stacks_graph_kind(pane), stacks->followed_id, pane->console->recent_only,
	                        .by_line = stacks->by_line};
	if (shows_samples(pane)) {
		request.kind = GRAPH_PROFILE;
		request.through = pane->console->selected_spec;
	}
	Snapshot *baseline = stacks->by_line || stacks->as_tree ? NULL : pane_baseline(pane);
	if (!summary_update(&stacks->summary, pane, stacks->as_tree ? &AS_TREE : &AS_LIST, &request, baseline) &&
	    before)
		return;
	g_clear_pointer(&stacks->nodes, g_array_unref);
	if (stacks->as_tree)
		stacks->nodes = caller_rows_list(((CallerTree *)stacks->summary->result)->tree, stacks->folds);
	pane->rows = (stacks->nodes ?: ((Ranking *)stacks->summary->result)->paths)->len;
}

static void draw_caption(Pane *pane, Pen *pen)
{
	const Stacks *stacks = pane->state;
	if (shows_samples(pane))
		pen_write(pen, STYLE_DIM, pane->console->selected_name ? " CPU, through" : " CPU, of");
	else if (count_probes(pane->snapshot) == 0)
		return;
	const Probe *probe = find_probe(pane->snapshot, stacks->followed_id);
	if (probe)
		draw_caption_probe(pane, pen, probe);
	else
		draw_caption_name(pen, pane->console->selected_name
		                           ?: shows_samples(pane) ? "all functions"
		                                                  : "all attached");
	if (!probe && !shows_samples(pane))
		estimates_draw_caption(pane, pen, NULL);
	draw_weight(pen, stacks->summary->query.request.kind, probe);
	summary_draw_completeness(stacks->summary, pen);
	if (stacks->summary->total || pane->console->recent_only)
		draw_window(pane, pen);
	if (stacks->by_line)
		pen_write(pen, STYLE_MATCH, " by line ");
}

static char *explain_no_samples(const Pane *pane)
{
	const Console *console = pane->console;
	if (console->viewing || pane->snapshot->is_range)
		return g_strdup("No CPU sample passed through this function.");
	if (array_length(pane->snapshot->profiles[PROFILE_CPU].stacks))
		return g_strdup_printf("No CPU sample passed through it; %s counts its calls.",
		                       key_for(console, &probes_view, "toggle"));
	return explain_idle(pane)
	           ?: g_strdup_printf("No CPU samples so far; %s shows where it blocks.",
	                              key_for(console, NULL, "offcpu"));
}

static char *explain_empty(Pane *pane)
{
	const Console *console = pane->console;
	const Probe *probe = find_probe(pane->snapshot, console->selected_id);
	const Summary *summary = ((Stacks *)pane->state)->summary;
	if (summary->total || summary->is_pending)
		return summary_explain_wait(summary);
	if (shows_samples(pane) && !probe)
		return explain_no_samples(pane);
	if (pane->snapshot->is_range && probe && !probe->attached_ns && !probe->hits)
		return g_strdup("This probe was not measuring in this range.");
	if (pane->snapshot->is_range && (probe ? probe->stacks != NULL : !console->selected_id))
		return explain_range(pane, "stacks");
	if (console->viewing)
		return g_strdup("No stacks were saved for this.");
	if (!probe && (console->selected_id || count_probes(pane->snapshot) == 0))
		return g_strdup_printf("%s attaches to the selected function and ranks the paths that call it.",
		                       key_for(console, &probes_view, "toggle"));
	if (probe && probe->state == PROBE_FAILED)
		return g_strdup("This point could not be attached.");
	if (probe && !probe_is_live(probe))
		return g_strdup_printf("This probe is %s; %s attaches it again.", probe_state_words[probe->state],
		                       key_for(console, &probes_view, "toggle"));
	if (probe && (probe->measures & (MEASURE_STACKS | MEASURE_EVENTS)) == MEASURE_EVENTS)
		return g_strdup_printf("%s shows this probe's events; %s switches its stacks on.",
		                       key_for(console, NULL, "view timeline"),
		                       key_for(console, &probes_view, "stacks"));
	if (probe && !(probe->measures & MEASURE_STACKS))
		return g_strdup_printf("Stacks are off for this probe; %s switches them on.",
		                       key_for(console, &probes_view, "stacks"));
	return explain_idle(pane)
	           ?: g_strdup(console->recent_only ? "No calls in the last interval." : "No calls yet.");
}

static void set_columns(Pane *pane, Table *table)
{
	const Stacks *stacks = pane->state;
	table_set(table, COLUMNS, G_N_ELEMENTS(COLUMNS));
	table->columns[COUNT].width += estimates_room(pane);
	table->columns[WHERE].hidden = !stacks->nodes;
	table->columns[CHANGE].hidden = stacks->nodes || !stacks->summary->baseline_total;
	if (stacks->summary->query.request.kind == GRAPH_HIST)
		table->columns[COUNT].title = "sum";
	if (stacks->summary->query.request.kind == GRAPH_PROFILE) {
		table->columns[COUNT] = (Column){"samples", .width = 7, .drop = 2, .right_aligned = true};
		table->columns[PATH].width = SAMPLED_PATH_COLUMNS;
		table->usual = SHARE;
	}
	if (stacks->nodes)
		table->columns[PATH].title = "callers";
}

static void draw_amount(const Pane *pane, const TableRow *row, uint64_t amount)
{
	const Stacks *stacks = pane->state;
	uint64_t whole = stacks->summary->total;
	Figure count = units_count(amount);
	if (!shows_samples(pane))
		count = estimates_mark(pane, find_probe(pane->snapshot, stacks->followed_id), count);
	row_write(row, COUNT, STYLE_NUMBER, count.text);
	row_write(row, SHARE, STYLE_TEXT, units_share(amount, whole).text);
	Pen bar = row_pen(row, BAR);
	pen_bar(&bar, STYLE_BAR, whole ? (double)amount / (double)whole : 0);
}

static void draw_node(const Pane *pane, const CallerNode *node, const TableRow *row)
{
	const Stacks *stacks = pane->state;
	draw_amount(pane, row, node->count);
	Pen pen = row_pen(row, PATH);
	uint32_t visible = MIN(node->forks, (uint32_t)pen_room(&pen) / 4);
	for (uint32_t fork = node->forks - visible; fork < node->forks; fork++) {
		bool followed = fork < 64 && (node->siblings >> fork & 1);
		bool own = node->starts_branch && fork + 1 == node->forks;
		pen_write(&pen, STYLE_DIM, own ? (followed ? "├ " : "└ ") : (followed ? "│ " : "  "));
	}
	const Frame *frame = node->frame;
	g_autofree char *label = frame_label(frame, stacks->by_line);
	filter_write(pane->filter, &pen, node->depth == 0 ? STYLE_STRONG : frame_style(frame), label);
	if (node->has_callers && !node->unfolded)
		pen_write(&pen, STYLE_KEY, " ▸");
	g_autofree char *place = describe_place(frame->file, stacks->by_line ? frame->line : 0, frame->module);
	row_write(row, WHERE, STYLE_PLACE, place);
}

/* In percentage points. */
static void draw_share_change(const TableRow *row, const Ranking *ranking, const RankedPath *ranked)
{
	if (!ranking->baseline_total)
		return;
	double before = (double)ranked->baseline_amount / (double)ranking->baseline_total;
	double points = ((double)ranked->amount / (double)MAX(ranking->total, 1) - before) * 100;
	g_autofree char *text = g_strdup_printf("%+.1f", points);
	Style style = points >= 1 ? STYLE_WARNING : points <= -1 ? STYLE_GOOD : STYLE_DIM;
	row_write(row, CHANGE, style, !ranked->baseline_amount ? "new" : !ranked->amount ? "gone" : text);
}

static ListedPath listed_at(const Pane *pane, size_t index)
{
	const RankedPath *ranked = path_at(pane, index);
	const Summary *summary = ((Stacks *)pane->state)->summary;
	ListedPath listed = {summary_path(summary, ranked->sum.path), .ending = ranked->marker};
	/* A program's sample is about its own innermost function, whatever the kernel was doing for it. */
	bool is_sample =
		summary->query.request.kind == GRAPH_PROFILE && pane->snapshot->target.kind != TARGET_KERNEL;
	while (is_sample && listed.focus + 1 < listed.path.depth && listed.path.frames[listed.focus]->kernel)
		listed.focus++;
	return listed;
}

static void draw_row(Pane *pane, size_t index, TableRow *row)
{
	const Stacks *stacks = pane->state;
	if (stacks->nodes) {
		draw_node(pane, node_at(pane, index), row);
		return;
	}
	const RankedPath *ranked = path_at(pane, index);
	draw_amount(pane, row, ranked->amount);
	draw_share_change(row, stacks->summary->result, ranked);
	path_list_draw(pane, index, row_pen(row, PATH),
	               &(PathList){listed_at, query_detail(&stacks->summary->query), stacks->by_line});
}

static SortKey sort_key(Pane *pane, size_t index, size_t column)
{
	/* A tree has only the order of its branches. */
	if (node_at(pane, index))
		return (SortKey){0};
	const Summary *summary = ((Stacks *)pane->state)->summary;
	const RankedPath *ranked = path_at(pane, index);
	const Path *path = ranked->sum.path;
	if (column == PATH)
		return (SortKey){.text = path->depth ? path->frames[0]->function : NULL};
	double before =
		column == CHANGE ? (double)ranked->baseline_amount / (double)MAX(summary->baseline_total, 1) : 0;
	return (SortKey){.number = (double)ranked->amount / (double)MAX(summary->total, 1) - before};
}

static uint64_t row_key(Pane *pane, size_t index)
{
	return node_at(pane, index) ? node_at(pane, index)->key : path_at(pane, index)->key;
}

static const char *row_spec(Pane *pane, size_t index)
{
	if (node_at(pane, index))
		return node_at(pane, index)->frame->spec;
	const RankedPath *ranked = path_at(pane, index);
	Pane *probes = console_pane(pane->console, &probes_view);
	if (((Stacks *)pane->state)->summary->through)
		return pane_selected_id(probes);
	return ((Stacks *)pane->state)->followed_id
	           ?: ranked->sum.path->depth && !ranked->marker ? ranked->sum.path->frames[0]->spec
	                                                         : NULL;
}

static bool row_matches(Pane *pane, size_t index)
{
	return !node_at(pane, index) || filter_matches(pane->filter, node_at(pane, index)->frame->function);
}

/* False if the selected node is like that already. */
static bool set_unfolded(Pane *pane, bool unfolded)
{
	const CallerNode *node = node_at(pane, pane->selected);
	if (!node->has_callers || node->unfolded == unfolded)
		return false;
	g_hash_table_insert(((Stacks *)pane->state)->folds, g_memdup2(&node->key, sizeof node->key),
	                    GINT_TO_POINTER(unfolded));
	pane_select(pane, pane->selected);
	pane_changed(pane);
	return true;
}

static bool open_row(Pane *pane)
{
	const Stacks *stacks = pane->state;
	if (stacks->nodes)
		return set_unfolded(pane, true);
	const RankedPath *ranked = path_at(pane, pane->selected);
	g_autoptr(GString) caption = g_string_new(NULL);
	const char *unit = shows_samples(pane)                     ? "sampled"
	                   : stacks_graph_kind(pane) == GRAPH_HIST ? "in all"
	                   : ranked->amount == 1                   ? "call"
	                                                           : "calls";
	g_string_printf(caption, "%" PRIu64 " %s, %s", ranked->amount, unit,
	                units_share(ranked->amount, stacks->summary->total).text);
	if (ranked->merged > 1)
		g_string_append_printf(caption, "; %" PRIu64 " by these lines", ranked->path_amount);
	pane_select(pane, pane->selected);
	Path path = summary_path(stacks->summary, query_whole_path(&stacks->summary->query, ranked->sum.path));
	path_view_open(pane, &path, caption->str);
	return true;
}

static void select_callee(Pane *pane)
{
	size_t index = pane->selected;
	while (index > 0 && node_at(pane, index)->depth >= MAX(node_at(pane, pane->selected)->depth, 1))
		index--;
	pane_select(pane, index);
}

static bool move(Pane *pane, Motion motion)
{
	if (motion != MOTION_LEFT && motion != MOTION_RIGHT)
		return false;
	bool left = motion == MOTION_LEFT;
	if (!node_at(pane, pane->selected))
		pane->shift = CLAMP(pane->shift + (left ? SHIFT_STEP : -SHIFT_STEP), 0, SHIFT_MAX);
	else if (!set_unfolded(pane, !left) && left)
		select_callee(pane);
	return true;
}

static void describe_graph(Pane *pane, GraphRequest *graph)
{
	graph->kind = shows_samples(pane) ? GRAPH_PROFILE : stacks_graph_kind(pane);
	graph->spec = shows_samples(pane) ? NULL : ((Stacks *)pane->state)->followed_id;
}

static bool switch_form(Console *console, bool *flag, const char *argument, GError **error)
{
	Pane *pane = console_pane(console, &stacks_view);
	g_clear_pointer(&pane->child, pane_free);
	pane->sort = (Sort){0};
	pane_restart(pane);
	return switch_flag(flag, argument, error);
}

COMMAND(run_tree)
{
	Stacks *stacks = console_pane(console, &stacks_view)->state;
	return switch_form(console, &stacks->as_tree, argument, error);
}

COMMAND(run_lines)
{
	Stacks *stacks = console_pane(console, &stacks_view)->state;
	return switch_form(console, &stacks->by_line, argument, error);
}

static bool set_fold(Console *console, const char *value, GError **error)
{
	console_changed(console);
	return switch_flag(&console->folded, value, error);
}

static char *get_fold(Console *console)
{
	return g_strdup(console->folded ? "on" : "off");
}

COMMAND(run_fold)
{
	return set_fold(console, argument, error);
}

const View stacks_view = {
	.name = "stacks",
	.title = "Stacks",
	.placement = PLACEMENT_TILE,
	.commands =
		(const Command[]){
			{"tree", "[on|off]", "show a tree of callers; Left and Right fold it", .run = run_tree},
			{"lines", "[on|off]", "split paths by the lines of their calls", .run = run_lines},
			{"fold", "[on|off]", "fold kernel, library and runtime frames, and recursion", .run = run_fold},
			{0}},
	.settings =
		(const Setting[]){{"fold", "on|off", "whether Stacks and Flame fold their paths", set_fold, get_fold},
                          {0}},
	.bindings = "bind 2 view stacks\n"
				"bind T tree\n"
				"bind x lines\n"
				"bind F fold\n",
	.hints = (const Hint[]){{"open", "open"},
                            {"fold", "fold"},
                            {"tree", "tree"},
                            {"lines", "by line"},
                            {"window", "window"},
                            {"search", "search"},
                            {"toggle", "attach"},
                            {"zoom", "zoom"},
                            {"focus", "pane"},
                            {"freeze", "freeze"},
                            {"clear", "clear"},
                            {0}},
	.state_size = sizeof(Stacks),
	.flags =
		(const ViewFlag[]){{"tree", offsetof(Stacks, as_tree)}, {"lines", offsetof(Stacks, by_line)}, {0}},
	.clear_state = clear_state,
	.group_use = SHOWS_GROUP_FIGURES,
	.update = update,
	.draw_caption = draw_caption,
	.explain_empty = explain_empty,
	.set_columns = set_columns,
	.draw_row = draw_row,
	.details_height = advice_height,
	.draw_details = advice_draw,
	.sort_key = sort_key,
	.row_key = row_key,
	.row_spec = row_spec,
	.row_matches = row_matches,
	.open = open_row,
	.move = move,
	.describe_graph = describe_graph,
};
