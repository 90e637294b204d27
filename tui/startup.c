#include "tui/startup.h"

static CommandOutput command_output(const Options *options, bool for_console)
{
	if (for_console)
		return OUTPUT_CAPTURED;
	return options->report.format != EXPORT_TEXT && !options->output_path ? OUTPUT_TO_STDERR
	                                                                      : OUTPUT_INHERITED;
}

Engine *startup_engine(const Options *options, bool for_console, Ticket *attached)
{
	EngineOptions engine_options = {
		.command_output = command_output(options, for_console),
		.browsing = for_console,
		.follow_children = options->follow_children,
		.max_hits = options->max_hits,
		.debug_directories = options_debug_directories(options),
	};
	Engine *engine = engine_new(&engine_options, &options->settings);
	TargetRequest target = options_target(options);

	*attached = engine_set_target(engine, &target);
	for (guint i = 0; i < options->probes->len; i++) {
		const ProbeOption *probe = &g_array_index(options->probes, ProbeOption, i);

		*attached = engine_attach(engine, (const char *const[]){probe->spec, NULL}, probe->measures,
		                          options->confirmed ? ATTACH_CONFIRMED : 0);
	}
	return engine;
}

bool startup_measures_anything(const Options *options)
{
	return options->probes->len > 0;
}
