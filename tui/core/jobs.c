#include "tui/core/jobs.h"

#include "engine/system/worker.h"

struct Jobs {
	Console *console;
	Worker *worker;
	GQueue started; /* Started; the first is running */
	bool closing;
};

typedef struct {
	Job job;
	Jobs *jobs;
	GError *error;
} Started;

Jobs *jobs_new(Console *console)
{
	return g_memdup2(&(Jobs){console, .worker = worker_new(console->context, 1)}, sizeof(Jobs));
}

void jobs_free(Jobs *jobs)
{
	jobs->closing = true;
	worker_free(jobs->worker);
	g_free(jobs);
}

static void work(void *data)
{
	Started *started = data;
	started->job.work(started->job.data, &started->error);
}

static void report(void *data)
{
	g_autofree Started *started = data;
	g_autoptr(GError) error = started->error;
	Jobs *jobs = started->jobs;
	g_queue_remove(&jobs->started, started);
	if (!jobs->closing && error)
		console_say(jobs->console, NOTICE_ERROR, "%s", error->message);
	else if (!jobs->closing)
		started->job.done(jobs->console, started->job.data);
	started->job.free_data(started->job.data);
}

void jobs_start(Jobs *jobs, Job job)
{
	Started *started = g_memdup2(&(Started){job, .jobs = jobs}, sizeof *started);
	g_queue_push_tail(&jobs->started, started);
	worker_submit(jobs->worker, work, report, started);
}

void jobs_wait(Jobs *jobs)
{
	while (jobs->started.length > 0)
		g_main_context_iteration(jobs->console->context, true);
}

const char *jobs_progress(const Jobs *jobs)
{
	return jobs->started.head ? ((const Started *)jobs->started.head->data)->job.progress : NULL;
}
