#include "engine/engine.h"

#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "engine/attach/offering.h"
#include "engine/measures/leaks/leaks.h"
#include "engine/narrow.h"
#include "engine/programs/descriptors.h"
#include "engine/runtimes.h"
#include "engine/system/cause.h"
#include "engine/tracer.h"
#include "symbols/module/download.h"

#define STREAMING_PERIOD_NS (100 * NS_PER_MS)
#define STOP_POLL_MS 250

typedef struct Request Request;

/* False if it has to wait for files that are being read; it is then run again. */
typedef bool Action(Engine *engine, const Request *request);

struct Request {
	Action *action;
	bool needs_tracer;
	Ticket ticket;
	GStrv words; /* specs, or a command */
	char *name;
	TargetKind target_kind;
	Measures measures;
	AttachFlags flags;
	EngineSettings settings;
	ProfileKind profile;
	uint32_t hz;
	bool marked;
	uint32_t level;
	uint64_t address;
	uint32_t tid;
	uint32_t pid;
};

struct Engine {
	pthread_t thread;
	Ticket last_ticket;
	int request_fd;
	int snapshot_fd;
	bool has_stopped;
	Progress *attaching;
	Progress *detaching;

	pthread_mutex_t lock;
	GQueue requests;
	Snapshot *snapshot;
	bool stopping;

	/* The engine thread's own. */
	GMainContext *context;
	EngineOptions options;
	EngineSettings settings;
	Closer *closer;
	Notices notices;
	Tracer *tracer;
	Ticket done;
	uint64_t published_ns;
	GSource *publish_timer;
	int shortage_told;
};

static void request_free(void *data)
{
	Request *request = data;

	g_strfreev(request->words);
	g_free(request->name);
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

static Ticket submit(Engine *engine, Request request)
{
	request.ticket = ++engine->last_ticket;
	pthread_mutex_lock(&engine->lock);
	g_queue_push_tail(&engine->requests, g_memdup2(&request, sizeof(request)));
	pthread_mutex_unlock(&engine->lock);
	eventfd_write(engine->request_fd, 1);
	return request.ticket;
}

static bool configure(Engine *engine, const Request *request)
{
	EngineSettings former = engine->settings;

	engine->settings = request->settings;
	if (engine->tracer)
		tracer_configure(engine->tracer, &former);
	return true;
}

Ticket engine_configure(Engine *engine, const EngineSettings *settings)
{
	return submit(engine, (Request){.action = configure, .settings = *settings});
}

static bool set_target(Engine *engine, const Request *request)
{
	TargetRequest target = {request->target_kind, request->name, (const char *const *)request->words};
	g_autoptr(GError) error = NULL;
	Tracer *tracer = tracer_new(engine->context, &engine->options, &engine->settings, engine->closer,
	                            &engine->notices, &target, &error);

	if (!tracer) {
		notices_add_error(&engine->notices, error);
		return true;
	}
	tracer->refreshes = engine->tracer ? engine->tracer->refreshes + 1 : 0;
	tracer_free(engine->tracer);
	engine->tracer = tracer;
	return true;
}

Ticket engine_set_target(Engine *engine, const TargetRequest *target)
{
	download_cancel_all();
	return submit(engine, (Request){.action = set_target,
	                                .target_kind = target->kind,
	                                .name = g_strdup(target->name),
	                                .words = g_strdupv((GStrv)target->argv)});
}

static bool browse_kernel(Engine *engine, G_GNUC_UNUSED const Request *request)
{
	kernel_catalogue_browse(engine->tracer->kernel);
	return true;
}

Ticket engine_browse_kernel(Engine *engine)
{
	return submit(engine, (Request){.action = browse_kernel, .needs_tracer = true});
}

static bool run_command(Engine *engine, G_GNUC_UNUSED const Request *request)
{
	Tracer *tracer = engine->tracer;
	g_autoptr(GError) error = NULL;

	if (tracee_hold(tracer->tracee, &error)) {
		if (!tracer_catch_up(tracer) || !tracer_start_sampling(tracer) ||
		    (tracer->scope->wants_stacks && !scope_prepare_stacks(tracer->scope)))
			return false;
		tracer_restart_idle_clock(tracer);
		tracer_open_gate(tracer);
		if (tracee_release(tracer->tracee, &error))
			tracer_expect_results(tracer);
	}
	if (error)
		notices_add_error(&engine->notices, error);
	return true;
}

Ticket engine_run(Engine *engine)
{
	return submit(engine, (Request){.action = run_command, .needs_tracer = true});
}

static bool attach(Engine *engine, const Request *request)
{
	return !tracer_can_measure(engine->tracer) ||
	       requests_attach(engine->tracer->requests, (const char *const *)request->words, request->measures,
	                       request->flags, request->name);
}

Ticket engine_attach(Engine *engine, const char *const *specs, Measures measures, AttachFlags flags)
{
	return submit(engine, (Request){.action = attach,
	                                .needs_tracer = true,
	                                .words = g_strdupv((GStrv)specs),
	                                .measures = measures,
	                                .flags = flags});
}

Ticket engine_change_probe(Engine *engine, const char *probe_id, const char *spec, Measures measures,
                           AttachFlags flags)
{
	return submit(engine, (Request){.action = attach,
	                                .needs_tracer = true,
	                                .words = g_strdupv((char *[]){(char *)spec, NULL}),
	                                .name = g_strdup(probe_id),
	                                .measures = measures,
	                                .flags = flags});
}

static bool detach_probe(Engine *engine, const Request *request)
{
	requests_detach_probe(engine->tracer->requests, request->name, request->measures);
	return true;
}

Ticket engine_detach_probe(Engine *engine, const char *probe_id, Measures measures)
{
	return submit(engine, (Request){.action = detach_probe,
	                                .needs_tracer = true,
	                                .name = g_strdup(probe_id),
	                                .measures = measures});
}

static bool detach(Engine *engine, const Request *request)
{
	return requests_detach(engine->tracer->requests, (const char *const *)request->words, request->measures);
}

Ticket engine_detach(Engine *engine, const char *const *specs, Measures measures)
{
	return submit(engine, (Request){.action = detach,
	                                .needs_tracer = true,
	                                .words = g_strdupv((GStrv)specs),
	                                .measures = measures});
}

static bool start_profile(Engine *engine, const Request *request)
{
	return !tracer_can_measure(engine->tracer) ||
	       profiles_start(engine->tracer->profiles, request->profile, request->hz);
}

Ticket engine_start_profile(Engine *engine, ProfileKind kind, uint32_t hz)
{
	return submit(engine,
	              (Request){.action = start_profile, .needs_tracer = true, .profile = kind, .hz = hz});
}

static bool stop_profile(Engine *engine, const Request *request)
{
	engine->tracer->owes_sampling &= request->profile != PROFILE_CPU;
	profiles_stop(engine->tracer->profiles, request->profile);
	if (request->profile == PROFILE_OFFCPU)
		profiles_stop(engine->tracer->profiles, PROFILE_WAKERS);
	return true;
}

Ticket engine_stop_profile(Engine *engine, ProfileKind kind)
{
	return submit(engine, (Request){.action = stop_profile, .needs_tracer = true, .profile = kind});
}

static bool mark_leaks(Engine *engine, const Request *request)
{
	leaks_mark(profiles_run(engine->tracer->profiles, PROFILE_LEAKS), request->marked);
	return true;
}

Ticket engine_mark_leaks(Engine *engine, bool marked)
{
	return submit(engine, (Request){.action = mark_leaks, .needs_tracer = true, .marked = marked});
}

static bool open_function(Engine *engine, const Request *request)
{
	Tracer *tracer = engine->tracer;
	g_autoptr(GError) error = NULL;

	g_clear_pointer(&tracer->outlines, g_array_unref);
	if (outline_open(&(Outliner){&tracer->placement, tracer->store}, request->name, &tracer->outlines,
	                 &error) == SEARCH_WAITING)
		return false;
	if (error)
		notices_add_error(&engine->notices, error);
	return true;
}

Ticket engine_open_function(Engine *engine, const char *spec)
{
	return submit(engine, (Request){.action = open_function, .needs_tracer = true, .name = g_strdup(spec)});
}

static bool list_values(Engine *engine, const Request *request)
{
	Tracer *tracer = engine->tracer;
	g_autoptr(Offers) offers = offers_new(request->words[0], request->name);

	if (!offering_fill(tracer->scope, tracer->kernel_probes, offers))
		return false;
	offers_unref(tracer->offers);
	tracer->offers = g_steal_pointer(&offers);
	return true;
}

Ticket engine_list_values(Engine *engine, const char *spec, const char *parent)
{
	return submit(engine, (Request){.action = list_values,
	                                .needs_tracer = true,
	                                .words = g_strdupv((char *[]){(char *)spec, NULL}),
	                                .name = g_strdup(parent)});
}

static bool descend(Engine *engine, const Request *request)
{
	g_autoptr(GError) error = NULL;

	if (!insides_descend(engine->tracer->insides, request->level, request->address, request->name, &error))
		notices_add_error(&engine->notices, error);
	return true;
}

Ticket engine_descend(Engine *engine, const Level *level, const Call *call)
{
	return submit(engine, (Request){.action = descend,
	                                .needs_tracer = true,
	                                .name = g_strdup(call->spec),
	                                .level = level->id,
	                                .address = call->address});
}

static bool climb(Engine *engine, const Request *request)
{
	insides_climb(engine->tracer->insides, request->level);
	return true;
}

Ticket engine_climb(Engine *engine, uint32_t level)
{
	return submit(engine, (Request){.action = climb, .needs_tracer = true, .level = level});
}

static bool narrow(Engine *engine, const Request *request)
{
	return !tracer_can_measure(engine->tracer) ||
	       tracer_narrow(engine->tracer, &(Focus){request->tid, request->pid, request->name});
}

Ticket engine_narrow(Engine *engine, const Focus *focus)
{
	return submit(engine, (Request){.action = narrow,
	                                .needs_tracer = true,
	                                .name = g_strdup(focus->name),
	                                .tid = focus->tid,
	                                .pid = focus->pid});
}

static bool run_jcmd(Engine *engine, const Request *request)
{
	if (tracer_can_measure(engine->tracer))
		tracer_run_jcmd(engine->tracer, request->pid);
	return true;
}

Ticket engine_run_jcmd(Engine *engine, uint32_t pid)
{
	return submit(engine, (Request){.action = run_jcmd, .needs_tracer = true, .pid = pid});
}

static bool clear(Engine *engine, G_GNUC_UNUSED const Request *request)
{
	tracer_clear(engine->tracer);
	return true;
}

Ticket engine_clear(Engine *engine)
{
	return submit(engine, (Request){.action = clear, .needs_tracer = true});
}

static bool finish(Engine *engine, G_GNUC_UNUSED const Request *request)
{
	tracer_finish(engine->tracer);
	return true;
}

Ticket engine_finish(Engine *engine)
{
	download_cancel_all();
	return submit(engine, (Request){.action = finish, .needs_tracer = true});
}
