/* What each measure of a whole target provides. */
#pragma once

#include "engine/attach/backend.h"
#include "engine/client/notices.h"
#include "engine/measures/tallies.h"
#include "engine/results/recorder.h"
#include "engine/tracee/process_tree.h"

/* What every one of them is given. Anything more is an argument of the function that makes its Profiler. */
typedef struct {
	GMainContext *context;
	Programs *programs;
	const Tallies *tallies;
	const Target *target;
	Store *store;
	Notices *notices;
} ProfilerTools;

typedef struct {
	ProfilerTools tools;
	Profile shown; /* less its figures */
	Owner owner;   /* of its rows */
	uint16_t id;   /* under which its BPF program counts, and gives its cost as COST_OF_PROFILE */
	Heap *heap;
	const char *note_before_pause;
	bool is_over_budget_by_choice; /* the user resumed it after the governor had paused it */
	bool is_lent; /* it works for another measure, and is told of processes even while it is off */
	void *state;  /* the Profiler's */
} ProfileRun;

typedef struct {
	void *state; /* freed with g_free(), after release() */
	/* Only while it is off. */
	bool (*start)(ProfileRun *run, GError **error);
	/* Only while it is on. Its figures so far must outlast this. */
	void (*stop)(ProfileRun *run);
	void (*release)(ProfileRun *run);
	/* Adds its rows, whether it is on or off by now. */
	void (*read)(ProfileRun *run, Draft *draft);
	void (*clear)(ProfileRun *run);
	/* These five may be NULL, and are called only while it is on. */
	void (*end_interval)(ProfileRun *run,
	                     uint64_t time_ns); /* at that very moment; read() can come seconds later */
	void (*list_cost_sites)(const ProfileRun *run, GArray *cost_sites); /* in place of its program's */
	void (*begin)(ProfileRun *run);                                     /* hits have just begun to count */
	void (*note_process)(ProfileRun *run, ProcessChange change, uint32_t pid, uint64_t time_ns);
	void (*note_file)(ProfileRun *run);
} Profiler;

/* Tells the user once what the figures do not cover, and keeps it with them. */
void profile_note(ProfileRun *run, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Whether the target is a process tree, and not whatever runs on the machine. */
bool profile_has_tree(const ProfileRun *run);
