#include "engine/jobs/job.h"

#include "engine/system/arrays.h"
#include "engine/system/text_file.h"
#include "symbols/error.h"
#include "symbols/spec/spec.h"
#include "symbols/text.h"

#define HZ_MAX 10000

static const struct {
	const char *command;
	Measures measures;
	unsigned profiles;
} MEASURING[] = {
	{"count", .measures = MEASURE_COUNT},
	{"stacks", .measures = MEASURE_STACKS},
	{"latency", .measures = MEASURE_LATENCY},
	{"events", .measures = MEASURE_EVENTS},
	{"hist", .measures = MEASURE_HIST},
	{"inside", .measures = MEASURE_INSIDE},
	{"explain", .measures = MEASURE_EXPLAIN | MEASURE_LATENCY},
	{"calls", .measures = MEASURE_CALLS},
	{"profile", .profiles = 1U << PROFILE_CPU},
	{"offcpu", .profiles = 1U << PROFILE_OFFCPU},
	{"wakers", .profiles = 1U << PROFILE_OFFCPU | 1U << PROFILE_WAKERS},
	{"threads", .profiles = 1U << PROFILE_THREADS},
	{"leaks", .profiles = 1U << PROFILE_LEAKS},
};

static const char *const DISPLAYING[] = {"view", "graph", "locks",      "weigh", "tree", "invert",
                                         "fold", "zoom",  "open-spans", "sort",  NULL};

/* The job, and whether its last line was a probe, which an `or` may follow. */
typedef struct {
	Job *job;
	bool follows_probe;
} Parser;

static void job_probe_clear(void *probe)
{
	g_ptr_array_unref(((JobProbe *)probe)->specs);
}

Job *job_new_broken(const char *name, const char *path, const char *mistake)
{
	Job *job = g_atomic_rc_box_new0(Job);

	job->name = text_escape(name);
	job->path = g_strdup(path);
	job->description = g_strdup("");
	job->mistake = mistake ? text_escape(mistake) : NULL;
	job->lines = g_ptr_array_new_with_free_func(g_free);
	job->display = g_ptr_array_new_with_free_func(g_free);
	job->probes = g_array_new(FALSE, FALSE, sizeof(JobProbe));
	g_array_set_clear_func(job->probes, job_probe_clear);
	return job;
}

static void job_clear(void *data)
{
	Job *job = data;

	g_free(job->name);
	g_free(job->description);
	g_free(job->path);
	g_free(job->mistake);
	g_ptr_array_unref(job->lines);
	g_ptr_array_unref(job->display);
	g_array_unref(job->probes);
}

Job *job_ref(Job *job)
{
	return g_atomic_rc_box_acquire(job);
}

void job_unref(Job *job)
{
	if (job)
		g_atomic_rc_box_release_full(job, job_clear);
}

Measures job_measures(const Job *job)
{
	Measures measures = 0;

	ARRAY_FOREACH (const JobProbe, probe, job->probes)
		measures |= probe->measures;
	return measures;
}

/* A comment begins at a # that starts a word outside quotes, so `helper#2` stays whole. */
static char *without_comment(const char *line)
{
	const char *at = line;

	for (char quote = 0; *at && (quote || *at != '#' || (at > line && at[-1] != ' ')); at++) {
		if (quote && *at == '\\' && at[1])
			at++;
		else if (*at == quote)
			quote = 0;
		else if (!quote && (*at == '"' || *at == '\''))
			quote = *at;
	}
	return g_strchomp(g_strndup(line, at - line));
}

static bool add_spec(JobProbe *probe, const char *text, GError **error)
{
	g_autoptr(Spec) spec = spec_parse(text, error);

	if (spec && probe->measures & MEASURE_HIST && spec->values->len == 0)
		return refuse(error, ERROR_USAGE, "hist needs a value after the point, as in hist malloc bytes.");
	if (spec)
		g_ptr_array_add(probe->specs, g_strdup(text));
	return spec;
}

static bool add_probe(Parser *parser, Measures measures, const char *spec, GError **error)
{
	JobProbe probe = {MEASURE_COUNT | measures, .specs = g_ptr_array_new_with_free_func(g_free)};

	parser->follows_probe = true;
	g_array_append_val(parser->job->probes, probe);
	return add_spec(&probe, spec, error);
}

static bool add_alternative(Parser *parser, const char *spec, GError **error)
{
	GArray *probes = parser->job->probes;

	if (!parser->follows_probe)
		return refuse(error, ERROR_USAGE, "`or` gives another spec for the line above, which has none.");

	JobProbe *probe = &g_array_index(probes, JobProbe, probes->len - 1);

	probe->is_optional = g_str_equal(spec, "nothing");
	parser->follows_probe = !probe->is_optional;
	return probe->is_optional || add_spec(probe, spec, error);
}

static bool add_profiles(Job *job, unsigned profiles, const char *argument, GError **error)
{
	guint64 hz;

	job->profiles |= profiles;
	if (!*argument || g_str_equal(argument, "on"))
		return true;
	if (profiles != 1U << PROFILE_CPU || !g_ascii_string_to_unsigned(argument, 10, 1, HZ_MAX, &hz, NULL))
		return refuse(error, ERROR_USAGE, "Only `on` may follow, or after `profile` a rate from 1 to %d.",
		              HZ_MAX);
	job->profile_hz = (uint32_t)hz;
	return true;
}

static bool add_command(Parser *parser, const char *line, GError **error)
{
	g_autofree char *word =
		g_ascii_strdown(line + (*line == ':'), (gssize)strcspn(line + (*line == ':'), " "));
	const char *argument = line + strcspn(line, " ");

	argument += strspn(argument, " ");
	if (g_str_equal(word, "or"))
		return add_alternative(parser, argument, error);
	parser->follows_probe = false;
	for (size_t i = 0; i < G_N_ELEMENTS(MEASURING); i++) {
		if (!g_str_equal(word, MEASURING[i].command))
			continue;
		return MEASURING[i].measures ? add_probe(parser, MEASURING[i].measures, argument, error)
		                             : add_profiles(parser->job, MEASURING[i].profiles, argument, error);
	}
	if (g_strv_contains(DISPLAYING, word))
		g_ptr_array_add(parser->job->display, g_strdup(line));
	else if (g_str_equal(word, "needs") && g_str_equal(argument, "kernel"))
		parser->job->needs_kernel = true;
	else
		return refuse(
			error, ERROR_USAGE,
			"A job cannot run \"%s\". It only sets up measures, with count, stacks, latency, events, "
			"hist and the like, and shows views.",
			word);
	return true;
}

static bool add_line(Parser *parser, const char *line, unsigned *steps, GError **error)
{
	Job *job = parser->job;

	if (!line)
		return refuse(error, ERROR_USAGE, TEXT_FILE_HAS_NUL);

	g_autofree char *command = without_comment(line);

	g_ptr_array_add(job->lines, text_escape(line));
	if (*line == '#' && !*job->description && *steps == 0) {
		g_free(job->description);
		job->description = text_escape(line + strspn(line, "# "));
	}
	if (*command && ++*steps > JOB_STEPS_MAX)
		return refuse(error, ERROR_USAGE, "A job has at most %d commands.", JOB_STEPS_MAX);
	return !*command || add_command(parser, command, error);
}

static bool have_same_specs(const JobProbe *a, const JobProbe *b)
{
	bool are_same = a->specs->len == b->specs->len && a->is_optional == b->is_optional;

	for (guint i = 0; are_same && i < a->specs->len; i++)
		are_same = g_str_equal(a->specs->pdata[i], b->specs->pdata[i]);
	return are_same;
}

/* Lines with the same specs are one probe with several measures. */
static void join_twins(GArray *probes)
{
	for (guint i = 0; i < probes->len; i++) {
		for (guint later = probes->len - 1; later > i; later--) {
			if (have_same_specs(&g_array_index(probes, JobProbe, i),
			                    &g_array_index(probes, JobProbe, later))) {
				g_array_index(probes, JobProbe, i).measures |=
					g_array_index(probes, JobProbe, later).measures;
				g_array_remove_index(probes, later);
			}
		}
	}
}

static bool add_lines(Job *job, const char *text, size_t length, GError **error)
{
	const char *name = job->path ?: job->name;
	g_autoptr(GPtrArray) lines = text_file_lines(text, length, name, error);
	Parser parser = {.job = job};
	unsigned steps = 0;

	for (guint i = 0; lines && i < lines->len; i++) {
		if (!add_line(&parser, lines->pdata[i], &steps, error)) {
			g_prefix_error(error, "Line %u of %s: ", i + 1, name);
			return false;
		}
	}
	return lines &&
	       (job->probes->len > 0 || job->profiles ||
	        refuse(error, ERROR_USAGE, "%s measures nothing: add a line such as `count SPEC`.", name));
}

Job *job_parse(const char *name, const char *path, const char *text, size_t length)
{
	Job *job = job_new_broken(name, path, NULL);
	g_autoptr(GError) error = NULL;

	if (!add_lines(job, text, length, &error))
		job->mistake = text_escape(error->message);
	join_twins(job->probes);
	return job;
}
