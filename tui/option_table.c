/* Each option, and what reads its argument. */
#include "tui/options.h"

#include "engine/jobs/library.h"
#include "engine/system/clock.h"
#include "symbols/error.h"
#include "symbols/spec/spec.h"

#define HIGHEST_PERCENT 100000
#define HIGHEST_HZ 10000
#define LONGEST_SECONDS 1e9

static bool read_seconds(const char *option, const char *text, double least, uint64_t *ns, GError **error)
{
	char *end;
	double seconds = g_ascii_strtod(text, &end);

	if (end == text || (*end && strcmp(end, "s") != 0) || !(seconds >= least && seconds <= LONGEST_SECONDS))
		return refuse(error, ERROR_USAGE, "%s takes a number of seconds, %g or more, not '%s'.", option,
		              least, text);
	*ns = (uint64_t)(seconds * NS_PER_SECOND + 0.5);
	return true;
}

/* The index of a word among NULL-terminated ones, or -1. */
static int read_choice(const char *option, const char *text, const char *const *choices, GError **error)
{
	for (int i = 0; choices[i]; i++)
		if (g_ascii_strcasecmp(text, choices[i]) == 0)
			return i;

	g_autofree char *listed = g_strjoinv(", ", (char **)choices);

	g_set_error(error, PROBETOP_ERROR, ERROR_USAGE, "%s takes one of %s, not '%s'.", option, listed, text);
	return -1;
}

static bool read_once(const char *option, const char *text, char **field, GError **error)
{
	if (*field)
		return refuse(error, ERROR_USAGE, "%s can be given only once.", option);
	if (!*text)
		return refuse(error, ERROR_USAGE, "%s was given an empty argument.", option);
	*field = g_strdup(text);
	return true;
}

static bool add_probe(Options *options, const char *text, Measures measures, GError **error)
{
	g_autoptr(Spec) spec = spec_parse(text, error);

	if (!spec)
		return false;
	if (measures & MEASURE_HIST && spec->values->len == 0)
		return refuse(error, ERROR_USAGE,
		              "--hist needs a value after the point, as in --hist 'malloc bytes'.");

	ProbeOption probe = {g_strdup(text), MEASURE_COUNT | measures, g_steal_pointer(&spec)};

	g_array_append_val(options->probes, probe);
	return true;
}

/* Each of these is a GOptionArgFunc, which needs only some of its parameters. */
#define HANDLER(name)                                                                                        \
	static gboolean name(G_GNUC_UNUSED const char *option, G_GNUC_UNUSED const char *value, void *data,      \
	                     G_GNUC_UNUSED GError **error)
#define OPTIONS ((Options *)data)

static bool read_target(Options *options, TargetKind kind, const char *option, const char *text,
                        GError **error)
{
	if (options->target_name && options->target_kind != kind)
		return refuse(error, ERROR_USAGE, "Give one target: -p or --cgroup.");
	options->target_kind = kind;
	return read_once(option, text, &options->target_name, error);
}

HANDLER(take_pid)
{
	return read_target(data, TARGET_PROCESS, option, value, error);
}

HANDLER(take_cgroup)
{
	return read_target(data, TARGET_CGROUP, option, value, error);
}

HANDLER(take_job)
{
	Job *job = job_find(value, error);

	if (job)
		g_ptr_array_add(OPTIONS->jobs, job);
	return job != NULL;
}

HANDLER(take_jobs)
{
	OPTIONS->lists_jobs = true;
	return true;
}

HANDLER(take_listen)
{
	if (OPTIONS->listen.length)
		return refuse(error, ERROR_USAGE, "%s can be given only once.", option);
	OPTIONS->batch = true;
	return listen_address_parse(value, &OPTIONS->listen, error);
}

HANDLER(take_no_follow)
{
	OPTIONS->follow_children = false;
	return true;
}

HANDLER(take_debug_directory)
{
	if (!g_file_test(value, G_FILE_TEST_IS_DIR))
		return refuse(error, ERROR_USAGE, "%s takes a directory, and '%s' is none.", option, value);
	g_ptr_array_add(OPTIONS->debug_directories, g_strdup(value));
	return true;
}

HANDLER(take_count)
{
	return add_probe(data, value, MEASURE_COUNT, error);
}

HANDLER(take_stacks)
{
	return add_probe(data, value, MEASURE_STACKS, error);
}

HANDLER(take_latency)
{
	return add_probe(data, value, MEASURE_LATENCY, error);
}

HANDLER(take_events)
{
	return add_probe(data, value, MEASURE_EVENTS, error);
}

HANDLER(take_hist)
{
	return add_probe(data, value, MEASURE_HIST, error);
}

HANDLER(take_inside)
{
	return add_probe(data, value, MEASURE_INSIDE, error);
}

HANDLER(take_explain)
{
	return add_probe(data, value, MEASURE_EXPLAIN | MEASURE_LATENCY, error);
}

HANDLER(take_calls)
{
	return add_probe(data, value, MEASURE_CALLS, error);
}

HANDLER(take_profile)
{
	guint64 hz;

	if (!g_ascii_string_to_unsigned(value, 10, 1, HIGHEST_HZ, &hz, NULL))
		return refuse(error, ERROR_USAGE, "%s takes a rate from 1 to %d Hz, not '%s'.", option, HIGHEST_HZ,
		              value);
	OPTIONS->profile_hz = (uint32_t)hz;
	OPTIONS->profiles |= 1U << PROFILE_CPU;
	return true;
}

HANDLER(take_offcpu)
{
	OPTIONS->profiles |= 1U << PROFILE_OFFCPU;
	return true;
}

HANDLER(take_wakers)
{
	OPTIONS->profiles |= 1U << PROFILE_OFFCPU | 1U << PROFILE_WAKERS;
	return true;
}

HANDLER(take_threads)
{
	OPTIONS->profiles |= 1U << PROFILE_THREADS;
	return true;
}

HANDLER(take_leaks)
{
	OPTIONS->profiles |= 1U << PROFILE_LEAKS;
	return true;
}

HANDLER(take_by_process)
{
	OPTIONS->settings.by_process = true;
	return true;
}

HANDLER(take_sites)
{
	int choice = read_choice(option, value, (const char *const[]){"auto", "entry", NULL}, error);

	OPTIONS->settings.sites_at_entry = choice == 1;
	return choice >= 0;
}

HANDLER(take_links)
{
	int choice = read_choice(option, value, (const char *const[]){"auto", "file", "process", NULL}, error);

	if (choice >= 0)
		OPTIONS->link_scope = (LinkScope)choice;
	return choice >= 0;
}

HANDLER(take_native)
{
	OPTIONS->shows_interpreters = true;
	return true;
}

HANDLER(take_yes)
{
	OPTIONS->confirmed = true;
	return true;
}

HANDLER(take_list)
{
	g_autoptr(Spec) spec = spec_parse(value, error);

	return spec && read_once(option, value, &OPTIONS->list_spec, error);
}

HANDLER(take_batch)
{
	OPTIONS->batch = true;
	return true;
}

HANDLER(take_duration)
{
	return read_seconds(option, value, 0.001, &OPTIONS->duration_ns, error);
}

HANDLER(take_interval)
{
	OPTIONS->interval_given = true;
	return read_seconds(option, value, SHORTEST_INTERVAL_SECONDS, &OPTIONS->settings.interval_ns, error);
}

HANDLER(take_max_hits)
{
	if (!g_ascii_string_to_unsigned(value, 10, 1, INT64_MAX, &OPTIONS->max_hits, NULL))
		return refuse(error, ERROR_USAGE, "%s takes a whole number, 1 or more, not '%s'.", option, value);
	return true;
}

HANDLER(take_format)
{
	int format = read_choice(option, value, export_format_names, error);

	if (format < 0)
		return false;
	OPTIONS->report.format = (ExportFormat)format;
	OPTIONS->format_given = true;
	OPTIONS->batch = true;
	return true;
}

HANDLER(take_output)
{
	OPTIONS->batch = true;
	return strcmp(value, "-") == 0 || read_once(option, value, &OPTIONS->output_path, error);
}

HANDLER(take_graph)
{
	int kind = read_choice(option, value, graph_names, error);

	if (kind < 0)
		return false;
	OPTIONS->report.graph.kind = (GraphKind)kind;
	OPTIONS->graph_given = true;
	return true;
}

HANDLER(take_max_overhead)
{
	char *end;
	double percent = g_ascii_strtod(value, &end);

	if (end == value || (*end && strcmp(end, "%") != 0) || !(percent >= 0 && percent <= HIGHEST_PERCENT))
		return refuse(error, ERROR_USAGE, "%s takes a percentage of one CPU, or 0 for no limit, not '%s'.",
		              option, value);
	OPTIONS->settings.max_overhead = percent / 100;
	OPTIONS->max_overhead_given = true;
	return true;
}

HANDLER(take_over_budget)
{
	int choice = read_choice(option, value, (const char *const[]){"slice", "pause", NULL}, error);

	OPTIONS->settings.pauses = choice == 1;
	OPTIONS->over_budget_given = true;
	return choice >= 0;
}

HANDLER(take_save)
{
	return read_once(option, value, &OPTIONS->save_path, error);
}

HANDLER(take_load)
{
	return read_once(option, value, &OPTIONS->load_path, error);
}

HANDLER(take_view)
{
	g_ptr_array_add(OPTIONS->view_paths, g_strdup(value));
	return true;
}

HANDLER(take_from)
{
	OPTIONS->range_given = true;
	return read_seconds(option, value, 0, &OPTIONS->range.from_ns, error);
}

HANDLER(take_to)
{
	OPTIONS->range_given = true;
	return read_seconds(option, value, 0, &OPTIONS->range.to_ns, error);
}

HANDLER(take_by_host)
{
	OPTIONS->by_host = true;
	return true;
}

HANDLER(take_history_memory)
{
	guint64 mib;

	if (!g_ascii_string_to_unsigned(value, 10, 1, HISTORY_MIB_MOST, &mib, NULL))
		return refuse(error, ERROR_USAGE, "%s takes a number of MiB from 1 to %d, not '%s'.", option,
		              HISTORY_MIB_MOST, value);
	OPTIONS->settings.history_bytes = mib << 20;
	OPTIONS->history_memory_given = true;
	return true;
}

HANDLER(take_baseline)
{
	return read_once(option, value, &OPTIONS->baseline_path, error);
}

HANDLER(take_help)
{
	OPTIONS->help = true;
	return true;
}

HANDLER(take_doctor)
{
	OPTIONS->doctor = true;
	return true;
}

HANDLER(take_version)
{
	OPTIONS->version = true;
	return true;
}

/* As file names, arguments arrive as the bytes that were typed, whatever the locale. */
#define VALUED(name, letter, argument, handler, help)                                                        \
	{                                                                                                        \
		name, letter, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, handler, help, argument                 \
	}
#define SWITCH(name, letter, handler, help)                                                                  \
	{                                                                                                        \
		name, letter, G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK, handler, help, NULL                       \
	}

const GOptionEntry option_table[] = {
	VALUED("pid", 'p', "PID|NAME", take_pid, "trace a running process: all threads, and children"),
	VALUED("cgroup", 0, "CGROUP", take_cgroup, "trace a systemd unit, a container or a cgroup's path"),
	SWITCH("no-follow", 0, take_no_follow, "leave the target's children alone"),
	VALUED("links", 0, "auto|file|process", take_links,
           "file misses no child's first call, but slows others"),
	VALUED("debug-dir", 0, "DIR", take_debug_directory, "look for debug files here too; repeatable"),
	VALUED("job", 0, "JOB", take_job, "run a ready-made job; repeatable"),
	SWITCH("jobs", 0, take_jobs, "list the jobs, or print those of --job, and exit"),
	VALUED("count", 0, "SPEC", take_count, "count hits; repeatable, like every measure"),
	VALUED("stacks", 0, "SPEC", take_stacks, "count hits by call path"),
	VALUED("latency", 0, "SPEC", take_latency, "time each call"),
	VALUED("events", 0, "SPEC", take_events, "record each hit with its values"),
	VALUED("hist", 0, "SPEC", take_hist, "sum a value, with its percentiles and histogram"),
	VALUED("inside", 0, "SPEC", take_inside, "time each call that a function makes"),
	VALUED("explain", 0, "SPEC", take_explain,
           "keep a full record of the slowest calls, or of those that pass"),
	VALUED("calls", 0, "POINT", take_calls, "record these functions as a tree beneath explained calls"),
	VALUED("profile", 0, "[=HZ]", take_profile, "sample the stacks on a CPU (99 Hz)"),
	SWITCH("offcpu", 0, take_offcpu, "add up blocked time by stack"),
	SWITCH("wakers", 0, take_wakers, "the same, with who ended each wait and on which lock"),
	SWITCH("threads", 0, take_threads, "split each thread's time, and sample where it blocks"),
	SWITCH("leaks", 0, take_leaks, "track allocations that are not freed"),
	SWITCH("by-process", 0, take_by_process, "group hits and stacks by process"),
	SWITCH("native", 0, take_native, "keep the C frames of Python itself in stacks"),
	SWITCH("yes", 'y', take_yes, "let a glob attach over 1,000 kernel points"),
	VALUED("sites", 0, "auto|entry", take_sites, "where in a function its probe sits"),
	VALUED("max-overhead", 0, "PERCENT", take_max_overhead, "a probe's budget, as a share of one CPU"),
	VALUED("over-budget", 0, "slice|pause", take_over_budget, "what becomes of a probe that costs more"),
	VALUED("list", 'l', "SPEC", take_list, "print the probe points that match, and exit"),
	SWITCH("batch", 'b', take_batch, "no screen: write a report"),
	VALUED("duration", 'd', "SECONDS", take_duration, "stop tracing after this long"),
	VALUED("max-hits", 0, "N", take_max_hits, "stop tracing after N hits"),
	VALUED("interval", 'i', "SECONDS", take_interval, "refresh period (2)"),
	VALUED("history-memory", 0, "MIB", take_history_memory, "the memory that results may take (256)"),
	VALUED("format", 'f', "FORMAT", take_format, "text, json, folded, svg, pprof or perfetto"),
	VALUED("output", 'o', "FILE", take_output, "write the report to a file; implies -b"),
	VALUED("graph", 0, "KIND", take_graph, "stacks, hist, profile, offcpu, wakers, threads or leaks"),
	VALUED("listen", 0, "[ADDRESS:]PORT", take_listen, "serve /metrics and /debug/pprof/; implies -b"),
	VALUED("save", 0, "FILE", take_save, "write a session at exit"),
	VALUED("load", 0, "FILE", take_load, "attach a session's probes again; or `last`"),
	VALUED("view", 0, "FILE", take_view, "look at a session's results; repeat to merge"),
	VALUED("from", 0, "SECONDS", take_from, "with --view: leave out the history before this"),
	VALUED("to", 0, "SECONDS", take_to, "with --view: leave out the history after this"),
	SWITCH("by-host", 0, take_by_host, "with --view: group hits and stacks by host"),
	VALUED("baseline", 0, "FILE", take_baseline, "compare the results with a session's"),
	SWITCH("doctor", 0, take_doctor, "show what this kernel lets you trace, and how to get the rest"),
	SWITCH("help", 'h', take_help, "show this help"),
	SWITCH("version", 'V', take_version, "show the version"),
	{0},
};
