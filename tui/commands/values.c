/* Commands that change what a probe asks: its values, groups, histogram and condition. */
#include "symbols/error.h"
#include "symbols/spec/spec.h"
#include "tui/commands/commands.h"
#include "tui/commands/prompt.h"
#include "tui/core/keymap.h"
#include "tui/views/probing.h"
#include "tui/views/refining.h"
#include "tui/views/views.h"

COMMAND(run_edit)
{
	const char *id = probing_selected_point(console, error);
	if (!id)
		return false;
	Pane *pane = console_active_pane(console);
	pane_select(pane, pane->selected);
	Refinement former = refinement_of(find_probe(console->latest, id));
	g_autoptr(GString) line = g_string_new("refine ");
	if (former.values)
		g_string_append_printf(line, "%s ", former.values);
	if (former.condition)
		g_string_append_printf(line, "if %s", former.condition);
	prompt_open(console->prompt, PROMPT_COMMAND, line->str);
	return true;
}

/* What was typed, as the rest of the selected probe's spec. */
static Spec *parse_for_selected(Console *console, const char *typed, const char **id, GError **error)
{
	*id = probing_selected_point(console, error);
	g_autofree char *whole = *id ? refining_spell(console, *id, (Refinement){.values = typed}) : NULL;
	return whole ? spec_parse(whole, error) : NULL;
}

COMMAND(run_refine)
{
	const char *id;
	g_autoptr(Spec) typed = parse_for_selected(console, argument, &id, error);
	if (!typed)
		return false;
	const Probe *probe = find_probe(console->latest, id);
	Refinement former = refinement_of(probe);
	bool has_hist = refining_measures(console, id) & MEASURE_HIST;
	if (has_hist && !typed->values_text)
		return refuse(error, ERROR_USAGE, "The histogram needs its value; %s switches it off.",
		              key_for(console, &probes_view, "hist"));
	bool shows_values =
		typed->values_text && !(has_hist && g_strcmp0(typed->values_text, former.values) == 0);
	refining_replace(console, id,
	                 (Refinement){typed->values_text, typed->groups_text ?: former.by, typed->condition_text},
	                 shows_values ? MEASURE_EVENTS : 0);
	return true;
}

COMMAND(run_another)
{
	const char *id;
	g_autoptr(Spec) typed = parse_for_selected(console, argument, &id, error);
	if (!typed)
		return false;
	Measures measures =
		(refining_measures(console, id) & ~MEASURE_HIST) | (typed->values_text ? MEASURE_EVENTS : 0);
	probing_reveal(console,
	               probing_attach(console, typed->text, measures, ATTACH_BESIDE | ATTACH_WHERE_POSSIBLE));
	return true;
}

static bool offer_values(Console *console, bool for_groups, GError **error)
{
	const char *id = probing_selected_point(console, error);
	if (id)
		values_view_open(console, id, for_groups);
	return id;
}

COMMAND(run_by)
{
	if (!*argument)
		return offer_values(console, true, error);
	const char *id = probing_selected_point(console, error);
	g_autofree char *whole = id ? refining_spell(console, id, (Refinement){.by = argument}) : NULL;
	g_autoptr(Spec) typed = whole ? spec_parse(whole, error) : NULL;
	if (!typed)
		return false;
	Refinement former = refinement_of(find_probe(console->latest, id));
	refining_replace(
		console, id,
		(Refinement){former.values, typed->groups_text, typed->condition_text ?: former.condition}, 0);
	return true;
}

COMMAND(run_ungroup)
{
	const char *id = probing_selected_point(console, error);
	if (!id)
		return false;
	Refinement former = refinement_of(find_probe(console->latest, id));
	if (!former.by)
		return refuse(error, ERROR_FAILED, "The selected probe has no groups.");
	refining_replace(console, id, (Refinement){former.values, NULL, former.condition}, 0);
	return true;
}

static bool switch_hist(Console *console, GError **error)
{
	const char *id = probing_selected_point(console, error);
	if (id && probing_measures(console, id) & MEASURE_HIST)
		probing_detach_selected(console, id, MEASURE_HIST);
	else if (id)
		values_view_open(console, id, false);
	return id;
}

/* A spec for a histogram has a point and a value, so a value alone can only be for the selected probe. */
COMMAND(run_hist)
{
	if (!*argument)
		return switch_hist(console, error);
	g_autoptr(Spec) whole = spec_parse(argument, NULL);
	if (whole && whole->values_text) {
		probing_reveal(console, probing_attach(console, argument, MEASURE_HIST, 0));
		return true;
	}
	const char *id;
	g_autoptr(Spec) typed = parse_for_selected(console, argument, &id, error);
	if (typed && !typed->values_text)
		return refuse(error, ERROR_USAGE, "A histogram needs a value, as in :hist size.");
	if (typed)
		probing_change(console, id, typed->text, MEASURE_HIST, 0);
	return typed;
}

COMMAND(run_weigh)
{
	if (!console->weighed && !g_str_equal(argument, "off") &&
	    !(graphs_measured(console->whole) >> GRAPH_HIST & 1))
		return refuse(error, ERROR_FAILED,
		              "Weighing needs a probe with both a histogram (%s) and stacks (%s).",
		              key_for(console, &probes_view, "hist"), key_for(console, &probes_view, "stacks"));
	console_changed(console);
	return switch_flag(&console->weighed, argument, error);
}

static void complete_refinement(Console *console, Completion *completion)
{
	complete_value(console, pane_selected_spec(console_active_pane(console)), completion);
}

static void complete_by(Console *console, Completion *completion)
{
	complete_key(console, pane_selected_spec(console_active_pane(console)), completion);
}

static void complete_hist(Console *console, Completion *completion)
{
	const char *typed = completion->word;
	g_autofree char *first = g_strndup(typed, strcspn(typed, " "));
	bool names_point =
		completion_has_more_words(completion) && (strchr(first, ':') || find_point(console->latest, first));
	if (!names_point)
		complete_refinement(console, completion);
	if (completion->count == 0 && !completion->awaited) {
		completion->word = typed;
		complete_point(console, completion);
	}
}

const Command value_commands[] = {
	{"by", "[VALUE,...]", "group the selected probe's hits; alone, offer its values", run_by, complete_by,
     COMMAND_TRACES},
	{"ungroup", NULL, "take its groups away", run_ungroup, NULL, COMMAND_TRACES},
	{"hist", "[[POINT] VALUE]", "keep a histogram of a value; alone, offer them or switch it off", run_hist,
     complete_hist, COMMAND_TRACES},
	{"weigh", "[on|off]", "size stacks by that value instead of by hits", .run = run_weigh},
	{"edit", NULL, "edit its values and condition", run_edit, NULL, COMMAND_TRACES},
	{"refine", "[VALUE...] [if CONDITION]", "replace them; with nothing, take them away", run_refine,
     complete_refinement, COMMAND_TRACES},
	{"another", "if CONDITION", "add a further probe on its point; values and by may come first", run_another,
     complete_refinement, COMMAND_TRACES},
	{0},
};
