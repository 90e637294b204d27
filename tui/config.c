#include "tui/config.h"

#include "engine/system/text_file.h"
#include "engine/system/user.h"
#include "symbols/error.h"
#include "tui/core/command.h"

#define MISTAKES_SHOWN 50

static bool is_hex_colour(const char *text)
{
	return strspn(text + 1, "0123456789abcdefABCDEF") == 6 && (!text[7] || text[7] == ' ');
}

/* A # starts a comment, except as the key of a binding or in a colour such as #87afd7. */
static void cut_comment(char *line)
{
	const char *key = line;
	g_autofree char *command = take_word(&key);
	for (char *at = line; (at = strchr(at, '#')); at++) {
		bool is_key = at == key && g_str_has_suffix(command, "bind");
		if (at == line || (at[-1] == ' ' && !is_key && !is_hex_colour(at))) {
			*at = '\0';
			return;
		}
	}
}

static bool apply_line(Console *console, char *line, GError **error)
{
	if (!line)
		return refuse(error, ERROR_USAGE, TEXT_FILE_HAS_NUL);
	cut_comment(line);
	if (!*g_strchomp(line))
		return true;
	const char *argument;
	const Command *command = command_find(console, line, &argument, error);
	if (command && !(command->flags & COMMAND_CONFIGURES))
		return refuse(error, ERROR_USAGE,
		              "%s cannot be run from this file, which is for set, bind, unbind and colour.",
		              command->name);
	return command && command_run(console, line, error);
}

void config_apply(Console *console, const char *text, size_t length, const char *name)
{
	g_autoptr(GError) refusal = NULL;
	g_autoptr(GPtrArray) lines = text_file_lines(text, length, name, &refusal);
	unsigned mistakes = 0;
	if (!lines)
		console_say(console, NOTICE_ERROR, "%s", refusal->message);
	for (guint i = 0; lines && i < lines->len; i++) {
		g_autoptr(GError) error = NULL;
		if (!apply_line(console, lines->pdata[i], &error) && ++mistakes <= MISTAKES_SHOWN)
			console_say(console, NOTICE_ERROR, "Line %u of %s: %s", i + 1, name, error->message);
	}
	if (mistakes > MISTAKES_SHOWN)
		console_say(console, NOTICE_ERROR, "%s has %u more mistakes.", name, mistakes - MISTAKES_SHOWN);
}

void config_load(Console *console)
{
	g_autofree char *path = g_build_filename(user_invoking()->config_directory, "config", NULL);
	g_autofree char *text = NULL;
	size_t length = 0;
	g_autoptr(GError) error = NULL;
	if (!text_file_read(path, &text, &length, &error))
		console_say(console, NOTICE_ERROR, "%s", error->message);
	else if (text)
		config_apply(console, text, length, path);
}
