#include "tui/batch.h"

#include "engine/arrays.h"
#include "engine/export/text.h"
#include "engine/export/words.h"
#include "symbols/error.h"
#include "tui/startup.h"

#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

#define NS_PER_SECOND 1000000000

typedef struct {
	const Options *options;
	ExportRequest report;
	Output *output;
	Engine *engine;
	Snapshot *snapshot;
	int signal_fd;
	int timer_fd;
	bool must_stop; /* a signal came, the time is up, or the report cannot be written */
	ExitStatus status;
	uint64_t notices_told;
	uint64_t refreshes_written;
	uint64_t events_written;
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

static void tell_notices(Batch *batch)
{
	ARRAY_FOREACH (const Notice, notice, batch->snapshot->notices) {
		if (notice->serial <= batch->notices_told)
			continue;
		batch->notices_told = notice->serial;
		if (notice->level == NOTICE_WARNING) {
			status_say("warning: %s", notice->text);
		} else if (notice->level == NOTICE_ERROR) {
			status_say("%s%s", notice->text, notice->confirm_spec ? " (--yes confirms it)" : "");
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
	};

	poll(sources, batch->must_stop ? 1 : G_N_ELEMENTS(sources), -1);
	batch->must_stop |= sources[1].revents || sources[2].revents;
	snapshot_unref(batch->snapshot);
	batch->snapshot = engine_take_snapshot(batch->engine);
	tell_notices(batch);
}

static void await_request(Batch *batch, Ticket ticket)
{
	while (batch->snapshot->requests_done < ticket)
		await_news(batch);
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

	if (batch->report.format != EXPORT_TEXT)
		return;
	stream_events(batch);
	if (snapshot->refreshes != batch->refreshes_written && !snapshot->finished)
		text_write_interval(snapshot, output_stream(batch->output));
	batch->refreshes_written = snapshot->refreshes;
	batch->must_stop |= !output_flush(batch->output, NULL);
}

static void trace_to_the_end(Batch *batch)
{
	batch->refreshes_written = batch->snapshot->refreshes;
	while (!batch->must_stop && !batch->snapshot->finished && batch->snapshot->target.state < TARGET_ENDED) {
		await_news(batch);
		write_as_it_happens(batch);
	}
	if (!batch->snapshot->finished)
		await_request(batch, engine_finish(batch->engine));
	write_as_it_happens(batch);
}

static void write_report(Batch *batch)
{
	g_autoptr(GError) error = NULL;
	g_auto(GStrv) shortfalls = words_for_shortfalls(batch->snapshot);

	if (!export_write(batch->snapshot, &batch->report, batch->output, &error))
		batch->status = status_of_error(error);
	/* Text has just said these, and not every other format has a place for them. */
	for (char **each = shortfalls; *each && batch->options->report.format != EXPORT_TEXT; each++)
		status_say("warning: %s", *each);
}

static void run(Batch *batch, Ticket attached)
{
	await_request(batch, attached);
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
	write_report(batch);
}

static bool check_there_is_a_report(const Options *options, ExportRequest *report, GError **error)
{
	if (!startup_measures_anything(options))
		return refuse(error, ERROR_USAGE,
		              "%s there is nothing to do until a measure is given, such as --stacks SPEC.",
		              options->batch ? "In batch mode" : "Without a terminal");
	if (report->format == EXPORT_PERFETTO && !(options_measures(options) & MEASURE_EVENTS))
		return refuse(error, ERROR_USAGE, "The perfetto format holds events; add --events SPEC.");

	unsigned graphs = options_measures(options) & MEASURE_STACKS ? 1U << GRAPH_STACKS : 0;

	if (export_format_is_graph(report->format))
		return export_choose_graph(graphs, report, error);
	return true;
}

ExitStatus batch_run(const Options *options)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Output) output = NULL;
	ExportRequest report = {.format = options->report.format, .events_written = true};

	if (!check_there_is_a_report(options, &report, &error) ||
	    !(output = options_open_output(options, &error)))
		return status_of_error(error);

	Batch batch = {.options = options, .report = report, .output = output};
	Ticket attached;

	batch.signal_fd = catch_stop_signals();
	batch.timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	batch.engine = startup_engine(options, false, &attached);
	batch.snapshot = engine_take_snapshot(batch.engine);
	tell_notices(&batch);
	run(&batch, attached);
	snapshot_unref(batch.snapshot);
	engine_free(batch.engine);
	close(batch.timer_fd);
	close(batch.signal_fd);
	return batch.status;
}
