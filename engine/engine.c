#include "engine/engine_parts.h"

#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "engine/programs/descriptors.h"
#include "engine/system/cause.h"

#define STREAMING_PERIOD_NS (100 * NS_PER_MS)
#define STOP_POLL_MS 250

static void request_free(void *data)
{
	Request *request = data;

	g_strfreev(request->words);
	g_free(request->name);
	job_unref(request->job);
	g_clear_pointer(&request->jobs, g_ptr_array_unref);
	g_free(request);
}

/* Most readers of /proc take a failure for a process that has gone, and go on without it. */
static void warn_of_shortage(Engine *engine)
{
	int shortage = procfs_take_shortage();

	if (shortage && shortage != engine->shortage_told && engine->tracer) {
		engine->shortage_told = shortage;
		notices_add(&engine->notices, NOTICE_WARNING,
		            "some processes, threads or files may be left out, since /proc could not be read: %s",
		            cause_describe(shortage));
	}
}

static void publish(void *data)
{
	Engine *engine = data;
	Snapshot *snapshot;

	warn_of_shortage(engine);
	if (engine->tracer) {
		snapshot = tracer_snapshot(engine->tracer);
	} else {
		g_autoptr(Store) store = store_new();

		snapshot = snapshot_new(store);
		snapshot->target.state = TARGET_FAILED;
		snapshot->target.exit_code = -1;
		snapshot->finished = !engine->options.browsing;
	}
	snapshot->requests_done = engine->done;
	snapshot->notices = notices_list(&engine->notices, snapshot->store);
	if (snapshot->advice && !snapshot->finished)
		g_array_append_vals(snapshot->notices, &(Notice){.level = NOTICE_WARNING, .text = snapshot->advice},
		                    1);
	loop_cancel(&engine->publish_timer);
	engine->notices.news = NEWS_NONE;
	engine->published_ns = loop_now_ns();

	pthread_mutex_lock(&engine->lock);
	Snapshot *former = engine->snapshot;

	engine->snapshot = snapshot;
	eventfd_write(engine->snapshot_fd, 1);
	pthread_mutex_unlock(&engine->lock);
	snapshot_unref(former);
}

static void publish_news(Engine *engine)
{
	uint64_t waited_ns = loop_now_ns() - engine->published_ns;
	News news = engine->notices.news;

	if (news == NEWS_URGENT || (news == NEWS_STREAMING && waited_ns >= STREAMING_PERIOD_NS))
		publish(engine);
	else if (news == NEWS_STREAMING && !engine->publish_timer)
		engine->publish_timer = loop_every(engine->context, STREAMING_PERIOD_NS - waited_ns, publish, engine);
}

static bool run_request(Engine *engine, const Request *request)
{
	if (engine->tracer)
		tracer_restart_idle_clock(engine->tracer);
	/* Batch mode has been told why there is no target. */
	if (request->needs_tracer && !engine->tracer && engine->options.browsing)
		notices_add(&engine->notices, NOTICE_ERROR, "there is no target: choose one first");
	return (request->needs_tracer && !engine->tracer) || request->action(engine, request);
}

/* False once the engine is to stop. */
static bool run_requests(Engine *engine)
{
	for (;;) {
		pthread_mutex_lock(&engine->lock);
		Request *request = g_queue_peek_head(&engine->requests);
		bool stopping = engine->stopping;
		pthread_mutex_unlock(&engine->lock);

		if (!request && engine->tracer)
			tracer_open_gate(engine->tracer);
		if (stopping || !request)
			return !stopping;
		if (!run_request(engine, request)) {
			publish_news(engine);
			return true;
		}
		engine->done = request->ticket;
		notices_announce(&engine->notices, NEWS_URGENT);

		pthread_mutex_lock(&engine->lock);
		request_free(g_queue_pop_head(&engine->requests));
		pthread_mutex_unlock(&engine->lock);
	}
}

static void on_request(void *data)
{
	Engine *engine = data;
	eventfd_t count;

	eventfd_read(engine->request_fd, &count);
	notices_announce(&engine->notices, NEWS_STREAMING);
}

static void *run(void *data)
{
	Engine *engine = data;
	GSource *requests = loop_watch(engine->context, engine->request_fd, on_request, engine);

	do {
		if (engine->tracer) {
			tracer_catch_up(engine->tracer);
			tracer_start_sampling(engine->tracer);
		}
		publish_news(engine);
		if (engine->tracer)
			tracer_warm_up(engine->tracer);
		g_main_context_iteration(engine->context, TRUE);
	} while (run_requests(engine));
	loop_cancel(&requests);
	loop_cancel(&engine->publish_timer);
	tracer_free(engine->tracer);
	closer_free(engine->closer);
	notices_clear(&engine->notices);
	g_strfreev((GStrv)engine->options.debug_directories);
	g_main_context_unref(engine->context);
	return NULL;
}

Engine *engine_new(const EngineOptions *options, const EngineSettings *settings)
{
	Engine *engine = g_new0(Engine, 1);
	g_autoptr(Store) store = store_new();
	sigset_t blocked;
	sigset_t former;

	descriptors_raise_limit();
	engine->request_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	engine->snapshot_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	engine->snapshot = snapshot_new(store);
	engine->snapshot->target.state = TARGET_OPENING;
	engine->context = g_main_context_new();
	engine->options = *options;
	engine->options.debug_directories = (const char *const *)g_strdupv((GStrv)options->debug_directories);
	engine->settings = *settings;
	engine->attaching = engine->notices.attaching = progress_new(engine->snapshot_fd);
	engine->detaching = progress_new(engine->snapshot_fd);
	engine->closer = closer_new(engine->context, engine->detaching);
	pthread_mutex_init(&engine->lock, NULL);

	/* Signals are for the caller's thread, but a fault's handler must run where the fault is. */
	sigfillset(&blocked);
	for (const int *fault = (const int[]){SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, 0}; *fault;
	     fault++)
		sigdelset(&blocked, *fault);
	pthread_sigmask(SIG_SETMASK, &blocked, &former);
	if (pthread_create(&engine->thread, NULL, run, engine) != 0)
		g_error("cannot start a thread");
	pthread_sigmask(SIG_SETMASK, &former, NULL);
	return engine;
}

bool engine_stop(Engine *engine, unsigned wait_ms)
{
	uint64_t until_ns = clock_ns(CLOCK_REALTIME) + wait_ms * NS_PER_MS;
	struct timespec until = {(time_t)(until_ns / NS_PER_SECOND), (long)(until_ns % NS_PER_SECOND)};

	pthread_mutex_lock(&engine->lock);
	engine->stopping = true;
	pthread_mutex_unlock(&engine->lock);
	eventfd_write(engine->request_fd, 1);
	engine_cancel_attaching(engine);
	if (!engine->has_stopped)
		engine->has_stopped = pthread_timedjoin_np(engine->thread, NULL, &until) == 0;
	return engine->has_stopped;
}

void engine_free(Engine *engine)
{
	if (!engine)
		return;
	while (!engine_stop(engine, STOP_POLL_MS))
		;
	progress_free(engine->attaching);
	progress_free(engine->detaching);
	g_queue_clear_full(&engine->requests, request_free);
	snapshot_unref(engine->snapshot);
	close(engine->request_fd);
	close(engine->snapshot_fd);
	pthread_mutex_destroy(&engine->lock);
	g_free(engine);
}

int engine_fd(const Engine *engine)
{
	return engine->snapshot_fd;
}

Snapshot *engine_take_snapshot(Engine *engine)
{
	eventfd_t count;

	pthread_mutex_lock(&engine->lock);
	Snapshot *snapshot = snapshot_ref(engine->snapshot);

	eventfd_read(engine->snapshot_fd, &count);
	pthread_mutex_unlock(&engine->lock);
	return snapshot;
}

char *engine_describe_attaching(Engine *engine)
{
	return progress_describe(engine->attaching);
}

char *engine_describe_detaching(Engine *engine)
{
	return progress_describe(engine->detaching);
}

bool engine_cancel_attaching(Engine *engine)
{
	return progress_cancel(engine->attaching);
}

Ticket engine_submit(Engine *engine, Request request)
{
	request.ticket = ++engine->last_ticket;
	pthread_mutex_lock(&engine->lock);
	g_queue_push_tail(&engine->requests, g_memdup2(&request, sizeof(request)));
	pthread_mutex_unlock(&engine->lock);
	eventfd_write(engine->request_fd, 1);
	return request.ticket;
}
