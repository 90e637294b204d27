/* The Flame view: samples, blocked time, outstanding bytes or a probe's stacks, as a flame graph to walk in.
 */
#include "tui/views/flame/flame.h"

#include "symbols/error.h"
#include "tui/views/parts.h"
#include "tui/views/profiles.h"
#include "tui/views/views.h"

#include <math.h>

/* Changes of a share that are smaller than this never get the strongest colour. */
#define NOTABLE_CHANGE 0.05
#define USUAL_COLUMNS 160

static void clear_state(Pane *pane)
{
	Flame *flame = pane->state;
	summary_free(flame->summary);
	g_clear_pointer(&flame->zooms, g_ptr_array_unref);
	g_clear_pointer(&flame->selected_address, g_array_unref);
	g_clear_pointer(&flame->boxes, g_array_unref);
}

static bool is_within(const CallNode *node, const CallNode *ancestor)
{
	while (node && node != ancestor)
		node = node->parent;
	return node != NULL;
}

/* What has no stacks just now gives way to the nearest zoom that has, and comes back with them. */
static void find_zoom(Flame *flame)
{
	const CallNode *zoomed = NULL;
	for (guint i = flame->zooms->len; !zoomed && i-- > 0;)
		zoomed = call_tree_find(flame->tree, flame->zooms->pdata[i]);
	zoomed = zoomed ?: call_tree_root(flame->tree);
	if (zoomed != flame->zoomed)
		g_clear_pointer(&flame->boxes, g_array_unref);
	flame->zoomed = zoomed;
}

static void select_node(Pane *pane, const CallNode *node)
{
	Flame *flame = pane->state;
	g_clear_pointer(&flame->selected_address, g_array_unref);
	flame->selected_address = call_node_address(node);
	flame->selected = node;
	pane_select(pane, 0);
	find_zoom(flame);
	flame_lay_out(pane, pane->list);
}

/* Laying it out once makes the nodes that will be in sight. */
static void build_tree(Summary *summary)
{
	CallTree *tree = summary->result = call_tree_new(&summary->query);
	call_tree_prepare(tree);
	g_array_unref(boxes_lay_out(call_tree_root(tree), MAX(summary->columns, USUAL_COLUMNS)));
}

static void update(Pane *pane, const Snapshot *before)
{
	static const SummaryKind kind = {
		.compute = build_tree, .free_result = (GDestroyNotify)call_tree_free, .folds = true};
	Flame *flame = pane->state;
	GraphRequest request = graph_choose(pane, flame->inverted);
	if (!flame->zooms)
		flame->zooms = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
	if (summary_update(&flame->summary, pane, &kind, &request, pane_baseline(pane))) {
		flame->tree = flame->summary->result;
		flame->largest_change = fmax(call_tree_largest_change(flame->tree), NOTABLE_CHANGE);
		g_clear_pointer(&flame->boxes, g_array_unref);
	} else if (before) {
		return;
	}
	pane->rows = flame->summary->total > 0;
	find_zoom(flame);
	const CallNode *kept = call_tree_find(flame->tree, flame->selected_address);
	flame->selected = kept ?: flame->zoomed;
	flame_lay_out(pane, pane->list);

	/* Typing a search lets go of the selection, and a match is found again when its callers get their names.
	 */
	if ((pane->anchored && (kept || !pane->filter)) || !summary_has_search(flame->summary, pane))
		return;
	const CallNode *match = call_node_main_match(flame->zoomed);
	if (match || flame->zoomed->parent)
		select_node(pane, match ?: flame->zoomed);
}

static void draw_caption(Pane *pane, Pen *pen)
{
	const Flame *flame = pane->state;
	if (pane->filter && pane->rows && summary_has_search(flame->summary, pane))
		pen_format(pen, STYLE_MATCH, "matches %s ",
		           units_share(call_tree_root(flame->tree)->matched, flame->summary->total).text);
	graph_draw_caption(flame->summary, pane, pen);
}

static char *explain_empty(Pane *pane)
{
	return graph_explain_empty(((Flame *)pane->state)->summary, pane);
}

static void describe_graph(Pane *pane, GraphRequest *request)
{
	*request = graph_choose(pane, ((Flame *)pane->state)->inverted);
	request->since_mark = false;
}

static const char *row_spec(Pane *pane, G_GNUC_UNUSED size_t index)
{
	const Frame *frame = ((Flame *)pane->state)->selected->frame;
	return frame ? frame->spec : NULL;
}

static const CallNode *climb(const Flame *flame, int steps)
{
	const CallNode *node = flame->selected;
	for (; steps < 0 && node->parent; steps++)
		node = node->parent;
	for (const Box *child; steps > 0 && (child = boxes_widest_child(flame->boxes, node)); steps--)
		node = child->node;
	return node;
}

static bool move(Pane *pane, Motion motion)
{
	const Flame *flame = pane->state;
	int up = flame->inverted ? -1 : 1;
	int page = MAX(pane->list.height - 1, 1);
	const int steps[] = {[MOTION_UP] = up,
	                     [MOTION_DOWN] = -up,
	                     [MOTION_PAGE_UP] = up * page,
	                     [MOTION_PAGE_DOWN] = -up * page,
	                     [MOTION_FIRST] = -INT_MAX,
	                     [MOTION_LAST] = INT_MAX};
	const Box *beside =
		steps[motion] ? NULL : boxes_beside(flame->boxes, flame->selected, motion == MOTION_RIGHT);
	select_node(pane, beside ? beside->node : climb(flame, steps[motion]));
	return true;
}

static void zoom_out_of(Flame *flame, const CallNode *node)
{
	while (flame->zooms->len > 0 &&
	       !is_within(node, call_tree_find(flame->tree, flame->zooms->pdata[flame->zooms->len - 1])))
		g_ptr_array_remove_index(flame->zooms, flame->zooms->len - 1);
}

static bool zoom_in(Pane *pane)
{
	Flame *flame = pane->state;
	const CallNode *node = flame->selected;
	zoom_out_of(flame, node->parent);
	if (node->parent)
		g_ptr_array_add(flame->zooms, call_node_address(node));
	flame->first_depth = node->depth - MIN(node->depth, 1);
	select_node(pane, node);
	return true;
}

static bool zoom_out(Pane *pane)
{
	Flame *flame = pane->state;
	if (pane->filter || flame->zooms->len == 0)
		return false;
	g_ptr_array_remove_index(flame->zooms, flame->zooms->len - 1);
	flame->first_depth = 0;
	select_node(pane, flame->zoomed);
	return true;
}

/* A second click on a frame zooms. */
static bool click(Pane *pane, int x, int y)
{
	const Box *box = pane->rows ? flame_box_at(pane, x, y) : NULL;
	if (box && box->node == ((Flame *)pane->state)->selected)
		zoom_in(pane);
	else if (box)
		select_node(pane, box->node);
	return true;
}

/* Zooms as far as it must for the match to be seen. */
static bool find_next(Pane *pane, bool backwards)
{
	Flame *flame = pane->state;
	const CallNode *from = flame->selected->matches ? flame->selected : call_tree_root(flame->tree);
	const CallNode *match = call_node_next_match(from, backwards);
	if (!match)
		return false;
	zoom_out_of(flame, match);
	select_node(pane, match);
	if (!boxes_find(flame->boxes, match)) {
		bool shows_in_caller = match->total >= match->parent->total / MAX(pane->list.width / 4, 1);
		g_ptr_array_add(flame->zooms, call_node_address(shows_in_caller ? match->parent : match));
		select_node(pane, match);
	}
	return true;
}

static bool row_matches(Pane *pane, G_GNUC_UNUSED size_t index)
{
	return call_tree_root(((Flame *)pane->state)->tree)->matched > 0;
}

/* Keys stand for chains of names, which mean something else in another graph. */
static Flame *start_afresh(Console *console)
{
	Pane *pane = console_show(console, &flame_view);
	Flame *flame = pane->state;
	g_clear_pointer(&flame->zooms, g_ptr_array_unref);
	pane_restart(pane);
	console_changed(console);
	return flame;
}

static void show_graph(Console *console, GraphKind kind)
{
	Flame *flame = start_afresh(console);
	flame->has_chosen = true;
	flame->chosen = kind;
}

COMMAND(run_graph)
{
	Pane *pane = console_pane(console, &flame_view);
	pane_update(pane);
	GraphKind shown = graph_choose(pane, false).kind;
	unsigned measured = graphs_measured(pane->snapshot) & ~(1U << shown);
	unsigned others = graph_has_present_probe(pane) ? measured : measured & ((1U << GRAPH_STACKS) - 1);
	if (!*argument && measured && !others)
		return refuse(error, ERROR_NOT_FOUND,
		              "Only detached probes have other stacks; :graph stacks shows them.");
	if (!*argument && !others)
		return refuse(error, ERROR_NOT_FOUND, "Nothing else has been measured that has stacks.");
	int next = g_bit_nth_lsf(others >> shown ? others >> shown << shown : others, -1);
	g_autofree char *names = g_strjoinv("|", (char **)graph_names);
	int kind = *argument ? choose(names, argument, error) : next;
	if (kind >= GRAPH_STACKS)
		console->weighed = kind == GRAPH_HIST;
	if (kind >= 0)
		show_graph(console, kind);
	return kind >= 0;
}

COMMAND(run_invert)
{
	Flame *flame = start_afresh(console);
	g_clear_pointer(&console->focus->child, pane_free);
	return switch_flag(&flame->inverted, argument, error);
}

COMMAND(run_functions)
{
	Pane *pane = console_show(console, &flame_view);
	bool wanted = pane->child != NULL;
	if (!switch_flag(&wanted, argument, error))
		return false;
	g_clear_pointer(&pane->child, pane_free);
	if (wanted)
		pane_push(pane, &functions_view);
	return true;
}

static bool switch_and_show(Console *console, ProfileKind kind, const char *argument, GError **error)
{
	bool on;
	if (!profile_switch(console, kind, argument, &on, error))
		return false;
	if (on)
		show_graph(console, (GraphKind)kind);
	return true;
}

COMMAND(run_profile)
{
	return switch_and_show(console, PROFILE_CPU, argument, error);
}

COMMAND(run_offcpu)
{
	return switch_and_show(console, PROFILE_OFFCPU, argument, error);
}

const View flame_view = {
	.name = "flame",
	.title = "Flame",
	.placement = PLACEMENT_SCREEN,
	.commands =
		(const Command[]){
			{"profile", "[on|off|HZ]", "sample the stacks that use the CPU", .run = run_profile,
             .flags = COMMAND_TRACES},
			{"offcpu", "[on|off]", "measure blocked time by stack", .run = run_offcpu,
             .flags = COMMAND_TRACES},
			{"graph", "[profile|offcpu|leaks|threads|wakers|stacks|hist]",
             "choose what the flame graph shows", .run = run_graph},
			{"invert", "[on|off]", "merge the flame graph from the innermost functions", .run = run_invert},
			{"functions", "[on|off]", "list each function's self and total share", .run = run_functions},
			{0}},
	.bindings = "bind 5 view flame\n"
				"bind C profile\n"
				"bind B offcpu\n"
				"bind flame v graph\n"
				"bind flame i invert\n"
				"bind flame T functions\n",
	.hints = (const Hint[]){{"open", "zoom"},
                            {"toggle", "attach"},
                            {"search", "find"},
                            {"fold", "fold"},
                            {"invert", "invert"},
                            {"functions", "table"},
                            {"graph", "graph"},
                            {"profile", "CPU"},
                            {"offcpu", "blocked"},
                            {"window", "window"},
                            {"freeze", "freeze"},
                            {"clear", "clear"},
                            {0}},
	.state_size = sizeof(Flame),
	.flags = (const ViewFlag[]){{"invert", offsetof(Flame, inverted)}, {0}},
	.clear_state = clear_state,
	.group_use = SHOWS_GROUP_FIGURES,
	.update = update,
	.draw_caption = draw_caption,
	.explain_empty = explain_empty,
	.draw = flame_draw,
	.details_height = flame_details_height,
	.draw_details = flame_draw_details,
	.describe_graph = describe_graph,
	.row_spec = row_spec,
	.row_matches = row_matches,
	.open = zoom_in,
	.back = zoom_out,
	.move = move,
	.click = click,
	.find_next = find_next,
};
