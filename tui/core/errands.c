#include "tui/core/errands.h"

#include "engine/system/worker.h"

struct Errands {
	Console *console;
	Worker *worker;
	GQueue started; /* Started; the first is running */
	bool closing;
};

typedef struct {
	Errand errand;
	Errands *errands;
	GError *error;
} Started;

Errands *errands_new(Console *console)
{
	return g_memdup2(&(Errands){console, .worker = worker_new(console->context, 1)}, sizeof(Errands));
}

void errands_free(Errands *errands)
{
	errands->closing = true;
	worker_free(errands->worker);
	g_free(errands);
}

static void work(void *data)
{
	Started *started = data;
	started->errand.work(started->errand.data, &started->error);
}

static void report(void *data)
{
	g_autofree Started *started = data;
	g_autoptr(GError) error = started->error;
	Errands *errands = started->errands;
	g_queue_remove(&errands->started, started);
	if (!errands->closing && error)
		console_say(errands->console, NOTICE_ERROR, "%s", error->message);
	else if (!errands->closing)
		started->errand.done(errands->console, started->errand.data);
	started->errand.free_data(started->errand.data);
}

void errands_start(Errands *errands, Errand errand)
{
	Started *started = g_memdup2(&(Started){errand, .errands = errands}, sizeof *started);
	g_queue_push_tail(&errands->started, started);
	worker_submit(errands->worker, work, report, started);
}

void errands_wait(Errands *errands)
{
	while (errands->started.length > 0)
		g_main_context_iteration(errands->console->context, true);
}

const char *errands_progress(const Errands *errands)
{
	return errands->started.head ? ((const Started *)errands->started.head->data)->errand.progress : NULL;
}
