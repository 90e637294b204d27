/* What each measure of a whole target provides. The last three operations may be NULL. */
#pragma once

#include "engine/attach/backend.h"
#include "engine/measures/profiles.h"

typedef struct {
	Tracer *tracer;
	Profile shown; /* less its figures */
	Owner owner;
	Heap *heap;
	const char *note_before_pause;
	bool is_over_budget_by_choice; /* the user resumed it after the governor had paused it */
	void *state;                   /* zeros at first; it lasts as long as the tracer */
} ProfileRun;

typedef struct {
	size_t state_size;
	/* Only while it is off. */
	bool (*start)(ProfileRun *run, GError **error);
	/* Only while it is on. Its figures so far must outlast this. */
	void (*stop)(ProfileRun *run);
	void (*release)(ProfileRun *run);
	/* Adds its rows, whether it is on or off by now. */
	void (*read)(ProfileRun *run, Draft *draft);
	void (*clear)(ProfileRun *run);
	/* These four only while it is on. */
	void (*list_cost_sites)(const ProfileRun *run, GArray *cost_sites);
	void (*begin)(ProfileRun *run); /* the tracer has just begun to let things count */
	void (*note_process)(ProfileRun *run, ProcessChange change, uint32_t pid, uint64_t time_ns);
	void (*note_file)(ProfileRun *run);
} Profiler;

extern const Profiler CPU_PROFILER;
extern const Profiler OFFCPU_PROFILER;
extern const Profiler LEAKS_PROFILER;

/* Tells the user once what the figures do not cover, and keeps it with them. */
void profile_note(ProfileRun *run, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Whether the target is a process tree, and not whatever runs on the machine. */
bool profile_has_tree(const ProfileRun *run);

void leaks_mark(ProfileRun *run, bool marked);
