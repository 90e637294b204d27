/* Commands that write results to files and read them back. */
#include "tui/commands/sessions.h"

#include "engine/export/export.h"
#include "engine/resume.h"
#include "symbols/error.h"
#include "tui/commands/commands.h"
#include "tui/core/errands.h"
#include "tui/core/narrowing.h"
#include "tui/core/time_range.h"
#include "tui/views/arrangement.h"
#include "tui/views/views.h"

typedef struct {
	char *path;
	Snapshot *results;
	Snapshot *baseline;
	GHashTable *arrangement;
	ExportRequest request;
	char *spec; /* that the request points to */
	bool is_of_group;
	Session *session;
} FileErrand;

static void file_errand_free(void *data)
{
	FileErrand *errand = data;
	g_free(errand->path);
	g_clear_pointer(&errand->results, snapshot_unref);
	g_clear_pointer(&errand->baseline, snapshot_unref);
	g_clear_pointer(&errand->arrangement, g_hash_table_unref);
	g_free(errand->spec);
	g_clear_pointer(&errand->session, session_free);
	g_free(errand);
}

/* NULL for "-": the console has the standard streams. */
static FileErrand *file_errand_new(const char *argument, GError **error)
{
	if (g_str_equal(argument, "-")) {
		g_set_error(error, PROBETOP_ERROR, ERROR_USAGE,
		            "Give a file's name; \"-\" works on the command line only.");
		return NULL;
	}
	return g_memdup2(&(FileErrand){.path = path_from_argument(argument)}, sizeof(FileErrand));
}

static bool write_session(void *data, GError **error)
{
	FileErrand *errand = data;
	return session_save(errand->results, errand->arrangement, errand->path, error);
}

static void say_saved(Console *console, void *data)
{
	console_say(console, NOTICE_INFO, "Saved the session to %s.", ((FileErrand *)data)->path);
}

static void start_saving(Console *console, void *path)
{
	FileErrand errand = {.path = g_strdup(path),
	                     .results = snapshot_ref(console->whole),
	                     .arrangement = arrangement_capture(console)};
	errands_start(console->file_errands, (Errand){"saving", write_session, say_saved,
	                                              g_memdup2(&errand, sizeof errand), file_errand_free});
}

COMMAND(run_save)
{
	FileErrand *errand = file_errand_new(argument, error);
	if (!errand)
		return false;
	if (session_would_replace_other_file(errand->path))
		console_ask(console, (Question){g_strdup_printf("%s is no session. Replace it?", errand->path),
		                                start_saving, g_strdup(errand->path), g_free});
	else
		start_saving(console, errand->path);
	file_errand_free(errand);
	return true;
}

static bool read_session(void *data, GError **error)
{
	FileErrand *errand = data;
	return (errand->session = session_read(errand->path, error));
}

static void start_command(Console *console, G_GNUC_UNUSED void *data)
{
	engine_run(console->engine);
}

static void ask_to_start(Console *console, G_GNUC_UNUSED void *data)
{
	const Target *target = &console->latest->target;
	if (target->state == TARGET_HELD)
		console_ask(console, (Question){g_strdup_printf("Start the session's command? %s", target->command),
		                                .agreed = start_command});
}

static void arrange(Console *console, void *arrangement)
{
	arrangement_restore(console, arrangement);
}

void sessions_follow_load(Console *console, const Session *session, Ticket ticket, bool chose_target)
{
	console_after(console, (TicketCallback){ticket, arrange, g_hash_table_ref(session->layout),
	                                        (GDestroyNotify)g_hash_table_unref});
	if (chose_target)
		console_after(console, (TicketCallback){ticket, .run = ask_to_start});
}

/* A target that the user chose, and that is still there, replaces the saved one. */
static void attach_session(Console *console, void *data)
{
	const FileErrand *errand = data;
	const Target *target = &console->latest->target;
	bool keeps_target =
		target->kind != TARGET_KERNEL && (target->state == TARGET_RUNNING || target->state == TARGET_HELD);
	Ticket ticket = keeps_target ? 0 : session_set_target(errand->session, console->engine);
	Ticket attached = session_attach(errand->session, console->engine);
	console_freeze(console, false);
	console_say(console, NOTICE_INFO, "Loaded %s.", errand->path);
	sessions_follow_load(console, errand->session, MAX(ticket, attached), !keeps_target);
}

COMMAND(run_load)
{
	FileErrand *errand = file_errand_new(argument, error);
	if (errand)
		errands_start(console->file_errands,
		              (Errand){"loading", read_session, attach_session, errand, file_errand_free});
	return errand;
}

static void compare_with_session(Console *console, void *data)
{
	const FileErrand *errand = data;
	console_set_baseline(console, errand->session->results);
	console_say(console, NOTICE_INFO, "Comparing with %s.", errand->path);
}

COMMAND(run_baseline)
{
	if (g_str_equal(argument, "off") || g_str_equal(argument, "now")) {
		console_set_baseline(console, g_str_equal(argument, "now") ? time_range_await(console) : NULL);
		return true;
	}
	FileErrand *errand = file_errand_new(argument, error);
	if (errand)
		errands_start(console->file_errands,
		              (Errand){"loading", read_session, compare_with_session, errand, file_errand_free});
	return errand;
}

static bool write_export(void *data, GError **error)
{
	FileErrand *errand = data;
	g_autoptr(Output) output = output_open(errand->path, error);
	return output && export_write(errand->results, &errand->request, output, error);
}

static void say_exported(Console *console, void *data)
{
	const FileErrand *errand = data;
	bool is_graph = export_format_is_graph(errand->request.format);
	console_say(console, NOTICE_INFO, "Exported %s%s%s%s to %s as %s.",
	            is_graph ? graph_names[errand->request.graph.kind] : "the results",
	            errand->is_of_group        ? " of one group of "
	            : is_graph && errand->spec ? " of "
	                                       : "",
	            is_graph && errand->spec ? errand->spec : "",
	            errand->results->is_range ? " in the range" : "", errand->path,
	            export_format_names[errand->request.format]);
}

/* Takes a first word that is one of the names, unless nothing follows it. Returns its place, or -1. */
static int take_name(const char **text, const char *const *names)
{
	const char *rest = *text;
	g_autofree char *word = take_word(&rest);
	for (int i = 0; *rest && names[i]; i++) {
		if (g_str_equal(word, names[i])) {
			*text = rest;
			return i;
		}
	}
	return -1;
}

/* The graph that was named, or else the one on the screen, or else the only one. */
static bool choose_graph(Console *console, int named, ExportRequest *request, GError **error)
{
	Pane *pane = console->last_view;
	request->graph.recent_only = console->recent_only;
	if (named >= 0)
		request->graph.kind = named;
	else if (pane->view->describe_graph && pane->rows)
		pane->view->describe_graph(pane, &request->graph);
	else if (export_format_is_graph(request->format) &&
	         !export_choose_graph(graphs_preferred(console->shown), request, NULL))
		return refuse(error, ERROR_USAGE,
		              graphs_measured(console->shown)
		                  ? "Several graphs were measured; name one, as in :export profile FILE."
		                  : "Nothing with stacks has been measured yet.");
	return true;
}

COMMAND(run_export)
{
	time_range_await(console);
	console_update_panes(console);
	int format = take_name(&argument, export_format_names);
	int graph = take_name(&argument, graph_names);
	format = format < 0 ? take_name(&argument, export_format_names) : format;
	g_autofree char *path = path_from_argument(argument);
	ExportRequest request = {.format = MAX(format, 0), .baseline = console->baseline};
	if (format < 0 && !export_format_for_path(path, &request.format)) {
		g_autofree char *formats = g_strjoinv(", ", (char **)export_format_names);
		return refuse(error, ERROR_USAGE, "The name \"%s\" suggests no format; put one before it: %s.", path,
		              formats);
	}
	if (!choose_graph(console, graph, &request, error) || !export_check(console->shown, &request, error))
		return false;
	FileErrand *errand = file_errand_new(argument, error);
	if (!errand)
		return false;
	/* A graph of the selected probe is that of its selected group, as on the screen. */
	bool narrows =
		export_format_is_graph(request.format) && request.graph.spec && narrowing_group(console, NULL);
	Snapshot *baseline = narrows ? narrowing_baseline(console) : console->baseline;
	errand->results = snapshot_ref(narrows ? narrowing_snapshot(console, false) : console->shown);
	request.baseline = errand->baseline = baseline ? snapshot_ref(baseline) : NULL;
	errand->is_of_group = narrows;
	errand->request = request;
	errand->request.graph.spec = errand->spec = g_strdup(request.graph.spec);
	errands_start(console->file_errands,
	              (Errand){"exporting", write_export, say_exported, errand, file_errand_free});
	return true;
}

static void complete_export(Console *console, Completion *completion)
{
	if (completion_has_more_words(completion))
		completion->word = strrchr(completion->word, ' ') + 1;
	else
		for (const char *const *name = export_format_names; *name; name++)
			completion_offer(completion, *name, " ");
	complete_path(console, completion);
}

const Command file_commands[] = {
	{"save", "FILE", "save the set-up and the results", run_save, complete_path, 0},
	{"load", "FILE", "attach a session's probes again; last is the one saved on quitting", run_load,
     complete_path, COMMAND_TRACES},
	{"baseline", "FILE|now|off", "show what changed since a session, or from now", run_baseline,
     complete_path, 0},
	{"export", "[FORMAT] [GRAPH] FILE",
     "write text, json, folded, svg, pprof or perfetto, by the name's ending", run_export, complete_export,
     0},
	{0},
};
