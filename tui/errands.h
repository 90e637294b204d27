/* Slow work with files, done one piece after another on a thread, so that the screen never waits for it. */
#pragma once

#include "tui/state.h"

typedef struct Errands Errands;

typedef struct {
	const char *progress; /* static */
	/* On the other thread: it may touch only its data. */
	bool (*work)(void *data, GError **error);
	/* Back on the console's, if the work succeeded; a failure is shown to the user instead. */
	void (*conclude)(Console *console, void *data);
	void *data;
	GDestroyNotify free_data;
} Errand;

Errands *errands_new(void);
/* Waits for the work that is left, and drops its outcome. */
void errands_free(Errands *errands);

void errands_add(Errands *errands, Errand errand);
/* Readable when the present errand is done. */
int errands_fd(const Errands *errands);
/* Waits for the present errand, concludes it, and starts the next. False if there was none. */
bool errands_conclude(Console *console);
/* What is being done; NULL if nothing. */
const char *errands_progress(const Errands *errands);
