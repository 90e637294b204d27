#include "tui/shell_completion.h"

#include "engine/jobs/library.h"
#include "engine/listing.h"
#include "engine/system/arrays.h"
#include "engine/system/procfs.h"
#include "symbols/cgroups/hierarchy.h"
#include "tui/options.h"

typedef struct {
	GStrv words;   /* up to the cursor; the last is being completed */
	GStrv later;   /* after it */
	guint settled; /* how many of the words come before that one and its option */
	const char *word;
	const char *value; /* its part after `--option=` */
	GHashTable *offered;
	FILE *out;
} Line;

/* A mark at the cursor makes a word of nothing, and a quote that is still open is closed after it. */
static GStrv split_up_to_cursor(const char *before)
{
	static const char *const endings[] = {"x", "x'", "x\""};
	GStrv words = NULL;
	int count;

	for (size_t i = 0; i < G_N_ELEMENTS(endings) && !words; i++) {
		g_autofree char *closed = g_strconcat(before, endings[i], NULL);

		if (g_shell_parse_argv(closed, &count, &words, NULL) && *words[count - 1])
			words[count - 1][strlen(words[count - 1]) - 1] = '\0';
	}
	return words;
}

static void begin(const Line *line, const char *kind)
{
	fprintf(line->out, "%s\n%s\n", kind, line->word);
}

static void offer(const Line *line, const char *prefix, const char *rest)
{
	char *candidate = g_strconcat(prefix, rest, NULL);

	if (g_hash_table_add(line->offered, candidate) && g_str_has_prefix(candidate, line->value))
		fprintf(line->out, "%.*s%s\n", (int)(line->value - line->word), line->word, candidate);
}

static void offer_all(const Line *line, const char *const *words)
{
	for (; words && *words; words++)
		offer(line, "", *words);
}

static void offer_processes(const Line *line)
{
	g_autoptr(GArray) processes = procfs_list_processes();

	ARRAY_FOREACH (const ProcessFacts, process, processes) {
		g_autofree char *pid = g_strdup_printf("%u", process->pid);

		if (!process->kernel_thread)
			offer(line, "", g_ascii_isdigit(*line->value) ? pid : process->comm);
	}
}

static void offer_jobs(const Line *line)
{
	g_autoptr(GPtrArray) jobs = jobs_list();

	for (guint i = 0; i < jobs->len; i++)
		offer(line, "", ((const Job *)jobs->pdata[i])->name);
}

static void offer_cgroups(const Line *line)
{
	g_autoptr(GPtrArray) names = cgroup_list_names();

	for (guint i = 0; i < names->len; i++)
		offer(line, "", names->pdata[i]);
}

static char *with_home(const char *word)
{
	return g_str_has_prefix(word, "~/") ? g_strconcat(g_get_home_dir(), word + 1, NULL) : g_strdup(word);
}

/* Whatever else is on the line says where to look, as far as it can be understood. */
static GPtrArray *find_points(const Line *line)
{
	g_autoptr(GPtrArray) argv = g_ptr_array_new_null_terminated(0, g_free, TRUE);
	g_autofree char *typed = with_home(line->value);
	g_autofree char *glob = g_strconcat(typed, "*", NULL);
	g_auto(Options) options = {0};

	for (guint i = 0; i < line->settled; i++)
		g_ptr_array_add(argv, with_home(line->words[i]));
	for (char **word = line->later; word && *word; word++)
		g_ptr_array_add(argv, with_home(*word));
	options_parse(&options, (char *const *)argv->pdata, NULL);

	TargetRequest target = options_target(&options);

	return listing_find(&target, glob, options_debug_directories(&options), NULL);
}

/* After the shortest part of the word, up to a colon, that leaves the start of the name: its module or kind.
 */
static void offer_name(const Line *line, const char *name)
{
	const char *rest = line->value;

	while (!g_str_has_prefix(name, rest)) {
		rest = strchr(rest, ':');
		if (!rest)
			return;
		rest++;
	}

	g_autofree char *prefix = g_strndup(line->value, (gsize)(rest - line->value));

	offer(line, prefix, name);
}

static void offer_points(const Line *line)
{
	g_autoptr(GPtrArray) lists = find_points(line);

	for (guint i = 0; lists && i < lists->len; i++) {
		const PointList *list = lists->pdata[i];

		for (size_t j = 0; j < list->count; j++) {
			offer_name(line, list->points[j].name);
			for (const char *const *alias = list->points[j].aliases; alias && *alias; alias++)
				offer_name(line, *alias);
		}
	}
}

static void complete_argument(const Line *line, const char *argument)
{
	g_auto(GStrv) choices = g_strsplit(argument, "|", -1);

	begin(line, g_str_equal(argument, "FILE")  ? "files"
	            : g_str_equal(argument, "DIR") ? "directories"
	                                           : "words");
	if (g_str_equal(argument, "SPEC"))
		offer_points(line);
	else if (g_str_equal(argument, "PID|NAME"))
		offer_processes(line);
	else if (g_str_equal(argument, "JOB"))
		offer_jobs(line);
	else if (g_str_equal(argument, "CGROUP"))
		offer_cgroups(line);
	else if (g_str_equal(argument, "FORMAT"))
		offer_all(line, export_format_names);
	else if (g_str_equal(argument, "KIND"))
		offer_all(line, graph_names);
	else if (g_ascii_islower(*argument))
		offer_all(line, (const char *const *)choices);
}

/* What the option that is spelt by these bytes must be followed by; NULL if nothing. */
static const char *argument_of(const char *spelling, size_t length)
{
	for (const GOptionEntry *option = option_table; option->long_name; option++) {
		bool is_long = length == strlen(option->long_name) + 2 && g_str_has_prefix(spelling, "--") &&
		               g_str_has_prefix(spelling + 2, option->long_name);
		bool is_short = length == 2 && spelling[0] == '-' && spelling[1] == option->short_name;

		if (is_long || is_short)
			return option->arg_description && !g_str_has_prefix(option->arg_description, "[=")
			           ? option->arg_description
			           : NULL;
	}
	return NULL;
}

static void complete(Line *line)
{
	const char *previous = line->words[line->settled - 1];
	const char *equals = strchr(line->word, '=');
	const char *argument = argument_of(previous, strlen(previous));
	bool in_command = false;

	for (guint i = 0; i < line->settled; i++)
		in_command |= g_str_equal(line->words[i], "--");
	if (in_command) {
		begin(line, g_str_equal(previous, "--") ? "commands" : "files");
	} else if (argument) {
		line->settled--;
		complete_argument(line, argument);
	} else if (equals && (argument = argument_of(line->word, (size_t)(equals - line->word)))) {
		line->value = equals + 1;
		complete_argument(line, argument);
	} else if (*line->word == '-') {
		begin(line, "words");
		for (const GOptionEntry *option = option_table; option->long_name; option++)
			offer(line, "--", option->long_name);
	} else {
		begin(line, "commands");
	}
}

void shell_completion_write(const char *before, const char *after, FILE *out)
{
	g_auto(GStrv) words = split_up_to_cursor(before);
	g_auto(GStrv) later = NULL;
	g_autoptr(GHashTable) offered = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	guint count = words ? g_strv_length(words) : 0;

	/* A key press must not wait for a download. */
	g_unsetenv("DEBUGINFOD_URLS");
	g_shell_parse_argv(after + strcspn(after, " \t"), NULL, &later, NULL);
	if (count > 1)
		complete(&(Line){words, later, count - 1, words[count - 1], words[count - 1], offered, out});
}
