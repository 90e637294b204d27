#include "tui/views/refining.h"

#include "tui/views/probing.h"
#include "tui/views/views.h"

Refinement refinement_of(const Probe *probe)
{
	return probe ? (Refinement){probe->values, probe->by, probe->condition} : (Refinement){0};
}

static bool has_parameter(const Point *point, const char *name)
{
	for (uint32_t i = 0; point && i < point->parameter_count; i++)
		if (g_strcmp0(point->parameters[i].name, name) == 0)
			return true;
	return false;
}

char *refining_spell(const Console *console, const char *id, Refinement refinement)
{
	const Probe *probe = find_probe(console->latest, id);
	GString *spec = g_string_new(probe ? probe->spec : id);
	bool is_ambiguous = refinement.by && has_parameter(find_point(console->latest, spec->str), "by");
	if (probe && probe->at_return)
		g_string_append(spec, "%return");
	if (refinement.values && *refinement.values)
		g_string_append_printf(spec, " %s", refinement.values);
	if (refinement.by)
		g_string_append_printf(spec, is_ambiguous ? " by(%s)" : " by %s", refinement.by);
	if (refinement.condition)
		g_string_append_printf(spec, " if %s", refinement.condition);
	return g_string_free(spec, false);
}

Measures refining_measures(const Console *console, const char *id)
{
	const Probe *probe = find_probe(console->latest, id);
	return probing_measures(console, id) ?: probe && probe->measures ? probe->measures : USUAL_MEASURES;
}

void refining_replace(Console *console, const char *id, Refinement refinement, Measures more)
{
	g_autofree char *spec = refining_spell(console, id, refinement);
	probing_change(console, id, spec, refining_measures(console, id) | more,
	               ATTACH_REPLACE | ATTACH_WHERE_POSSIBLE);
}

static void make_condition(Console *console, void *data)
{
	const char *id = ((GStrv)data)[0];
	Refinement refinement = {refinement_of(find_probe(console->latest, id)).values,
	                         .condition = ((GStrv)data)[1]};
	refining_replace(console, id, refinement, 0);
	probes_view_reveal(console, id);
}

void refining_offer_group(Console *console, const Probe *probe, const GroupKey *key)
{
	if (!*key->condition) {
		console_say(console, NOTICE_WARNING, "No condition can pick out this group and no other.");
		return;
	}
	g_autofree char *condition =
		!probe->condition ? g_strdup(key->condition)
						  : g_strdup_printf(strstr(probe->condition, "||") ? "(%s) && %s" : "%s && %s",
	                                        probe->condition, key->condition);
	char *text = g_strdup_printf("Keep only the hits where %s, and start the figures again?", key->condition);
	console_ask(console, (Question){text, make_condition,
	                                g_strdupv((char *[]){(char *)probe_id(probe), condition, NULL}),
	                                (GDestroyNotify)g_strfreev});
}
