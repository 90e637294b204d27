/* What the engine's caller chooses. */
#pragma once

#include "engine/results/snapshot.h"

typedef enum {
	OUTPUT_CAPTURED, /* into snapshots; the command's input is empty */
	OUTPUT_INHERITED,
	OUTPUT_TO_STDERR, /* inherited, but standard output joins standard error */
} CommandOutput;

/* Whether a link covers one process, or every process that maps its file and so also a child's first call. */
typedef enum {
	LINKS_AUTO, /* by file, while no process outside the target maps it */
	LINKS_BY_FILE,
	LINKS_BY_PROCESS,
} LinkScope;

typedef struct {
	CommandOutput command_output;
	bool browsing;    /* publish the whole catalogue; otherwise index only what specs need */
	Measures planned; /* all that will ever be asked for, so that the kernel keeps no tables for the rest; 0:
	                     any */
	bool follow_children;
	bool awaits_restarts; /* when a process ends, the next one to run its program becomes the target */
	LinkScope link_scope;
	bool shows_interpreters; /* their own native frames stay beside the interpreted ones */
	uint64_t max_hits;       /* finish after this many; 0 for no limit */
	const char *const *debug_directories;
} EngineOptions;

/* The most that history_bytes may be, in MiB. */
#define HISTORY_MIB_MOST 1048576
#define SHORTEST_INTERVAL_SECONDS 0.05

/* What can be changed while tracing. */
typedef struct {
	uint64_t interval_ns;
	double max_overhead;    /* a probe's budget, as a share of one CPU; 0 for none */
	uint64_t history_bytes; /* the memory that results may take */
	bool pauses;            /* a probe over its budget is paused, rather than kept on in slices of time */
	bool sites_at_entry;    /* never move a probe to a cheaper instruction */
	bool by_process;
	bool sampling; /* the CPU profile and the threads start by themselves, unless the target is a binary */
} EngineSettings;

typedef struct {
	TargetKind kind;
	const char
		*name; /* a binary's path or name; a process's pid or name; a cgroup as cgroup_resolve() takes it */
	const char *const *argv; /* a command */
} TargetRequest;

typedef enum {
	ATTACH_WHERE_POSSIBLE = 1 << 0, /* leave out, without complaint, a measure that a point cannot have */
	ATTACH_CONFIRMED = 1 << 1,      /* the user agreed to a glob of over 1,000 kernel points */
	ATTACH_KEEP_MISSING = 1 << 2,   /* list a spec that matches nothing as a failed probe */
	ATTACH_REPLACE = 1 << 3, /* the spec's values, groups and condition replace the probe's, even with none */
	ATTACH_BESIDE = 1 << 4,  /* join only a probe with the very same groups, histogram and condition */
} AttachFlags;
