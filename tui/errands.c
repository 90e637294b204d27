#include "tui/errands.h"

#include <pthread.h>
#include <sys/eventfd.h>
#include <unistd.h>

typedef struct {
	Errand errand;
	int done_fd;
	pthread_t thread;
	bool on_thread;
	GError *error;
} Job;

struct Errands {
	GQueue jobs; /* the first is running */
	int done_fd;
};

Errands *errands_new(void)
{
	return g_memdup2(&(Errands){.done_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)}, sizeof(Errands));
}

static void *do_job(void *data)
{
	Job *job = data;
	job->errand.work(job->errand.data, &job->error);
	eventfd_write(job->done_fd, 1);
	return NULL;
}

static void start_first(Errands *errands)
{
	Job *job = g_queue_peek_head(&errands->jobs);
	if (job && !(job->on_thread = pthread_create(&job->thread, NULL, do_job, job) == 0))
		do_job(job);
}

/* NULL if there is none. */
static Job *await_first(Errands *errands)
{
	Job *job = g_queue_pop_head(&errands->jobs);
	if (job && job->on_thread)
		pthread_join(job->thread, NULL);
	eventfd_read(errands->done_fd, &(eventfd_t){0});
	start_first(errands);
	return job;
}

static void job_free(Job *job)
{
	job->errand.free_data(job->errand.data);
	g_clear_error(&job->error);
	g_free(job);
}

void errands_free(Errands *errands)
{
	for (Job *job; (job = await_first(errands));)
		job_free(job);
	close(errands->done_fd);
	g_free(errands);
}

void errands_add(Errands *errands, Errand errand)
{
	g_queue_push_tail(&errands->jobs, g_memdup2(&(Job){errand, .done_fd = errands->done_fd}, sizeof(Job)));
	if (errands->jobs.length == 1)
		start_first(errands);
}

int errands_fd(const Errands *errands)
{
	return errands->done_fd;
}

bool errands_conclude(Console *console)
{
	Job *job = await_first(console->errands);
	if (!job)
		return false;
	if (job->error)
		console_say(console, NOTICE_ERROR, "%s", job->error->message);
	else
		job->errand.conclude(console, job->errand.data);
	job_free(job);
	return true;
}

const char *errands_progress(const Errands *errands)
{
	return errands->jobs.head ? ((const Job *)errands->jobs.head->data)->errand.progress : NULL;
}
