#include "tui/lifecycle.h"

#include "engine/system/arrays.h"
#include "tui/commands/prompt_history.h"
#include "tui/commands/sessions.h"
#include "tui/config.h"
#include "tui/core/errands.h"
#include "tui/core/time_range.h"
#include "tui/startup.h"
#include "tui/views/arrangement.h"
#include "tui/views/views.h"
#include "tui/waiting.h"
#include "tui/wiring.h"

#include <poll.h>

/* For the final figures; after that the last ones that were shown will do. */
#define FINISH_WAIT_MS 3000

static void start_if_all_is_well(Console *console, G_GNUC_UNUSED void *data)
{
	ARRAY_FOREACH (const Notice, notice, console->latest->notices) {
		if (notice->level == NOTICE_ERROR)
			return;
	}
	if (console->latest->target.state == TARGET_HELD)
		engine_run(console->engine);
}

/* Without probes, the opening screen would show nothing of what was asked for. */
static void open_on_profiles(Console *console, unsigned graphs)
{
	if (graphs)
		console_show(console, graphs == 1U << GRAPH_LEAKS ? &leaks_view : &flame_view);
}

static void start_engine(Console *console, const Options *options)
{
	Options settled = *options;
	settled.settings = console->settings;
	Ticket attached;
	console->engine = startup_engine(&settled, true, &attached);

	if (options->probes->len == 0)
		open_on_profiles(console, options->profiles);

	if (options->jobs->len > 0)
		jobs_view_follow(console, options->jobs->pdata[options->jobs->len - 1], attached);

	bool own_command = options->target_kind == TARGET_COMMAND;
	if (options->loaded)
		sessions_follow_load(console, options->loaded, attached, startup_command_is_from_file(options));
	if (own_command && startup_measures_anything(options))
		console_after(console, (TicketCallback){attached, .run = start_if_all_is_well});
}

void lifecycle_begin(Console *console, const Options *options)
{
	config_load(console);
	prompt_history_load();
	if (options->interval_given)
		console->settings.interval_ns = options->settings.interval_ns;
	if (options->max_overhead_given)
		console->settings.max_overhead = options->settings.max_overhead;
	if (options->over_budget_given)
		console->settings.pauses = options->settings.pauses;
	if (options->history_memory_given)
		console->settings.history_bytes = options->settings.history_bytes;
	if (options->baseline)
		console_set_baseline(console, options->baseline->results);
	if (!options->viewed) {
		start_engine(console, options);
		return;
	}
	console->viewing = true;
	console_receive(console, snapshot_ref(options->viewed->results));
	if (count_probes(console->latest) == 0)
		open_on_profiles(console, graphs_asked_for(console->latest));
	arrangement_restore(console, options->viewed->layout);

	g_autoptr(GError) error = NULL;
	if (options->range_given && !time_range_show_offsets(console, options->range, &error))
		console_say(console, NOTICE_ERROR, "%s", error->message);
}

static Snapshot *take_final_results(Console *console)
{
	engine_finish(console->engine);
	Snapshot *results = engine_take_snapshot(console->engine);
	struct pollfd news = {.fd = engine_fd(console->engine), .events = POLLIN};
	while (!results->finished && poll(&news, 1, FINISH_WAIT_MS) != 0) {
		engine_cancel_attaching(console->engine);
		snapshot_unref(results);
		results = engine_take_snapshot(console->engine);
	}
	return results;
}

static bool save(Console *console, const Snapshot *results, const char *path)
{
	g_autoptr(GHashTable) arrangement = arrangement_capture(console);
	g_autoptr(GError) error = NULL;
	if (!session_save(results, arrangement, path, &error))
		status_say("%s", error->message);
	return !error;
}

/* The user asked for these files, so a failure must not go unseen. */
static bool finish_file_errands(Console *console)
{
	console->unread = 0;
	errands_wait(console->file_errands);
	bool failed = false;
	for (guint i = console->messages->len - console->unread; i < console->messages->len; i++) {
		const Message *message = &g_array_index(console->messages, Message, i);
		if (message->level == NOTICE_ERROR) {
			status_say("%s", message->text);
			failed = true;
		}
	}
	return !failed;
}

ExitStatus lifecycle_end(Console *console, const Options *options)
{
	bool done = finish_file_errands(console);
	g_autoptr(Snapshot) results =
		console->engine ? take_final_results(console) : snapshot_ref(console->latest);
	if (options->save_path)
		done &= save(console, results, options->save_path);
	/* A look around that measured nothing must not replace the last real investigation. */
	if (console->engine && (count_probes(results) > 0 || graphs_asked_for(results)))
		save(console, results, "last");
	g_clear_pointer(&console->engine, waiting_free_engine);
	return done ? STATUS_DONE : STATUS_FAILED;
}
