#include "tui/views/probing.h"

#include "symbols/error.h"
#include "symbols/spec/interpreted.h"
#include "symbols/spec/spec.h"
#include "tui/core/keymap.h"
#include "tui/views/views.h"

typedef struct {
	Ticket ticket;
	Measures measures;
} Intent;

struct Probing {
	GHashTable *intents; /* a probe's id to Intent */
	Ticket last_attached;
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

void probing_intend(Console *console, const char *spec, Ticket ticket, Measures measures)
{
	g_hash_table_insert(console->probing->intents, g_strdup(spec),
	                    g_memdup2(&(Intent){ticket, measures}, sizeof(Intent)));
}

void probing_forget_intents(Console *console)
{
	g_hash_table_remove_all(console->probing->intents);
}

static void reveal_changes(Console *console, void *before)
{
	const char *changed = NULL;
	for (size_t i = 0; i < count_probes(console->latest); i++) {
		const Probe *probe = probe_at(console->latest, i);
		const Probe *former = i < MANY_POINTS ? find_probe(before, probe_id(probe)) : probe;
		if (former && former->measures == probe->measures && probe_is_live(former) == probe_is_live(probe))
			continue;
		if (changed) {
			probes_view_reveal(console, NULL);
			return;
		}
		changed = probe_id(probe);
	}
	if (changed)
		probes_view_reveal(console, changed);
}

void probing_reveal(Console *console, Ticket ticket)
{
	console_after(console, (TicketCallback){ticket, reveal_changes, snapshot_ref(console->latest),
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

Measures probing_usual_measures(const char *spec)
{
	g_autoptr(Spec) parsed = spec_parse(spec, NULL);
	return USUAL_MEASURES | (parsed && parsed->values_text ? MEASURE_EVENTS : 0);
}

Ticket probing_attach(Console *console, const char *spec, Measures measures, AttachFlags flags)
{
	return console->probing->last_attached =
	           engine_attach(console->engine, (const char *[]){spec, NULL}, measures, flags);
}

Ticket probing_change(Console *console, const char *id, const char *spec, Measures measures,
                      AttachFlags flags)
{
	return console->probing->last_attached = engine_change_probe(console->engine, id, spec, measures, flags);
}

Ticket probing_detach_probe(Console *console, const char *id, Measures measures)
{
	return find_probe(console->latest, id) ? engine_detach_probe(console->engine, id, measures)
	                                       : probing_detach(console, id, measures);
}

static void obey(Console *console, void *line)
{
	command_obey(console, line);
}

void probing_obey_when_settled(Console *console, const char *line)
{
	console_after(console, (TicketCallback){console->probing->last_attached, obey, g_strdup(line), g_free});
}

Ticket probing_detach(Console *console, const char *spec, Measures measures)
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
	probing_reveal(console, probing_attach(console, confirmation->spec, confirmation->measures,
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

bool probing_check_listed(const Pane *pane, GError **error)
{
	if (pane->view == &probes_view && pane->rows == 0 && is_reading_points(pane->console->latest))
		return refuse(error, ERROR_FAILED,
		              "The probe points are still being read; try again once they are listed.");
	return true;
}

bool probing_refuse_without_point(Console *console, GError **error)
{
	const Pane *pane = console_active_pane(console);
	if (!probing_check_listed(pane, error))
		return false;
	return refuse(error, ERROR_FAILED, "Select a function first; %s lists them.",
	              key_for(console, pane->view, "view probes"));
}

const char *probing_selected_point(Console *console, GError **error)
{
	Pane *pane = console_active_pane(console);
	const char *spec = pane_selected_id(pane);
	if (!spec && pane->rows == 0 && pane->view->placement == PLACEMENT_TILE)
		spec = console->selected_id;
	if (spec_is_interpreted(spec)) {
		command_obey(console, "list");
		g_set_error_literal(error, PROBETOP_ERROR, ERROR_UNSUPPORTED,
		                    "A Python function cannot be probed; this is what its samples show.");
		return NULL;
	}
	if (!spec && console->selected_id && (pane->view == &probes_view || pane->view == &stacks_view))
		g_set_error(error, PROBETOP_ERROR, ERROR_FAILED, "%s cannot be probed from here.",
		            console->selected_name);
	else if (!spec)
		probing_refuse_without_point(console, error);
	else if (pane->view == &probes_view)
		pane_select(pane, pane->selected);
	return spec;
}

/* Away from the Probes view, a key's effect would not be seen. */
void probing_attach_selected(Console *console, const char *spec, Measures measures, AttachFlags flags)
{
	Ticket ticket = probing_change(console, spec, point_spec_of(console->latest, spec), measures, flags);
	probing_intend(console, spec, ticket, probing_measures(console, spec) | measures | MEASURE_COUNT);
	if (console->focus->view == &probes_view)
		return;
	console_say(console, NOTICE_INFO, "Attaching to %s.", spec);
	if (console->focus->view->placement != PLACEMENT_TILE)
		probing_reveal(console, ticket);
}

void probing_detach_selected(Console *console, const char *spec, Measures measures)
{
	Measures left = measures & MEASURE_COUNT ? 0 : probing_measures(console, spec) & ~measures;
	probing_intend(console, spec, probing_detach_probe(console, spec, measures), left);
	if (console->focus->view != &probes_view && !left)
		console_say(console, NOTICE_INFO, "Detached from %s.", spec);
}

bool probing_switch(Console *console, const char *argument, Measures measure, GError **error)
{
	if (*argument) {
		probing_reveal(console, probing_attach(console, argument, measure, 0));
		return true;
	}
	const char *spec = probing_selected_point(console, error);
	if (spec && (probing_measures(console, spec) & measure))
		probing_detach_selected(console, spec, measure);
	else if (spec)
		probing_attach_selected(console, spec, measure, 0);
	return spec;
}
