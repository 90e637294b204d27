/* Which stacks the Flame view shows, and what it says about them. */
#include "tui/views/estimates.h"
#include "tui/views/flame/flame.h"

#include "engine/export/words.h"
#include "engine/system/arrays.h"
#include "tui/core/keymap.h"
#include "tui/views/parts.h"
#include "tui/views/views.h"

GraphRequest graph_choose(const Pane *pane, bool inverted)
{
	const Console *console = pane->console;
	const Flame *flame = console_pane(console, &flame_view)->state;
	const Probe *probe = find_probe(pane->snapshot, console->selected_id);
	unsigned measured = graphs_preferred(pane->snapshot);
	GraphRequest request = {
		.kind = flame->chosen, .recent_only = console->recent_only, .inverted = inverted, .since_mark = true};
	if (!flame->has_chosen)
		request.kind = measured ? g_bit_nth_lsf(measured, -1) : GRAPH_PROFILE;
	if (request.kind >= GRAPH_STACKS)
		request.kind = stacks_graph_kind(pane);
	if (request.kind >= GRAPH_STACKS && probe && probe->stacks)
		request.spec = probe_id(probe);
	return request;
}

bool graph_has_present_probe(const Pane *pane)
{
	const Snapshot *snapshot = pane->snapshot;
	const Probe *selected = find_probe(snapshot, pane->console->selected_id);
	ARRAY_FOREACH (const Probe, probe, snapshot->probes) {
		bool is_shown = selected && selected->stacks ? probe == selected
		                                             : probe->stacks || probe->measures & MEASURE_STACKS;
		if (is_shown && (probe->state != PROBE_DETACHED || probe->recent_hits))
			return true;
	}
	return pane->console->viewing || snapshot->finished;
}

Figure graph_figure(const Summary *summary, uint64_t amount)
{
	GraphKind kind = summary->query.request.kind;
	return graph_types[kind].weight ? words_for_amount(kind, amount) : units_count(amount);
}

static void draw_graph_name(const Summary *summary, const Pane *pane, Pen *pen)
{
	GraphKind kind = summary->query.request.kind;
	if (kind >= GRAPH_STACKS) {
		const Probe *probe = find_probe(summary->snapshot, summary->query.request.spec);
		if (probe)
			draw_caption_probe(pane, pen, probe);
		else
			draw_caption_name(pen, "all attached");
		if (!probe)
			estimates_draw_caption(pane, pen, NULL);
		draw_weight(pen, kind, probe);
		return;
	}
	const Profile *profile = &pane->snapshot->profiles[kind];
	pen_format(pen, STYLE_STRONG, " %s ", graph_types[kind].title);
	if (!profile->on && !pane->console->viewing)
		pen_write(pen, STYLE_WARNING, " off ");
}

void graph_draw_caption(const Summary *summary, const Pane *pane, Pen *pen)
{
	if (!(graphs_measured(pane->snapshot) >> summary->query.request.kind & 1))
		return;
	draw_graph_name(summary, pane, pen);
	summary_draw_completeness(summary, pen);
	if (summary->query.request.kind == GRAPH_LEAKS && pane->snapshot->heap.since_mark &&
	    !summary->query.request.recent_only)
		pen_write(pen, STYLE_MATCH, " since the mark ");
	else
		draw_window(pane, pen);
	if (summary->query.request.kind == GRAPH_LEAKS && pane->snapshot->is_range)
		pen_write(pen, STYLE_MATCH, " growth ");
	if (summary->query.request.inverted)
		pen_write(pen, STYLE_MATCH, " inverted ");
}

char *graph_explain_empty(const Summary *summary, const Pane *pane)
{
	const Console *console = pane->console;
	GraphKind kind = summary->query.request.kind;
	bool is_on = kind >= GRAPH_STACKS ? graphs_measured(pane->snapshot) >> kind & 1
	                                  : pane->snapshot->profiles[kind].on;
	if (summary->total || summary->is_pending)
		return summary_explain_wait(summary);
	if (pane->snapshot->is_range && graphs_measured(pane->snapshot) >> kind & 1)
		return explain_range(pane, graph_types[kind].counted);
	if (console->viewing)
		return g_strdup("No stacks of this kind were saved.");
	if (!is_on)
		return g_strdup_printf(
			"%s samples where the CPU time goes.\n%s measures where threads wait.\n"
			"%s tracks the memory that is not freed.\n\nA probe's stacks are drawn here too.",
			key_for(console, &flame_view, "profile"), key_for(console, &flame_view, "offcpu"),
			key_for(console, &flame_view, "leaks"));
	return explain_idle(pane)
	           ?: g_strdup_printf("No %s %s.%s", graph_types[kind].counted,
	                              console->recent_only ? "in the last interval" : "yet",
	                              kind == GRAPH_PROFILE && history_size(pane->snapshot->history) > 0
	                                  ? " An idle program gives none."
	                                  : "");
}
