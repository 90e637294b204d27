#include "engine/resume.h"

#include "engine/export/units.h"
#include "engine/system/arrays.h"
#include "engine/system/procfs.h"
#include "symbols/cgroups/hierarchy.h"
#include "symbols/match/match.h"
#include "symbols/spec/spec.h"

#define MEASURE_COMBINATIONS MEASURE_GROUPS

/* A pid alone may have been reused, or come from another machine. */
static bool still_runs(const Target *saved)
{
	ProcessFacts facts;

	if (!saved->pid || !procfs_read_process(saved->pid, &facts))
		return false;

	bool same = !facts.zombie && g_strcmp0(facts.comm, saved->name) == 0 &&
	            g_strcmp0(facts.command, saved->command) == 0;

	process_facts_clear(&facts);
	return same;
}

Ticket session_set_target(const Session *session, Engine *engine)
{
	const Target *saved = &session->results->target;
	TargetRequest request = {.kind = saved->kind, .name = saved->name ?: saved->path ?: ""};
	Figure pid = units_exact(saved->pid);
	g_auto(GStrv) argv = NULL;

	if (saved->kind == TARGET_PROCESS && still_runs(saved))
		request.name = pid.text;
	if (saved->kind == TARGET_BINARY && saved->path && g_file_test(saved->path, G_FILE_TEST_EXISTS))
		request.name = saved->path;
	if (saved->kind == TARGET_CGROUP && saved->command && cgroup_find_id(saved->command, &(uint64_t){0}))
		request.name = saved->command;
	if (saved->kind == TARGET_COMMAND && !g_shell_parse_argv(saved->command ?: "", NULL, &argv, NULL))
		argv = g_strdupv((char *[]){(char *)request.name, NULL});
	request.argv = (const char *const *)argv;
	return engine_set_target(engine, &request);
}

/* A function of the executable is looked for in the new target's, whatever that is called. */
static char *spell_point(const Target *saved, const Probe *probe, const char *text)
{
	g_autoptr(Spec) spec = spec_parse(text, NULL);

	if (spec && spec->end) {
		g_autofree char *begin = spell_point(saved, probe, spec->begin_text);
		g_autofree char *end = spell_point(
			saved, g_strcmp0(spec->module, spec->end->module) ? &(Probe){0} : probe, spec->end->point_text);

		return spec_spell_span(begin, end, spec->keys_text);
	}
	if (!spec || !spec->module || spec->kind >= POINT_KERNEL_FUNCTION || spec->kind == POINT_ADDRESS)
		return g_strdup(text);

	Spec parts = *spec;

	if (saved->path && match_module(spec->module, saved->path))
		parts.module = NULL;
	else if (probe->module_path && g_file_test(probe->module_path, G_FILE_TEST_EXISTS))
		parts.module = (char *)probe->module_path;

	g_autofree char *point = spec_spell_point(&parts);

	return g_strconcat(point, spec->at_return ? "%return" : NULL, NULL);
}

static char *spell_probe(const Target *saved, const Probe *probe)
{
	g_autofree char *point = spell_point(saved, probe, probe->spec);
	g_autoptr(Spec) spec = spec_parse(point, NULL);
	GString *text = g_string_new(point);

	if (probe->at_return && spec && !spec->at_return)
		g_string_append(text, "%return");
	if (probe->values && *probe->values)
		g_string_append_printf(text, " %s", probe->values);
	if (probe->by && *probe->by)
		g_string_append_printf(text, " by(%s)", probe->by);
	if (probe->condition && *probe->condition)
		g_string_append_printf(text, " if %s", probe->condition);
	return g_string_free(text, FALSE);
}

Ticket session_attach(const Session *session, Engine *engine)
{
	const Snapshot *saved = session->results;
	Ticket last = 0;

	/* Points that are asked for together share their links, which makes a thousand as quick as one. */
	for (Measures measures = MEASURE_COUNT; measures < MEASURE_COMBINATIONS; measures++) {
		g_autoptr(GPtrArray) specs = g_ptr_array_new_null_terminated(0, g_free, TRUE);

		ARRAY_FOREACH (const Probe, probe, saved->probes)
			if (probe->measures == measures && probe->state != PROBE_DETACHED && !probe->id)
				g_ptr_array_add(specs, spell_probe(&saved->target, probe));
		if (specs->len)
			last = engine_attach(engine, (const char *const *)specs->pdata, measures,
			                     ATTACH_KEEP_MISSING | ATTACH_REPLACE | ATTACH_CONFIRMED);
	}
	ARRAY_FOREACH (const Probe, probe, saved->probes) {
		g_autofree char *spec =
			probe->id && probe->state != PROBE_DETACHED ? spell_probe(&saved->target, probe) : NULL;

		if (spec)
			last = engine_attach(engine, (const char *const[]){spec, NULL}, probe->measures,
			                     ATTACH_KEEP_MISSING | ATTACH_BESIDE | ATTACH_CONFIRMED);
	}
	for (ProfileKind kind = 0; kind < PROFILE_KINDS; kind++)
		if (saved->profiles[kind].on)
			last = engine_start_profile(engine, kind, saved->profiles[kind].hz);
	return last;
}
