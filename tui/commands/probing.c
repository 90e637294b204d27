#include "tui/commands/probing.h"

#include "symbols/error.h"
#include "tui/commands/keymap.h"
#include "tui/prompt.h"
#include "tui/views/views.h"

#define USUAL_MEASURES (MEASURE_COUNT | MEASURE_STACKS | MEASURE_LATENCY)
#define MANY_POINTS 1000

typedef struct {
	Ticket ticket;
	Measures measures;
} Intent;

struct Probing {
	GHashTable *intents; /* spec to Intent */
};

Probing *probing_new(void)
{
	Probing *probing = g_new0(Probing, 1);
	probing->intents = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	return probing;
}

void probing_free(Probing *probing)
{
	g_hash_table_unref(probing->intents);
	g_free(probing);
}

Measures probing_measures(const Console *console, const char *spec)
{
	const Intent *intent = g_hash_table_lookup(console->probing->intents, spec);
	if (intent)
		return intent->measures;
	const Probe *probe = find_probe(console->latest, spec);
	return probe_is_live(probe) ? probe->measures : 0;
}

bool probing_awaits(const Console *console, const char *spec)
{
	return g_hash_table_contains(console->probing->intents, spec);
}

static void intend(Console *console, const char *spec, Ticket ticket, Measures measures)
{
	g_hash_table_insert(console->probing->intents, g_strdup(spec),
	                    g_memdup2(&(Intent){ticket, measures}, sizeof(Intent)));
}

static void reveal_changes(Console *console, void *before)
{
	const char *changed = NULL;
	for (size_t i = 0; i < count_probes(console->latest); i++) {
		const Probe *probe = probe_at(console->latest, i);
		const Probe *former = i < MANY_POINTS ? find_probe(before, probe->spec) : probe;
		if (former && former->measures == probe->measures && probe_is_live(former) == probe_is_live(probe))
			continue;
		if (changed) {
			probes_view_reveal(console, NULL);
			return;
		}
		changed = probe->spec;
	}
	if (changed)
		probes_view_reveal(console, changed);
}

void probing_reveal(Console *console, Ticket ticket)
{
	console_after(console, (Sequel){ticket, reveal_changes, snapshot_ref(console->latest),
	                                (GDestroyNotify)snapshot_unref});
}

static gboolean is_fulfilled(G_GNUC_UNUSED void *spec, void *intent, void *snapshot)
{
	return ((Intent *)intent)->ticket <= ((Snapshot *)snapshot)->requests_done;
}

void probing_settle(Console *console)
{
	g_hash_table_foreach_remove(console->probing->intents, is_fulfilled, console->latest);
}

static Ticket attach_one(Console *console, const char *spec, Measures measures, AttachFlags flags)
{
	return engine_attach(console->engine, (const char *[]){spec, NULL}, measures, flags);
}

static Ticket detach_one(Console *console, const char *spec, Measures measures)
{
	return engine_detach(console->engine, (const char *[]){spec, NULL}, measures);
}

typedef struct {
	Measures measures;
	char spec[];
} Confirmation;

static void attach_confirmed(Console *console, void *data)
{
	const Confirmation *confirmation = data;
	probing_reveal(console, attach_one(console, confirmation->spec, confirmation->measures,
	                                   ATTACH_CONFIRMED | ATTACH_WHERE_POSSIBLE));
}

void probing_confirm(Console *console, const Notice *notice)
{
	size_t size = strlen(notice->confirm_spec) + 1;
	Confirmation *confirmation = g_malloc(sizeof *confirmation + size);
	confirmation->measures = notice->confirm_measures;
	memcpy(confirmation->spec, notice->confirm_spec, size);
	char *text = g_strconcat(notice->text, ". Attach to them all?", NULL);
	console_ask(console, (Question){text, attach_confirmed, confirmation, g_free});
}

static const char *selected_point(Console *console, GError **error)
{
	Pane *pane = console_active_pane(console);
	const char *spec = pane_selected_spec(pane);
	if (!spec && pane->rows == 0 && pane->view->placement == PLACEMENT_TILE)
		spec = console->subject_spec;
	if (!spec)
		g_set_error(error, PROBETOP_ERROR, ERROR_FAILED, "Select a function first; %s lists them.",
		            key_for(console, pane->view, "view probes"));
	else if (pane->view == &probes_view)
		pane_select(pane, pane->selected);
	return spec;
}

/* Away from the Probes view, a key's effect would not be seen. */
static void attach_selected(Console *console, const char *spec, Measures measures, AttachFlags flags)
{
	Ticket ticket = attach_one(console, spec, measures, flags);
	intend(console, spec, ticket, probing_measures(console, spec) | measures | MEASURE_COUNT);
	if (console->focus->view == &probes_view)
		return;
	console_say(console, NOTICE_INFO, "Attaching to %s.", spec);
	if (console->focus->view->placement != PLACEMENT_TILE)
		probing_reveal(console, ticket);
}

static void detach_selected(Console *console, const char *spec, Measures measures)
{
	Measures left = measures & MEASURE_COUNT ? 0 : probing_measures(console, spec) & ~measures;
	intend(console, spec, detach_one(console, spec, measures), left);
	if (console->focus->view != &probes_view && !left)
		console_say(console, NOTICE_INFO, "Detached from %s.", spec);
}

bool probing_switch(Console *console, const char *argument, Measures measure, GError **error)
{
	if (*argument) {
		probing_reveal(console, attach_one(console, argument, measure, 0));
		return true;
	}
	const char *spec = selected_point(console, error);
	if (spec && (probing_measures(console, spec) & measure))
		detach_selected(console, spec, measure);
	else if (spec)
		attach_selected(console, spec, measure, 0);
	return spec;
}

COMMAND(run_toggle)
{
	const char *spec = selected_point(console, error);
	if (!spec)
		return false;
	const Probe *probe = find_probe(console->latest, spec);
	bool resumes = probe && probe->state == PROBE_PAUSED;
	if (probing_measures(console, spec))
		detach_selected(console, spec, MEASURE_COUNT);
	else
		attach_selected(console, spec, resumes ? probe->measures : USUAL_MEASURES, ATTACH_WHERE_POSSIBLE);
	return true;
}

COMMAND(run_attach)
{
	probing_reveal(console, attach_one(console, argument, USUAL_MEASURES, ATTACH_WHERE_POSSIBLE));
	return true;
}

COMMAND(run_detach)
{
	detach_one(console, argument, MEASURE_COUNT);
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

COMMAND(run_latency)
{
	return probing_switch(console, argument, MEASURE_LATENCY, error);
}

COMMAND(run_events)
{
	return probing_switch(console, argument, MEASURE_EVENTS, error);
}

COMMAND(run_edit)
{
	const char *spec = selected_point(console, error);
	if (!spec)
		return false;
	Pane *pane = console_active_pane(console);
	pane_select(pane, pane->selected);
	const Probe *probe = find_probe(console->latest, spec);
	g_autoptr(GString) line = g_string_new("refine ");
	if (probe && probe->values)
		g_string_append_printf(line, "%s ", probe->values);
	if (probe && probe->condition)
		g_string_append_printf(line, "if %s", probe->condition);
	prompt_open(console->prompt, PROMPT_COMMAND, line->str);
	return true;
}

COMMAND(run_refine)
{
	const char *spec = selected_point(console, error);
	if (!spec)
		return false;
	const Probe *probe = find_probe(console->latest, spec);
	bool names_values = *argument && !g_str_has_prefix(argument, "if ");
	Measures measures = probing_measures(console, spec) ?: probe ? probe->measures : 0;
	measures = (measures ?: USUAL_MEASURES) | (names_values ? MEASURE_EVENTS : 0);
	g_autofree char *whole = g_strconcat(spec, probe && probe->at_return ? "%return " : " ", argument, NULL);
	attach_one(console, g_strchomp(whole), measures, ATTACH_REPLACE | ATTACH_WHERE_POSSIBLE);
	return true;
}

static void complete_refinement(Console *console, Completion *completion)
{
	complete_value(console, pane_selected_spec(console_active_pane(console)), completion);
}

static void attach_specs(Console *console, void *specs)
{
	Ticket ticket =
		engine_attach(console->engine, specs, USUAL_MEASURES, ATTACH_WHERE_POSSIBLE | ATTACH_CONFIRMED);
	for (char **spec = specs; *spec; spec++)
		intend(console, *spec, ticket, USUAL_MEASURES);
	if (g_strv_length(specs) > 1)
		probing_reveal(console, ticket);
}

static GStrv list_shown_specs(Pane *pane)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GStrvBuilder) specs = g_strv_builder_new();
	for (size_t row = 0; pane->view->row_spec && row < pane->rows; row++) {
		const char *spec = pane->view->row_spec(pane, row);
		if (spec && g_hash_table_add(seen, (char *)spec))
			g_strv_builder_add(specs, spec);
	}
	return g_strv_builder_end(specs);
}

COMMAND(run_attach_all)
{
	Pane *pane = console_active_pane(console);
	g_auto(GStrv) specs = list_shown_specs(pane);
	guint count = g_strv_length(specs);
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
	g_hash_table_remove_all(console->probing->intents);
	for (size_t i = 0; i < count_probes(console->latest); i++)
		if (probe_is_live(probe_at(console->latest, i)))
			intend(console, probe_at(console->latest, i)->spec, ticket, 0);
	return true;
}

const Command probing_commands[] = {
	{"toggle", NULL, "attach to the selected function, or detach", run_toggle, NULL, COMMAND_TRACES},
	{"stacks", "[SPEC]", "switch its stacks, or add them to SPEC", run_stacks, complete_point,
     COMMAND_TRACES},
	{"latency", "[SPEC]", "the same for timing calls", run_latency, complete_point, COMMAND_TRACES},
	{"events", "[SPEC]", "the same for events on the timeline", run_events, complete_point, COMMAND_TRACES},
	{"count", "[SPEC]", "the same for counting alone", run_count, complete_point, COMMAND_TRACES},
	{"edit", NULL, "edit its values and condition", run_edit, NULL, COMMAND_TRACES},
	{"refine", "[VALUE...] [if CONDITION]", "replace them; with nothing, take them away", run_refine,
     complete_refinement, COMMAND_TRACES},
	{"attach", "SPEC", "attach stacks and latency to SPEC", run_attach, complete_point, COMMAND_TRACES},
	{"detach", "SPEC", "detach from SPEC; its results stay", run_detach, complete_probe, COMMAND_TRACES},
	{"attach-all", NULL, "attach to all that the pane shows", run_attach_all, NULL, COMMAND_TRACES},
	{"detach-all", NULL, "detach every probe; results stay", run_detach_all, NULL, COMMAND_TRACES},
	{0},
};
