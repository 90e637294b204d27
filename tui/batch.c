#include "tui/batch.h"

#include "engine/export/json.h"
#include "engine/export/text.h"
#include "engine/export/words.h"
#include "engine/results/range.h"
#include "engine/system/arrays.h"
#include "symbols/error.h"
#include "symbols/module/download.h"
#include "tui/serve/server.h"
#include "tui/startup.h"
#include "tui/waiting.h"

#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "engine/system/clock.h"

typedef struct {
	const Options *options;
	ExportRequest report;
	Output *output; /* NULL if there is to be no report */
	Engine *engine;
	Snapshot *snapshot;
	ListenAddress address;
	int socket;     /* -1 without --listen, or once the server has it */
	Server *server; /* NULL until tracing has begun */
	int signal_fd;
	int timer_fd;
	bool must_stop; /* a signal came, the time is up, or the report cannot be written */
	ExitStatus status;
	uint64_t notices_told;
	uint64_t refreshes_written;
	uint64_t events_written;
	gint64 progress_told_us;
} Batch;

/* Before the engine's threads exist, so that they inherit the mask. */
static int catch_stop_signals(void)
{
	struct sigaction on_hang_up;
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	if (sigaction(SIGHUP, NULL, &on_hang_up) == 0 && on_hang_up.sa_handler != SIG_IGN) /* as under nohup */
		sigaddset(&signals, SIGHUP);
	pthread_sigmask(SIG_BLOCK, &signals, NULL);
	return signalfd(-1, &signals, SFD_CLOEXEC);
}

static void start_timer(const Batch *batch)
{
	uint64_t ns = batch->options->duration_ns;
	struct itimerspec once = {.it_value = {(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)}};

	timerfd_settime(batch->timer_fd, 0, &once, NULL);
}

static void tell_notices(Batch *batch, const Snapshot *snapshot)
{
	ARRAY_FOREACH (const Notice, notice, snapshot->notices) {
		if (notice->serial <= batch->notices_told)
			continue;
		batch->notices_told = notice->serial;
		if (notice->level == NOTICE_WARNING) {
			status_say("warning: %s", notice->text);
		} else if (notice->level == NOTICE_ERROR) {
			status_say("%s", notice->text);
			batch->status = MAX(batch->status, notice->wrong_usage ? STATUS_WRONG_USAGE : STATUS_FAILED);
		}
	}
}

/* Waits for a new snapshot, or for the first reason to stop. */
static void await_news(Batch *batch)
{
	struct pollfd sources[] = {
		{engine_fd(batch->engine), POLLIN, 0},
		{batch->signal_fd, POLLIN, 0},
		{batch->timer_fd, POLLIN, 0},
		{batch->server ? server_fd(batch->server) : -1, POLLIN, 0},
	};

	if (batch->must_stop) {
		download_cancel_all();
		engine_cancel_attaching(batch->engine);
	} else {
		waiting_tell_of_attaching(batch->engine, &batch->progress_told_us);
	}
	poll(sources, batch->must_stop ? 1 : G_N_ELEMENTS(sources),
	     batch->server ? server_wait_ms(batch->server) : -1);
	batch->must_stop |= sources[1].revents || sources[2].revents;
	snapshot_unref(batch->snapshot);
	batch->snapshot = engine_take_snapshot(batch->engine);
	tell_notices(batch, batch->snapshot);
	if (batch->server)
		server_run(batch->server, batch->snapshot);
}

static void await_request(Batch *batch, Ticket ticket)
{
	while (batch->snapshot->requests_done < ticket)
		await_news(batch);
}

static bool writes_text(const Batch *batch)
{
	return batch->output && batch->report.format == EXPORT_TEXT;
}

static void stream_events(Batch *batch)
{
	const Timeline *timeline = batch->snapshot->timeline;
	uint64_t evicted = timeline_evicted(timeline);
	FILE *out = output_stream(batch->output);

	if (batch->events_written < evicted) {
		fprintf(out, "... %" PRIu64 " events left out: they came faster than this output was read\n",
		        evicted - batch->events_written);
		batch->events_written = evicted;
	}
	for (; batch->events_written < evicted + timeline_length(timeline); batch->events_written++)
		text_write_event(batch->snapshot, timeline_at(timeline, batch->events_written - evicted), out);
}

static void write_as_it_happens(Batch *batch)
{
	const Snapshot *snapshot = batch->snapshot;

	/* An exporter runs for months, and its output goes to a log. */
	if (!writes_text(batch) || batch->options->listen.length)
		return;
	stream_events(batch);
	if (snapshot->refreshes != batch->refreshes_written && !snapshot->finished)
		text_write_interval(snapshot, output_stream(batch->output));
	batch->refreshes_written = snapshot->refreshes;
	batch->must_stop |= !output_flush(batch->output, NULL);
}

/* An exporter waits for a process to be started again. */
static bool has_ended(const Batch *batch)
{
	const Target *target = &batch->snapshot->target;

	return batch->snapshot->finished ||
	       (target->state >= TARGET_ENDED && !(batch->server && target->kind == TARGET_PROCESS));
}

static void trace_to_the_end(Batch *batch)
{
	batch->refreshes_written = batch->snapshot->refreshes;
	while (!batch->must_stop && !has_ended(batch)) {
		await_news(batch);
		write_as_it_happens(batch);
	}
	g_clear_pointer(&batch->server, server_free);
	if (!batch->snapshot->finished)
		await_request(batch, engine_finish(batch->engine));
	write_as_it_happens(batch);
}

static void save_session(Batch *batch, const Snapshot *results, GError **error)
{
	const Options *options = batch->options;
	const Session *origin = options->viewed ?: options->loaded;
	GHashTable *layout = origin ? origin->layout : NULL;

	if (options_save_to_output(options)) {
		g_autoptr(Output) output = output_borrow(stdout);

		json_write_session(results, layout, output_stream(output));
		output_flush(output, error);
	} else {
		session_save(results, layout, options->save_path, error);
	}
}

/* A failure to write either the session or the report does not cost the other. */
static void write_results(Batch *batch, const Snapshot *results)
{
	g_autoptr(GError) save_error = NULL;
	g_autoptr(GError) report_error = NULL;
	g_auto(GStrv) shortfalls = words_for_shortfalls(results);

	if (batch->options->save_path)
		save_session(batch, results, &save_error);
	if (batch->output)
		export_write(results, &batch->report, batch->output, &report_error);
	if (save_error)
		batch->status = status_of_error(save_error);
	if (report_error)
		batch->status = status_of_error(report_error);
	/* Text has just said these, and not every other format has a place for them. */
	for (char **each = shortfalls; *each && !writes_text(batch); each++)
		status_say("warning: %s", *each);
}

static void start_serving(Batch *batch)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *address = listen_address_spell(&batch->address);

	batch->server = server_new(batch->socket, batch->engine, &error);
	batch->socket = -1;
	if (error) {
		batch->status = status_of_error(error);
		return;
	}
	if (!listen_address_is_loopback(&batch->address))
		status_say(
			"warning: anyone who can reach %s can read the target's function names and group keys, with "
			"no password and no encryption",
			address);
	status_say("serving http://%s/metrics and /debug/pprof/", address);
}

static void follow_engine(Batch *batch, Ticket attached)
{
	await_request(batch, attached);
	if (batch->status == STATUS_DONE && batch->socket >= 0 && batch->snapshot->obstacle) {
		status_say("%s", batch->snapshot->obstacle);
		batch->status = STATUS_FAILED;
	}
	if (batch->status == STATUS_DONE && batch->socket >= 0)
		start_serving(batch);
	if (batch->status != STATUS_DONE)
		return;
	if (!batch->must_stop) {
		status_say("tracing");
		start_timer(batch);
		if (batch->options->target_kind == TARGET_COMMAND)
			await_request(batch, engine_run(batch->engine));
	}
	if (batch->status != STATUS_DONE)
		return;
	trace_to_the_end(batch);
	write_results(batch, batch->snapshot);
}

static void trace(Batch *batch)
{
	Ticket attached;

	batch->signal_fd = catch_stop_signals();
	batch->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	batch->engine = startup_engine(batch->options, false, &attached);
	batch->snapshot = engine_take_snapshot(batch->engine);
	tell_notices(batch, batch->snapshot);
	follow_engine(batch, attached);
	server_free(batch->server);
	snapshot_unref(batch->snapshot);
	waiting_free_engine(batch->engine);
	close(batch->timer_fd);
	close(batch->signal_fd);
}

static bool check_what_is_traced(const Options *options, GError **error)
{
	if (startup_command_is_from_file(options))
		return refuse(error, ERROR_USAGE,
		              "A session never starts a command by itself; to run this one again, add: -- %s",
		              options->loaded->results->target.command ?: "COMMAND");
	if (!startup_measures_anything(options) && !options->listen.length)
		return refuse(
			error, ERROR_USAGE,
			"In batch mode%s there is nothing to do until a measure is given, such as --stacks SPEC.",
			isatty(STDOUT_FILENO) ? "" : ", or without a terminal,");
	if (options->report.format == EXPORT_PERFETTO && !startup_records_events(options))
		return refuse(error, ERROR_USAGE,
		              "The perfetto format holds events; add --events SPEC or --explain SPEC.");
	return true;
}

/* Before anything is traced or written, so that a mistake costs neither a run nor a file. */
static bool settle_report(const Options *options, const Snapshot *viewed, ExportRequest *report,
                          GError **error)
{
	unsigned graphs = !viewed                ? startup_graphs(options)
	                  : options->graph_given ? graphs_measured(viewed)
	                                         : graphs_preferred(viewed);

	*report = options->report;
	report->baseline = options->baseline ? options->baseline->results : NULL;
	report->events_written = !viewed;
	if (!viewed && !check_what_is_traced(options, error))
		return false;
	if (export_format_is_graph(report->format) && !options->graph_given &&
	    !export_choose_graph(graphs, report, error))
		return false;
	return viewed ? export_check(viewed, report, error) : export_check_graph(graphs, report, error);
}

ExitStatus batch_run(const Options *options)
{
	g_autoptr(GError) error = NULL;
	Batch batch = {.options = options, .address = options->listen, .socket = -1};
	g_autoptr(Snapshot) viewed = NULL;

	if (options->range_given)
		viewed = snapshot_range_from_start(options->viewed->results, options->range, &error);
	else if (options->viewed)
		viewed = snapshot_ref(options->viewed->results);
	if (!error && settle_report(options, viewed, &batch.report, &error) &&
	    (options->output_path || !options_save_to_output(options)))
		batch.output = options_open_output(options, &error);
	if (!error && options->listen.length)
		batch.socket = listen_address_open(&batch.address, &error);

	if (error) {
		batch.status = status_of_error(error);
	} else if (viewed) {
		tell_notices(&batch, viewed);
		write_results(&batch, viewed);
	} else {
		trace(&batch);
	}
	if (batch.socket >= 0)
		close(batch.socket);
	output_free(batch.output);
	return batch.status;
}
