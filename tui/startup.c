#include "tui/startup.h"

#include "engine/resume.h"
#include "engine/system/arrays.h"

static CommandOutput command_output(const Options *options, bool for_console)
{
	if (for_console)
		return OUTPUT_CAPTURED;
	if (options_save_to_output(options) || (options->report.format != EXPORT_TEXT && !options->output_path))
		return OUTPUT_TO_STDERR;
	return OUTPUT_INHERITED;
}

static Measures measures_asked(const Options *options)
{
	const GArray *saved = options->loaded ? options->loaded->results->probes : NULL;
	Measures measures = 0;

	ARRAY_FOREACH (const ProbeOption, probe, options->probes)
		measures |= probe->measures | (probe->parsed->groups_text ? MEASURE_GROUPS : 0) |
		            (probe->parsed->end ? MEASURE_STACKS | MEASURE_LATENCY : 0);
	for (guint i = 0; i < options->jobs->len; i++)
		measures |= job_measures(options->jobs->pdata[i]);
	ARRAY_FOREACH (const Probe, probe, saved)
		measures |= probe->state == PROBE_DETACHED ? 0 : probe->measures;
	return measures;
}

/* A point's one condition holds for all of its measures. With several, a spec without any means every hit. */
static bool has_several_conditions(const Options *options, const Spec *spec)
{
	const char *first = NULL;

	ARRAY_FOREACH (const ProbeOption, probe, options->probes) {
		const char *condition = probe->parsed->condition_text;

		if (!condition || !g_str_equal(probe->parsed->point_text, spec->point_text))
			continue;
		if (first && !g_str_equal(first, condition))
			return true;
		first = condition;
	}
	return false;
}

Engine *startup_engine(const Options *options, bool for_console, Ticket *attached)
{
	bool is_open_ended =
		for_console || options->profiles || options->loaded || options->jobs->len || options->listen.length;
	EngineOptions engine_options = {
		.command_output = command_output(options, for_console),
		.browsing = for_console,
		.follow_children = options->follow_children,
		.shows_interpreters = options->shows_interpreters,
		.link_scope = options->link_scope,
		.awaits_restarts = options->listen.length > 0,
		.planned = is_open_ended ? 0 : MEASURE_COUNT | measures_asked(options),
		.max_hits = options->max_hits,
		.debug_directories = options_debug_directories(options),
	};
	Engine *engine = engine_new(&engine_options, &options->settings);
	TargetRequest target = options_target(options);

	if (options->loaded && options->target_kind == TARGET_KERNEL)
		*attached = session_set_target(options->loaded, engine);
	else
		*attached = engine_set_target(engine, &target);
	if (options->loaded)
		*attached = session_attach(options->loaded, engine) ?: *attached;
	for (guint i = 0; i < options->probes->len; i++) {
		const ProbeOption *probe = &g_array_index(options->probes, ProbeOption, i);

		*attached = engine_attach(engine, (const char *const[]){probe->spec, NULL}, probe->measures,
		                          (options->confirmed ? ATTACH_CONFIRMED : 0) |
		                              (has_several_conditions(options, probe->parsed) ? ATTACH_BESIDE : 0));
	}
	for (guint i = 0; i < options->jobs->len; i++)
		*attached = engine_run_job(engine, options->jobs->pdata[i]);
	for (ProfileKind kind = 0; kind < PROFILE_KINDS; kind++)
		if (options->profiles & 1U << kind)
			*attached = engine_start_profile(engine, kind, kind == PROFILE_CPU ? options->profile_hz : 0);
	return engine;
}

bool startup_records_events(const Options *options)
{
	return measures_asked(options) & (MEASURE_EVENTS | MEASURE_EXPLAIN);
}

unsigned startup_graphs(const Options *options)
{
	unsigned graphs = options->profiles | (measures_asked(options) & MEASURE_STACKS ? 1U << GRAPH_STACKS : 0);

	if (measures_asked(options) & MEASURE_STACKS && measures_asked(options) & MEASURE_HIST)
		graphs |= 1U << GRAPH_HIST;
	for (guint i = 0; i < options->jobs->len; i++)
		graphs |= ((const Job *)options->jobs->pdata[i])->profiles;
	for (ProfileKind kind = 0; options->loaded && kind < PROFILE_KINDS; kind++)
		graphs |= (unsigned)options->loaded->results->profiles[kind].on << kind;
	return graphs;
}

bool startup_measures_anything(const Options *options)
{
	return measures_asked(options) || startup_graphs(options);
}

bool startup_command_is_from_file(const Options *options)
{
	return options->loaded && options->target_kind == TARGET_KERNEL &&
	       options->loaded->results->target.kind == TARGET_COMMAND;
}
