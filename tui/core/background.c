#include "tui/core/background.h"

#include "engine/system/worker.h"

struct Background {
	Console *console;
	Worker *worker;
	GQueue started; /* Started; the first is running */
	bool closing;
};

typedef struct {
	Errand errand;
	Background *background;
	GError *error;
} Started;

Background *background_new(Console *console)
{
	return g_memdup2(&(Background){console, .worker = worker_new(console->context, 1)}, sizeof(Background));
}

void background_free(Background *background)
{
	background->closing = true;
	worker_free(background->worker);
	g_free(background);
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
	Background *background = started->background;
	g_queue_remove(&background->started, started);
	if (!background->closing && error)
		console_say(background->console, NOTICE_ERROR, "%s", error->message);
	else if (!background->closing)
		started->errand.done(background->console, started->errand.data);
	started->errand.free_data(started->errand.data);
}

void background_start(Background *background, Errand errand)
{
	Started *started = g_memdup2(&(Started){errand, .background = background}, sizeof *started);
	g_queue_push_tail(&background->started, started);
	worker_submit(background->worker, work, report, started);
}

void background_wait(Background *background)
{
	while (background->started.length > 0)
		g_main_context_iteration(background->console->context, true);
}

const char *background_progress(const Background *background)
{
	return background->started.head ? ((const Started *)background->started.head->data)->errand.progress
	                                : NULL;
}
