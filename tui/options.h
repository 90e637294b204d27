/* The command line. One table drives the parser, --help, the manual page and shell completion. */
#pragma once

#include "engine/engine.h"
#include "engine/export/export.h"
#include "engine/session/session.h"
#include "symbols/spec/spec.h"
#include "tui/serve/address.h"

#define PROBETOP_VERSION "0.2.0"

typedef struct {
	char *spec;
	Measures measures;
	Spec *parsed;
} ProbeOption;

typedef struct {
	TargetKind target_kind; /* TARGET_KERNEL when none was given */
	char *target_name;      /* of a binary, a process or a cgroup */
	GStrv command;
	GArray *probes;    /* ProbeOption, in the order given; never NULL */
	GPtrArray *jobs;   /* Job; never NULL */
	unsigned profiles; /* a bit for each ProfileKind */
	uint32_t profile_hz;
	EngineSettings settings;
	bool interval_given;
	bool max_overhead_given;
	bool over_budget_given;
	bool history_memory_given;
	bool follow_children;
	LinkScope link_scope;
	bool shows_interpreters;
	bool confirmed;
	uint64_t max_hits;
	uint64_t duration_ns;         /* 0 for no limit */
	GPtrArray *debug_directories; /* NULL-terminated; never NULL */

	bool batch; /* asked for, or implied by the output or by the lack of a terminal */
	ExportRequest report;
	bool format_given;
	bool graph_given;
	char *output_path; /* NULL for standard output */

	ListenAddress listen; /* all zeros without --listen */

	char *save_path;
	char *load_path;
	char *baseline_path;
	GPtrArray *view_paths; /* NULL-terminated; never NULL */
	TimeRange range;       /* of the viewed history, counted from its start */
	bool range_given;
	bool by_host;
	/* What options_read_sessions() finds at those paths; NULL where there is none. */
	Session *loaded;
	Session *baseline;
	Session *viewed;

	char *list_spec;
	bool lists_jobs;
	bool help;
	bool version;
	bool doctor;
} Options;

/* Those of the console on a running process, until an option changes them. */
extern const EngineSettings options_console_settings;
/* Ends with an entry that has no name. */
extern const GOptionEntry option_table[];

/* Every failure is wrong usage. Clear the options either way. */
bool options_parse(Options *options, char *const *argv, GError **error);
void options_clear(Options *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

bool options_read_sessions(Options *options, GError **error);

/* These borrow from the options. */
TargetRequest options_target(const Options *options);
const char *const *options_debug_directories(const Options *options);
/* Opens where the report goes. */
Output *options_open_output(const Options *options, GError **error);
/* Whether --save has taken standard output. */
bool options_save_to_output(const Options *options);
