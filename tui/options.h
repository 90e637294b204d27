/* The command line. One table drives the parser, --help, the manual page and shell completion. */
#pragma once

#include "engine/engine.h"
#include "engine/export/export.h"

#define PROBETOP_VERSION "0.1.0"

typedef struct {
	char *spec;
	Measures measures;
} ProbeOption;

typedef struct {
	TargetKind target_kind; /* TARGET_KERNEL when none was given */
	char *target_name;      /* of a binary or a process */
	GStrv command;
	GArray *probes; /* ProbeOption, in the order given; never NULL */
	EngineSettings settings;
	bool follow_children;
	bool confirmed;
	uint64_t max_hits;
	uint64_t duration_ns;         /* 0 for no limit */
	GPtrArray *debug_directories; /* NULL-terminated; never NULL */

	bool batch; /* asked for, or implied by --format or --output */
	ExportRequest report;
	char *output_path; /* NULL for standard output */
	char *list_spec;
	bool help;
	bool version;
} Options;

/* Ends with an entry that has no name. */
extern const GOptionEntry option_table[];

/* Every failure is wrong usage. Clear the options either way. */
bool options_parse(Options *options, char *const *argv, GError **error);
void options_clear(Options *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

/* These borrow from the options. */
TargetRequest options_target(const Options *options);
const char *const *options_debug_directories(const Options *options);
/* Opens where the report goes. */
Output *options_open_output(const Options *options, GError **error);
/* Every measure that any probe asks for. */
Measures options_measures(const Options *options);
