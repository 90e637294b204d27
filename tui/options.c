#include "tui/options.h"

#include "engine/results/merge.h"
#include "symbols/error.h"
#include "symbols/spelling.h"

#include <sys/stat.h>
#include <unistd.h>

const EngineSettings options_console_settings = {
	.interval_ns = 2000000000, .max_overhead = 0.2, .history_bytes = 256 << 20};

static void probe_option_clear(void *probe)
{
	g_free(((ProbeOption *)probe)->spec);
	spec_unref(((ProbeOption *)probe)->parsed);
}

static void options_init(Options *options)
{
	*options = (Options){
		.probes = g_array_new(FALSE, FALSE, sizeof(ProbeOption)),
		.jobs = g_ptr_array_new_with_free_func((GDestroyNotify)job_unref),
		.settings.interval_ns = options_console_settings.interval_ns,
		.settings.history_bytes = options_console_settings.history_bytes,
		.range.to_ns = UINT64_MAX,
		.follow_children = true,
		.debug_directories = g_ptr_array_new_null_terminated(1, g_free, TRUE),
		.view_paths = g_ptr_array_new_null_terminated(1, g_free, TRUE),
	};
	g_array_set_clear_func(options->probes, probe_option_clear);
}

void options_clear(Options *options)
{
	g_free(options->target_name);
	g_strfreev(options->command);
	g_clear_pointer(&options->probes, g_array_unref);
	g_clear_pointer(&options->jobs, g_ptr_array_unref);
	g_clear_pointer(&options->debug_directories, g_ptr_array_unref);
	g_free(options->output_path);
	g_free(options->list_spec);
	g_free(options->save_path);
	g_free(options->load_path);
	g_free(options->baseline_path);
	g_clear_pointer(&options->view_paths, g_ptr_array_unref);
	session_free(options->loaded);
	session_free(options->baseline);
	session_free(options->viewed);
}

/* Keeps what follows `--` as the command, and returns the words before it. */
static GStrv split_off_command(Options *options, char *const *argv)
{
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();

	/* GOption would take the word after a bare --profile, such as the binary, for its rate. */
	for (; *argv && strcmp(*argv, "--") != 0; argv++)
		g_strv_builder_add(words, strcmp(*argv, "--profile") == 0 ? "--profile=99" : *argv);
	if (*argv)
		options->command = g_strdupv((char **)argv + 1);
	return g_strv_builder_end(words);
}

static bool settle_target(Options *options, char *const *operands, GError **error)
{
	if (operands[0] && options->profiles & 1U << PROFILE_CPU &&
	    g_ascii_string_to_unsigned(operands[0], 10, 0, G_MAXUINT64, NULL, NULL))
		return refuse(error, ERROR_USAGE, "A rate is joined to its option: --profile=%s.", operands[0]);
	if (operands[0] && operands[1])
		return refuse(error, ERROR_USAGE,
		              "'%s' is one argument too many; to run a command, put -- before it.", operands[1]);
	if ((options->target_name != NULL) + (options->command != NULL) + (operands[0] != NULL) > 1)
		return refuse(error, ERROR_USAGE, "Give one target: a binary, -p PID, --cgroup NAME, or -- COMMAND.");
	if (options->command && !options->command[0])
		return refuse(error, ERROR_USAGE, "A command must follow --.");

	if (options->command) {
		options->target_kind = TARGET_COMMAND;
	} else if (operands[0]) {
		options->target_kind = TARGET_BINARY;
		options->target_name = g_strdup(operands[0]);
	}
	return true;
}

static bool is_dash(const char *path)
{
	return g_strcmp0(path, "-") == 0;
}

static unsigned count_readers_of_input(const Options *options)
{
	unsigned readers = is_dash(options->load_path) + is_dash(options->baseline_path);

	for (guint i = 0; i < options->view_paths->len; i++)
		readers += is_dash(options->view_paths->pdata[i]);
	return readers;
}

static bool is_same_file(const char *path, const char *other)
{
	struct stat a, b;

	return path && other && stat(path, &a) == 0 && stat(other, &b) == 0 && S_ISREG(a.st_mode) &&
	       a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static bool report_replaces_session(const Options *options)
{
	const char *report = options->output_path;
	bool replaces = (report && g_strcmp0(report, options->save_path) == 0) ||
	                is_same_file(report, options->save_path) || is_same_file(report, options->load_path) ||
	                is_same_file(report, options->baseline_path);

	for (guint i = 0; i < options->view_paths->len; i++)
		replaces |= is_same_file(report, options->view_paths->pdata[i]);
	return replaces;
}

static bool has_measure(const Options *options, Measures measure)
{
	for (guint i = 0; i < options->probes->len; i++)
		if (g_array_index(options->probes, ProbeOption, i).measures & measure)
			return true;
	for (guint i = 0; i < options->jobs->len; i++)
		if (job_measures(options->jobs->pdata[i]) & measure)
			return true;
	return false;
}

static bool check_combination(const Options *options, GError **error)
{
	bool measures = options->probes->len || options->profiles || options->load_path || options->jobs->len ||
	                options->listen.length;
	bool views = options->view_paths->len > 0;

	if (options->list_spec && (measures || views || options->save_path || options->baseline_path))
		return refuse(error, ERROR_USAGE,
		              "--list traces nothing, so it cannot go with a measure or a session.");
	if (options->list_spec && options->report.format > EXPORT_JSON)
		return refuse(error, ERROR_USAGE, "--list writes text or json, not %s.",
		              export_format_names[options->report.format]);
	if (options->lists_jobs && options->report.format > EXPORT_JSON)
		return refuse(error, ERROR_USAGE, "--jobs writes text or json, not %s.",
		              export_format_names[options->report.format]);
	if (options->target_kind == TARGET_CGROUP && !options->follow_children)
		return refuse(error, ERROR_USAGE,
		              "--cgroup covers every process in it, so it cannot go with --no-follow.");
	if (views && (measures || options->target_kind != TARGET_KERNEL))
		return refuse(
			error, ERROR_USAGE,
			"--view traces nothing, so it takes no target or measure; give each file its own --view.");
	if (!views && (options->range_given || options->by_host))
		return refuse(error, ERROR_USAGE,
		              "--from, --to and --by-host are for saved results; add --view FILE.");
	if (options->range.from_ns >= options->range.to_ns)
		return refuse(error, ERROR_USAGE, "--to must be later than --from, which is 0 unless it is given.");
	if (has_measure(options, MEASURE_CALLS) && !has_measure(options, MEASURE_EXPLAIN) && !options->load_path)
		return refuse(error, ERROR_USAGE,
		              "--calls records what happens beneath an explained call; add --explain SPEC.");
	if (count_readers_of_input(options) > 1)
		return refuse(error, ERROR_USAGE, "Only one session can come from standard input.");
	if (is_dash(options->save_path) && options->format_given && !options->output_path)
		return refuse(error, ERROR_USAGE,
		              "--save - takes standard output; send the report elsewhere with -o FILE.");
	if (report_replaces_session(options))
		return refuse(error, ERROR_USAGE,
		              "The report and a session would be the same file; give -o another.");
	return true;
}

static void settle_defaults(Options *options)
{
	options->batch |= is_dash(options->save_path) || !isatty(STDOUT_FILENO);
	/* Nobody watches an exporter, so it keeps to the console's budget. */
	if (!options->max_overhead_given && (!options->batch || options->listen.length) &&
	    options->target_kind != TARGET_COMMAND)
		options->settings.max_overhead = options_console_settings.max_overhead;
}

static bool explain_failure(const GError *failure, GError **error)
{
	const char *dashes = strstr(failure->message, "--");
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	if (failure->domain != G_OPTION_ERROR)
		return refuse(error, ERROR_USAGE, "%s", failure->message);
	for (const GOptionEntry *option = option_table; option->long_name; option++)
		g_ptr_array_add(names, (void *)option->long_name);

	g_autofree char *typed = dashes ? g_strndup(dashes + 2, strcspn(dashes + 2, "= ")) : NULL;
	const char *near =
		typed && failure->code == G_OPTION_ERROR_UNKNOWN_OPTION ? spelling_nearest(typed, names) : NULL;

	return near ? refuse(error, ERROR_USAGE, "%s; did you mean --%s?", failure->message, near)
	            : refuse(error, ERROR_USAGE, "%s; see probetop --help.", failure->message);
}

bool options_parse(Options *options, char *const *argv, GError **error)
{
	options_init(options);

	g_auto(GStrv) words = split_off_command(options, argv);
	g_autoptr(GOptionContext) context = g_option_context_new(NULL);
	g_autoptr(GError) failure = NULL;
	GOptionGroup *group = g_option_group_new(NULL, NULL, NULL, options, NULL);

	g_option_group_add_entries(group, option_table);
	g_option_context_set_main_group(context, group);
	g_option_context_set_help_enabled(context, FALSE);
	if (!g_option_context_parse_strv(context, &words, &failure))
		return explain_failure(failure, error);
	if (options->help || options->version || options->doctor)
		return true;
	if (options->output_path && !options->format_given)
		export_format_for_path(options->output_path, &options->report.format);
	if (!settle_target(options, words + 1, error) || !check_combination(options, error))
		return false;
	settle_defaults(options);
	return true;
}

static bool read_if_given(const char *path, Session **session, GError **error)
{
	*session = path ? session_read(path, error) : NULL;
	return *session || !path;
}

bool options_read_sessions(Options *options, GError **error)
{
	if (options->view_paths->len) {
		options->viewed = session_read_merged((const char *const *)options->view_paths->pdata, error);
		if (!options->viewed || (options->by_host && !results_group_by_host(options->viewed->results, error)))
			return false;
	}
	if (!read_if_given(options->load_path, &options->loaded, error) ||
	    !read_if_given(options->baseline_path, &options->baseline, error))
		return false;
	/* The console needs its keyboard back. */
	if (count_readers_of_input(options) && !options->batch && !freopen("/dev/tty", "r", stdin))
		return refuse(error, ERROR_FAILED, "There is no terminal to read keys from; add -b.");
	return !options->save_path || is_dash(options->save_path) ||
	       session_check_path(options->save_path, error);
}

TargetRequest options_target(const Options *options)
{
	return (TargetRequest){options->target_kind, options->target_name, (const char *const *)options->command};
}

const char *const *options_debug_directories(const Options *options)
{
	return (const char *const *)options->debug_directories->pdata;
}

bool options_save_to_output(const Options *options)
{
	return is_dash(options->save_path);
}

Output *options_open_output(const Options *options, GError **error)
{
	bool to_file = options->output_path && !options->help && !options->version;

	return to_file ? output_open(options->output_path, error) : output_borrow(stdout);
}
