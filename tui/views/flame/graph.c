/* Which stacks the Flame view shows, and what it says about them. */
#include "tui/views/flame/flame.h"

#include "engine/export/words.h"
#include "engine/system/arrays.h"
#include "tui/core/keymap.h"
#include "tui/views/parts.h"
#include "tui/views/views.h"

static GraphRequest current_request(const Pane *pane, bool inverted)
{
	const Console *console = pane->console;
	const Flame *flame = console_pane(console, &flame_view)->state;
	const Probe *probe = find_probe(pane->snapshot, console->selected_spec);
	unsigned measured = graphs_measured(pane->snapshot);
	GraphRequest request = {.kind = flame->chosen, .recent_only = console->recent_only, .inverted = inverted};
	if (!flame->has_chosen)
		request.kind = measured ? g_bit_nth_lsf(measured, -1) : GRAPH_PROFILE;
	if (request.kind == GRAPH_STACKS && probe && probe->stacks)
		request.spec = probe->spec;
	return request;
}

static const GArray *profile_stacks(const Snapshot *snapshot, GraphKind kind)
{
	return kind == GRAPH_LEAKS && snapshot->heap.since_mark ? snapshot->heap.since_mark
	                                                        : snapshot->profiles[kind].stacks;
}

/* Snapshots share it for as long as the stacks stay the same. */
static const GArray *container_of(const Snapshot *snapshot, GraphKind kind)
{
	return kind == GRAPH_STACKS ? snapshot->probes : profile_stacks(snapshot, kind);
}

static bool is_current(const Graph *graph, const Pane *pane, const GraphRequest *request)
{
	const GraphRequest *built = &graph->request;
	return graph->tree && built->kind == request->kind && built->spec == request->spec &&
	       built->recent_only == request->recent_only && built->inverted == request->inverted &&
	       graph->baseline == pane->console->baseline &&
	       container_of(graph->snapshot, request->kind) == container_of(pane->snapshot, request->kind);
}

bool graph_update(Graph *graph, const Pane *pane, bool inverted)
{
	GraphRequest request = current_request(pane, inverted);
	if (is_current(graph, pane, &request))
		return false;
	graph_clear(graph);
	Snapshot *baseline = pane->console->baseline;
	Snapshot source = *pane->snapshot;
	source.profiles[PROFILE_LEAKS].stacks = (GArray *)profile_stacks(&source, GRAPH_LEAKS);
	*graph = (Graph){call_tree_new(&source, baseline, &request), request, snapshot_ref(pane->snapshot),
	                 baseline ? snapshot_ref(baseline) : NULL};
	return true;
}

void graph_clear(Graph *graph)
{
	g_clear_pointer(&graph->tree, call_tree_free);
	g_clear_pointer(&graph->snapshot, snapshot_unref);
	g_clear_pointer(&graph->baseline, snapshot_unref);
}

bool graph_is_compared(const Graph *graph)
{
	return graph->tree->root->baseline_total > 0;
}

Figure graph_figure(const Graph *graph, uint64_t amount)
{
	const GraphWords *words = &graph_words[graph->request.kind];
	return words->weight ? words->amount(amount) : units_count(amount);
}

static uint64_t sum_incomplete(const Graph *graph, const GArray *stacks)
{
	uint64_t sum = 0;
	ARRAY_FOREACH (const Stack, stack, stacks)
		if (stack->path->incomplete)
			sum += graph_amount(graph->request.kind, stack, graph->request.recent_only);
	return sum;
}

static uint64_t incomplete_amount(const Graph *graph)
{
	const GraphRequest *request = &graph->request;
	if (request->kind != GRAPH_STACKS)
		return sum_incomplete(graph, profile_stacks(graph->snapshot, request->kind));
	uint64_t sum = 0;
	ARRAY_FOREACH (const Probe, probe, graph->snapshot->probes)
		if (!request->spec || request->spec == probe->spec)
			sum += sum_incomplete(graph, probe->stacks);
	return sum;
}

static void draw_graph_name(const Graph *graph, const Pane *pane, Pen *pen)
{
	GraphKind kind = graph->request.kind;
	if (kind == GRAPH_STACKS) {
		const Probe *probe = find_probe(graph->snapshot, graph->request.spec);
		draw_caption_name(pen, probe ? probe->name : "all attached");
		return;
	}
	const Profile *profile = &pane->snapshot->profiles[kind];
	pen_format(pen, STYLE_STRONG, " %s ", graph_words[kind].title);
	if (!profile->on && !pane->console->viewing)
		pen_write(pen, STYLE_WARNING, " off ");
}

void graph_draw_caption(const Graph *graph, const Pane *pane, Pen *pen)
{
	uint64_t total = graph->tree->root->total;
	if (!(graphs_measured(pane->snapshot) >> graph->request.kind & 1))
		return;
	draw_graph_name(graph, pane, pen);
	if (total) {
		uint64_t complete = total - incomplete_amount(graph);
		uint64_t with_lost = graph_amount_with_lost(graph->snapshot, &graph->request, total);
		pen_format(pen, complete < with_lost ? STYLE_WARNING : STYLE_DIM, " %s complete ",
		           units_share(complete, with_lost).text);
	}
	if (graph->request.kind == GRAPH_LEAKS && pane->snapshot->heap.since_mark && !graph->request.recent_only)
		pen_write(pen, STYLE_MATCH, " since the mark ");
	else
		draw_window(pane, pen);
	if (graph->request.inverted)
		pen_write(pen, STYLE_MATCH, " inverted ");
}

char *graph_explain_empty(const Graph *graph, const Pane *pane)
{
	const Console *console = pane->console;
	GraphKind kind = graph->request.kind;
	bool is_on = kind == GRAPH_STACKS ? graphs_measured(pane->snapshot) >> kind & 1
	                                  : pane->snapshot->profiles[kind].on;
	if (graph->tree->root->total)
		return NULL;
	if (console->viewing)
		return g_strdup("No stacks of this kind were saved.");
	if (!is_on)
		return g_strdup_printf(
			"%s samples where the CPU time goes.\n%s measures where threads wait.\n"
			"%s tracks the memory that is not freed.\n\nA probe's stacks are drawn here too.",
			key_for(console, &flame_view, "profile"), key_for(console, &flame_view, "offcpu"),
			key_for(console, &flame_view, "leaks"));
	return explain_idle(pane)
	           ?: g_strdup_printf("No %s %s.%s", graph_words[kind].counted,
	                              console->recent_only ? "in the last interval" : "yet",
	                              kind == GRAPH_PROFILE ? " An idle program gives none." : "");
}
