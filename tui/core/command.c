#include "tui/core/command.h"

#include "engine/system/arrays.h"
#include "engine/system/user.h"
#include "symbols/error.h"
#include "symbols/spelling.h"

#define BLANKS " \t"

char *take_word(const char **text)
{
	const char *start = *text + strspn(*text, BLANKS);
	const char *end = start + strcspn(start, BLANKS);
	*text = end + strspn(end, BLANKS);
	return g_strndup(start, end - start);
}

static bool refuse_name(const Console *console, const char *name, GError **error)
{
	g_autoptr(GString) near = g_string_new(NULL);
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	ARRAY_FOREACH (const CommandGroup, group, console->command_groups) {
		for (const Command *command = group->commands; command->name; command++) {
			g_ptr_array_add(names, (void *)command->name);
			if (g_ascii_strncasecmp(command->name, name, CLAMP(strlen(name), 1, 3)) == 0)
				g_string_append_printf(near, "%s%s", near->len ? " or " : "", command->name);
		}
	}
	if (!near->len)
		g_string_assign(near, spelling_nearest(name, names) ?: "");
	if (near->len)
		return refuse(error, ERROR_USAGE, "No command is called \"%s\"; did you mean %s?", name, near->str);
	return refuse(error, ERROR_USAGE, "No command is called \"%s\"; :help lists them.", name);
}

const Command *command_find(const Console *console, const char *line, const char **argument, GError **error)
{
	static const char *const other_spellings[][2] = {{"q", "quit"}, {"color", "colour"}};
	*argument = line;
	g_autofree char *word = take_word(argument);
	const char *name = word[0] == ':' ? word + 1 : word;
	for (size_t i = 0; i < G_N_ELEMENTS(other_spellings); i++)
		if (g_str_equal(name, other_spellings[i][0]))
			name = other_spellings[i][1];
	ARRAY_FOREACH (const CommandGroup, group, console->command_groups)
		for (const Command *command = group->commands; command->name; command++)
			if (g_ascii_strcasecmp(command->name, name) == 0)
				return command;
	refuse_name(console, name, error);
	return NULL;
}

bool command_needs_argument(const Command *command)
{
	return command->arguments && !(command->arguments[0] == '[' && g_str_has_suffix(command->arguments, "]"));
}

bool command_run(Console *console, const char *line, GError **error)
{
	g_autofree char *trimmed = g_strstrip(g_strdup(line));
	if (!*trimmed)
		return true;
	const char *argument;
	const Command *command = command_find(console, trimmed, &argument, error);
	if (!command)
		return false;
	if (*argument && !command->arguments)
		return refuse(error, ERROR_USAGE, "%s takes no argument.", command->name);
	if (!*argument && command_needs_argument(command))
		return refuse(error, ERROR_USAGE, "%s needs more: %s %s.", command->name, command->name,
		              command->arguments);
	if ((command->flags & COMMAND_TRACES) && !console->engine)
		return refuse(error, ERROR_FAILED,
		              "These are saved results, so nothing can be traced; use --load for that.");
	return command->run(console, argument, error);
}

void command_obey(Console *console, const char *line)
{
	g_autoptr(GError) error = NULL;
	if (!command_run(console, line, &error))
		console_say(console, NOTICE_ERROR, "%s", error->message);
}

void command_complete(Console *console, Completion *completion)
{
	if (!strchr(completion->word + strspn(completion->word, BLANKS), ' ')) {
		completion->word += strspn(completion->word, BLANKS);
		ARRAY_FOREACH (const CommandGroup, group, console->command_groups)
			for (const Command *command = group->commands; command->name; command++)
				completion_offer(completion, command->name, command->arguments ? " " : "");
		return;
	}
	const Command *command = command_find(console, completion->word, &completion->word, NULL);
	if (command && command->complete)
		command->complete(console, completion);
	else if (command && command->arguments)
		completion_offer_choices(completion, command->arguments);
}

int choose(const char *choices, const char *word, GError **error)
{
	g_auto(GStrv) words = g_strsplit(choices, "|", -1);
	for (int i = 0; words[i]; i++)
		if (g_ascii_strcasecmp(words[i], word) == 0)
			return i;
	g_autofree char *list = g_strjoinv(", ", words);
	g_set_error(error, PROBETOP_ERROR, ERROR_USAGE, "\"%s\" is none of %s.", word, list);
	return -1;
}

bool switch_flag(bool *flag, const char *argument, GError **error)
{
	int choice = *argument ? choose("on|off", argument, error) : *flag;
	if (choice >= 0)
		*flag = choice == 0;
	return choice >= 0;
}

char *unquote(const char *text)
{
	return (*text == '"' || *text == '\'' ? g_shell_unquote(text, NULL) : NULL) ?: g_strdup(text);
}

char *path_from_argument(const char *argument)
{
	g_autofree char *path = unquote(argument);
	if (g_str_has_prefix(path, "~/") && user_invoking()->home)
		return g_strconcat(user_invoking()->home, path + 1, NULL);
	return g_steal_pointer(&path);
}
