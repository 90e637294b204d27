/* Commands that attach probes, change them and detach them. */
#include "tui/views/probing.h"
#include "symbols/error.h"
#include "symbols/spec/interpreted.h"
#include "symbols/spec/partner.h"
#include "symbols/spec/spec.h"
#include "tui/commands/commands.h"
#include "tui/views/views.h"

COMMAND(run_toggle)
{
	const char *spec = probing_selected_point(console, error);
	if (!spec)
		return false;
	const Probe *probe = find_probe(console->latest, spec);
	bool resumes = probe && probe->state == PROBE_PAUSED;
	if (probing_measures(console, spec))
		probing_detach_selected(console, spec, MEASURE_COUNT);
	else
		probing_attach_selected(console, spec,
		                        resumes ? probe->measures
		                                : USUAL_MEASURES | (probe ? probe->measures & MEASURE_HIST : 0),
		                        ATTACH_WHERE_POSSIBLE);
	return true;
}

COMMAND(run_attach)
{
	probing_reveal(
		console, probing_attach(console, argument, probing_usual_measures(argument), ATTACH_WHERE_POSSIBLE));
	return true;
}

COMMAND(run_detach)
{
	probing_detach(console, argument, MEASURE_COUNT);
	return true;
}

COMMAND(run_count)
{
	return probing_switch(console, argument, MEASURE_COUNT, error);
}

COMMAND(run_stacks)
{
	return probing_switch(console, argument, MEASURE_STACKS, error);
}

/* The span that a point is one half of, by its name; NULL if the target has no other half. */
static char *find_obvious_span(const Snapshot *snapshot, const char *point_spec)
{
	g_auto(GStrv) proposals = spec_propose_spans(point_spec);
	for (char **text = proposals; *text; text++) {
		g_autoptr(Spec) span = spec_parse(*text, NULL);
		if (span && find_point(snapshot, span->begin_text) && find_point(snapshot, span->end->point_text))
			return g_strdup(*text);
	}
	return NULL;
}

static void attach_span(Console *console, const char *spec)
{
	if (probing_measures(console, spec) & MEASURE_LATENCY)
		probes_view_reveal(console, spec);
	else
		probing_reveal(console, probing_attach(console, spec, MEASURE_LATENCY, 0));
}

COMMAND(run_span)
{
	const char *id = probing_selected_point(console, error);
	if (!id)
		return false;
	const char *begin = point_spec_of(console->latest, id);
	g_autofree char *span =
		*argument ? spec_spell_span(begin, argument, NULL) : find_obvious_span(console->latest, begin);
	if (!span)
		return refuse(error, ERROR_NOT_FOUND, "Its name suggests no other end; give one, as in :span POINT.");
	attach_span(console, span);
	return true;
}

/* A marker or a tracepoint has no duration of its own, but may be one half of a span. */
COMMAND(run_latency)
{
	const char *id = *argument ? NULL : probing_selected_point(console, NULL);
	const Point *point = id ? find_point(console->latest, point_spec_of(console->latest, id)) : NULL;
	bool is_instant = point && (point->kind == POINT_USDT || point->kind == POINT_TRACEPOINT);
	g_autofree char *span = is_instant ? find_obvious_span(console->latest, point->spec) : NULL;
	if (span) {
		attach_span(console, span);
		return true;
	}
	return probing_switch(console, argument, MEASURE_LATENCY, error);
}

COMMAND(run_events)
{
	return probing_switch(console, argument, MEASURE_EVENTS, error);
}

static void attach_specs(Console *console, void *specs)
{
	Ticket ticket =
		engine_attach(console->engine, specs, USUAL_MEASURES, ATTACH_WHERE_POSSIBLE | ATTACH_CONFIRMED);
	for (char **spec = specs; *spec; spec++)
		probing_intend(console, *spec, ticket, USUAL_MEASURES);
	if (g_strv_length(specs) > 1)
		probing_reveal(console, ticket);
}

static GStrv list_shown_specs(Pane *pane)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GStrvBuilder) specs = g_strv_builder_new();
	/* A further probe's id is no spec. */
	for (size_t i = 0; i < count_probes(pane->snapshot); i++)
		if (probe_at(pane->snapshot, i)->id)
			g_hash_table_add(seen, (char *)probe_at(pane->snapshot, i)->id);
	for (size_t row = 0; pane->view->row_spec && row < pane->rows; row++) {
		const char *spec = pane->view->row_spec(pane, row);
		if (spec && !spec_is_interpreted(spec) && g_hash_table_add(seen, (char *)spec))
			g_strv_builder_add(specs, spec);
	}
	return g_strv_builder_end(specs);
}

COMMAND(run_attach_all)
{
	Pane *pane = console_active_pane(console);
	g_auto(GStrv) specs = list_shown_specs(pane);
	guint count = g_strv_length(specs);
	if (!probing_check_listed(pane, error))
		return false;
	if (count == 0)
		return refuse(error, ERROR_FAILED, "This pane shows no probe points.");
	guint in_kernel = 0;
	for (char **spec = specs; *spec; spec++)
		in_kernel += g_str_has_prefix(*spec, "k:") || g_str_has_prefix(*spec, "t:");
	if ((pane->filter ? in_kernel : count) <= MANY_POINTS) {
		attach_specs(console, specs);
		return true;
	}
	char *text = g_strdup_printf("Attach to all %u points? That can slow %s greatly.", count,
	                             in_kernel ? "the whole machine" : "the target");
	console_ask(console, (Question){text, attach_specs, g_steal_pointer(&specs), (GDestroyNotify)g_strfreev});
	return true;
}

COMMAND(run_detach_all)
{
	Ticket ticket = engine_detach(console->engine, NULL, MEASURE_COUNT);
	probing_forget_intents(console);
	for (size_t i = 0; i < count_probes(console->latest); i++)
		if (probe_is_live(probe_at(console->latest, i)))
			probing_intend(console, probe_id(probe_at(console->latest, i)), ticket, 0);
	return true;
}

const Command probing_commands[] = {
	{"toggle", NULL, "attach to the selected function, or detach", run_toggle, NULL, COMMAND_TRACES},
	{"stacks", "[SPEC]", "switch its stacks, or add them to SPEC", run_stacks, complete_point,
     COMMAND_TRACES},
	{"latency", "[SPEC]", "the same for timing calls", run_latency, complete_point, COMMAND_TRACES},
	{"span", "[POINT [on KEY,...]]", "time from the selected point to that one, or to its other half",
     run_span, complete_point, COMMAND_TRACES},
	{"events", "[SPEC]", "the same for events on the timeline", run_events, complete_point, COMMAND_TRACES},
	{"count", "[SPEC]", "the same for counting alone", run_count, complete_point, COMMAND_TRACES},
	{"attach", "SPEC", "attach stacks and latency to SPEC, and events if it names a value", run_attach,
     complete_point, COMMAND_TRACES},
	{"detach", "SPEC", "detach from SPEC; its results stay", run_detach, complete_probe, COMMAND_TRACES},
	{"attach-all", NULL, "attach to all that the pane shows", run_attach_all, NULL, COMMAND_TRACES},
	{"detach-all", NULL, "detach every probe; results stay", run_detach_all, NULL, COMMAND_TRACES},
	{0},
};
