/* Threads that do slow work for the engine, and hand the outcome back to the engine's thread. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Worker Worker;

typedef void WorkerStep(void *job);

/* Threads are started as jobs queue up. `done` steps run in `context`. */
Worker *worker_new(GMainContext *context, unsigned max_threads);
/* Runs what is still queued, and waits for it. */
void worker_free(Worker *worker);

/* `done` may be NULL. */
void worker_submit(Worker *worker, WorkerStep *run, WorkerStep *done, void *job);
/* Moves a job that has not started to the front of the queue. */
void worker_hurry(Worker *worker, const void *job);
/* Blocks until every job has run. Their `done` steps come later, as always. */
void worker_wait(Worker *worker);
/* Jobs whose `done` step has not run yet. */
unsigned worker_backlog(const Worker *worker);
