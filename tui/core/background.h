/* Slow work, done one piece after another on a worker's thread, so that the screen never waits for it. */
#pragma once

#include "tui/core/state.h"

typedef struct Background Background;

typedef struct {
	const char *progress; /* static */
	/* On the other thread: it may touch only its data. */
	bool (*work)(void *data, GError **error);
	/* Back on the console's, if the work succeeded; a failure is shown to the user instead. */
	void (*done)(Console *console, void *data);
	void *data;
	GDestroyNotify free_data;
} Errand;

Background *background_new(Console *console);
/* Waits for the work that is left, and drops its outcome. */
void background_free(Background *background);

void background_start(Background *background, Errand errand);
/* Returns once every errand is done. */
void background_wait(Background *background);
/* What is being done; NULL if nothing. */
const char *background_progress(const Background *background);
