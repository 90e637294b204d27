/* Slow work, done one piece after another on a worker's thread, so that the screen never waits for it. */
#pragma once

#include "tui/core/state.h"

typedef struct Jobs Jobs;

typedef struct {
	const char *progress; /* static */
	/* On the other thread: it may touch only its data. */
	bool (*work)(void *data, GError **error);
	/* Back on the console's, if the work succeeded; a failure is shown to the user instead. */
	void (*done)(Console *console, void *data);
	void *data;
	GDestroyNotify free_data;
} Job;

Jobs *jobs_new(Console *console);
/* Waits for the work that is left, and drops its outcome. */
void jobs_free(Jobs *jobs);

void jobs_start(Jobs *jobs, Job job);
/* Returns once every job is done. */
void jobs_wait(Jobs *jobs);
/* What is being done; NULL if nothing. */
const char *jobs_progress(const Jobs *jobs);
