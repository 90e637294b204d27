/* How far a piece of work has come. Any thread may ask, or cancel it, while another is busy with it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Progress Progress;

/* While the work is long, the eventfd is written a few times a second, and at its end. */
Progress *progress_new(int wake_fd);
void progress_free(Progress *progress);

/* Outside these two, stages and steps are ignored. The end says whether the work was cancelled. */
void progress_begin(Progress *progress);
bool progress_end(Progress *progress);
/* `doing` is static. */
void progress_stage(Progress *progress, const char *doing, unsigned steps);
void progress_advance(Progress *progress, unsigned steps);
bool progress_is_cancelled(Progress *progress);

/* For work that is a queue: it begins with its first step, and ends when none is left. */
void progress_enqueue(Progress *progress, const char *doing);
void progress_dequeue(Progress *progress);

/* Work is long once it has many steps and has taken a second. Other work gives NULL, and is not cancelled. */
char *progress_describe(Progress *progress);
bool progress_cancel(Progress *progress);
