/* Commands that change how the console behaves. */
#include "engine/system/arrays.h"
#include "engine/system/clock.h"
#include "symbols/error.h"
#include "tui/commands/commands.h"
#include "tui/core/keymap.h"
#include "tui/views/views.h"

#define LONGEST_INTERVAL 3600
#define MIB (1 << 20)

static bool reconfigure(Console *console)
{
	if (console->engine)
		engine_configure(console->engine, &console->settings);
	return true;
}

/* The unit may be left out. */
static bool parse_number(const char *text, const char *unit, double lowest, double highest, double *number)
{
	char *end;
	*number = g_ascii_strtod(text, &end);
	return end != text && (!*end || g_str_equal(end + (*end == ' '), unit)) && *number >= lowest &&
	       *number <= highest;
}

static char *format_number(double number)
{
	char text[G_ASCII_DTOSTR_BUF_SIZE];
	return g_strdup(g_ascii_formatd(text, sizeof text, "%g", number));
}

static bool set_interval(Console *console, const char *value, GError **error)
{
	double seconds;
	if (!parse_number(value, "s", SHORTEST_INTERVAL_SECONDS, LONGEST_INTERVAL, &seconds))
		return refuse(error, ERROR_USAGE,
		              "The interval is a number of seconds from 0.05 to 3600, not \"%s\".", value);
	console->settings.interval_ns = (uint64_t)(seconds * NS_PER_SECOND);
	return reconfigure(console);
}

static char *get_interval(Console *console)
{
	return format_number((double)console->settings.interval_ns / NS_PER_SECOND);
}

static bool set_max_overhead(Console *console, const char *value, GError **error)
{
	double percent;
	if (!parse_number(value, "%", 0, 100, &percent))
		return refuse(error, ERROR_USAGE,
		              "max-overhead is a percentage from 0 (no limit) to 100, not \"%s\".", value);
	console->settings.max_overhead = percent / 100;
	return reconfigure(console);
}

static char *get_max_overhead(Console *console)
{
	return format_number(console->settings.max_overhead * 100);
}

static bool set_over_budget(Console *console, const char *value, G_GNUC_UNUSED GError **error)
{
	console->settings.pauses = g_str_equal(value, "pause");
	return reconfigure(console);
}

static char *get_over_budget(Console *console)
{
	return g_strdup(console->settings.pauses ? "pause" : "slice");
}

static bool set_history_memory(Console *console, const char *value, GError **error)
{
	double mib;
	if (!parse_number(value, "MiB", 1, HISTORY_MIB_MOST, &mib))
		return refuse(error, ERROR_USAGE, "history-memory is a number of MiB from 1 to %d, not \"%s\".",
		              HISTORY_MIB_MOST, value);
	console->settings.history_bytes = (uint64_t)(mib * MIB);
	return reconfigure(console);
}

static char *get_history_memory(Console *console)
{
	return format_number((double)console->settings.history_bytes / MIB);
}

static bool set_sites(Console *console, const char *value, G_GNUC_UNUSED GError **error)
{
	console->settings.sites_at_entry = g_str_equal(value, "entry");
	return reconfigure(console);
}

static char *get_sites(Console *console)
{
	return g_strdup(console->settings.sites_at_entry ? "entry" : "auto");
}

static bool set_sampling(Console *console, const char *value, GError **error)
{
	return switch_flag(&console->settings.sampling, value, error) && reconfigure(console);
}

static char *get_sampling(Console *console)
{
	return g_strdup(console->settings.sampling ? "on" : "off");
}

static bool set_mouse(Console *console, const char *value, GError **error)
{
	return switch_flag(&console->mouse, value, error);
}

static char *get_mouse(Console *console)
{
	return g_strdup(console->mouse ? "on" : "off");
}

static bool set_background(G_GNUC_UNUSED Console *console, const char *value, G_GNUC_UNUSED GError **error)
{
	theme_set_background(g_str_equal(value, "light") ? BACKGROUND_LIGHT : BACKGROUND_DARK);
	return true;
}

static char *get_background(G_GNUC_UNUSED Console *console)
{
	return g_strdup(theme_background() == BACKGROUND_LIGHT ? "light" : "dark");
}

const Setting common_settings[] = {
	{"interval", "SECONDS", "how often the figures are refreshed", set_interval, get_interval},
	{"max-overhead", "PERCENT", "a probe's budget, as a share of one CPU; 0 for no limit", set_max_overhead,
     get_max_overhead},
	{"over-budget", "slice|pause", "keep a dearer probe on in slices of time, or pause it", set_over_budget,
     get_over_budget},
	{"history-memory", "MIB", "the memory that results may take", set_history_memory, get_history_memory},
	{"sampling", "on|off", "sample a process, a command or the machine from the start", set_sampling,
     get_sampling},
	{"sites", "auto|entry", "entry keeps probes off cheaper instructions further in", set_sites, get_sites},
	{"background", "dark|light", "which colours suit the terminal", set_background, get_background},
	{"mouse", "on|off", "off leaves clicks to the terminal, for copying text", set_mouse, get_mouse},
	{0},
};

/* Takes the name, and the = that may follow it, off the text. */
static const Setting *take_setting(const Console *console, const char **text, GError **error)
{
	g_autofree char *name = g_strndup(*text, strcspn(*text, " \t="));
	*text += strlen(name);
	*text += strspn(*text, " \t=");
	g_autoptr(GString) names = g_string_new(NULL);
	ARRAY_FOREACH (const Setting, setting, console->setting_table) {
		if (g_ascii_strcasecmp(setting->name, name) == 0)
			return setting;
		g_string_append_printf(names, "%s%s", names->len ? ", " : "", setting->name);
	}
	g_set_error(error, PROBETOP_ERROR, ERROR_USAGE, "No setting is called \"%s\"; there are %s.", name,
	            names->str);
	return NULL;
}

COMMAND(run_set)
{
	const Setting *setting = take_setting(console, &argument, error);
	if (!setting)
		return false;
	if (!*argument) {
		g_autofree char *value = setting->get(console);
		console_say(console, NOTICE_INFO, "%s is %s (%s).", setting->name, value, setting->values);
		return true;
	}
	bool listed = strchr(setting->values, '|');
	g_autofree char *plain = unquote(argument);
	g_autofree char *value = listed ? g_ascii_strdown(plain, -1) : g_strdup(plain);
	if (listed && choose(setting->values, value, error) < 0)
		return false;
	console_changed(console);
	return setting->set(console, value, error);
}

static void complete_setting(Console *console, Completion *completion)
{
	if (completion_has_more_words(completion)) {
		const Setting *setting = take_setting(console, &completion->word, NULL);
		completion_offer_choices(completion, setting ? setting->values : "");
		return;
	}
	ARRAY_FOREACH (const Setting, setting, console->setting_table)
		completion_offer(completion, setting->name, " ");
}

/* Takes [VIEW] KEY off the text. */
static bool take_key(const char **text, const View **view, Key *key, GError **error)
{
	g_autofree char *first = take_word(text);
	*view = view_named(first);
	g_autofree char *name = *view ? take_word(text) : g_strdup(first);
	g_autofree char *unquoted = unquote(name);
	return key_parse(unquoted, key, error);
}

COMMAND(run_bind)
{
	const View *view;
	Key key;
	if (!take_key(&argument, &view, &key, error))
		return false;
	if (!*argument)
		return refuse(error, ERROR_USAGE, "bind needs a command after the key, as in \"bind x detach-all\".");
	g_autofree char *line = unquote(argument);
	const char *rest;
	const Command *command = command_find(console, line, &rest, error);
	if (!command)
		return false;
	if (*rest && !command->arguments)
		return refuse(error, ERROR_USAGE, "%s takes no argument.", command->name);
	/* In one spelling, so that the help and the hints know it. */
	g_autofree char *spelt = g_strconcat(command->name, *rest ? " " : "", rest, NULL);
	keymap_bind(console->keymap, view, key, spelt);
	console_changed(console);
	return true;
}

COMMAND(run_unbind)
{
	const View *view;
	Key key;
	if (!take_key(&argument, &view, &key, error))
		return false;
	if (*argument)
		return refuse(error, ERROR_USAGE, "unbind takes one key, but \"%s\" follows it.", argument);
	keymap_bind(console->keymap, view, key, NULL);
	console_changed(console);
	return true;
}

static void complete_binding(Console *console, Completion *completion)
{
	const View *view;
	Key key;
	if (completion_has_more_words(completion) && take_key(&completion->word, &view, &key, NULL))
		command_complete(console, completion);
}

COMMAND(run_colour)
{
	return theme_define(argument, error);
}

static void complete_style(G_GNUC_UNUSED Console *console, Completion *completion)
{
	if (g_str_has_prefix(completion->word, "dark ") || g_str_has_prefix(completion->word, "light "))
		g_free(take_word(&completion->word));
	for (Style style = 0; style < STYLE_COUNT; style++)
		completion_offer(completion, style_name(style), " ");
}

const Command setting_commands[] = {
	{"set", "NAME [VALUE]", "change a setting, or show it", run_set, complete_setting, COMMAND_CONFIGURES},
	{"bind", "[VIEW] KEY COMMAND", "have a key run a command, everywhere or in one view", run_bind,
     complete_binding, COMMAND_CONFIGURES},
	{"unbind", "[VIEW] KEY", "take a key's command away", run_unbind, NULL, COMMAND_CONFIGURES},
	{"colour", "[dark|light] STYLE LOOK", "change a colour, as in \"colour bar blue on 236 bold\"",
     run_colour, complete_style, COMMAND_CONFIGURES},
	{0},
};
