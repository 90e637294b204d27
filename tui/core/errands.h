/* Slow work, done one piece after another on a worker's thread, so that the screen never waits for it. */
#pragma once

#include "tui/core/state.h"

typedef struct Errands Errands;

typedef struct {
	const char *progress; /* static */
	/* On the other thread: it may touch only its data. */
	bool (*work)(void *data, GError **error);
	/* Back on the console's, if the work succeeded; a failure is shown to the user instead. */
	void (*done)(Console *console, void *data);
	void *data;
	GDestroyNotify free_data;
} Errand;

Errands *errands_new(Console *console);
/* Waits for the work that is left, and drops its outcome. */
void errands_free(Errands *errands);

void errands_start(Errands *errands, Errand errand);
/* Returns once every errand is done. */
void errands_wait(Errands *errands);
/* What is being done; NULL if nothing. */
const char *errands_progress(const Errands *errands);
