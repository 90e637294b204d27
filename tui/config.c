#include "tui/config.h"

#include "engine/system/user.h"
#include "symbols/error.h"
#include "tui/core/command.h"

#include <errno.h>
#include <sys/stat.h>

#define CONFIG_BYTES_MAX (1 << 20)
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

/* Drops byte-order marks and their invisible kin, and makes every kind of space a plain one. */
static char *tidy_line(const char *start, size_t length)
{
	GString *line = g_string_sized_new(length);
	for (const char *at = start; at < start + length; at = g_utf8_next_char(at)) {
		gunichar character = g_utf8_get_char(at);
		if (g_unichar_type(character) != G_UNICODE_FORMAT)
			g_string_append_unichar(line, g_unichar_isspace(character) ? ' ' : character);
	}
	char *text = g_strchug(g_string_free(line, false));
	cut_comment(text);
	return g_strchomp(text);
}

static bool apply_line(Console *console, const char *start, size_t length, GError **error)
{
	if (memchr(start, '\0', length))
		return refuse(error, ERROR_USAGE, "It has a NUL byte; save the file as UTF-8.");
	g_autofree char *valid = g_utf8_make_valid(start, (gssize)length);
	g_autofree char *line = tidy_line(valid, strlen(valid));
	if (!*line)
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
	if (length >= 2 && (memcmp(text, "\xff\xfe", 2) == 0 || memcmp(text, "\xfe\xff", 2) == 0)) {
		console_say(console, NOTICE_ERROR, "%s is in UTF-16; save it as UTF-8.", name);
		return;
	}
	const char *end = text + length;
	unsigned mistakes = 0;
	for (unsigned number = 1; text < end; number++) {
		const char *stop = text;
		while (stop < end && *stop != '\n' && *stop != '\r')
			stop++;
		g_autoptr(GError) error = NULL;
		if (!apply_line(console, text, stop - text, &error) && ++mistakes <= MISTAKES_SHOWN)
			console_say(console, NOTICE_ERROR, "Line %u of %s: %s", number, name, error->message);
		text = stop + (stop + 1 < end && stop[0] == '\r' && stop[1] == '\n' ? 2 : stop < end);
	}
	if (mistakes > MISTAKES_SHOWN)
		console_say(console, NOTICE_ERROR, "%s has %u more mistakes.", name, mistakes - MISTAKES_SHOWN);
}

/* A file that is not there is an empty one. */
static bool read_config(const char *path, char **text, size_t *length, GError **error)
{
	struct stat facts;
	if (stat(path, &facts) != 0)
		return errno == ENOENT || errno == ENOTDIR || errno == EACCES ||
		       refuse(error, ERROR_FAILED, "Cannot read %s: %s.", path, g_strerror(errno));
	if (S_ISCHR(facts.st_mode))
		return true;
	if (!S_ISREG(facts.st_mode) || facts.st_size > CONFIG_BYTES_MAX)
		return refuse(error, ERROR_FAILED, "%s was not read: it must be a text file of at most 1 MiB.", path);
	return g_file_get_contents(path, text, length, error);
}

void config_load(Console *console)
{
	g_autofree char *path = g_build_filename(user_invoking()->config_directory, "config", NULL);
	g_autofree char *text = NULL;
	size_t length = 0;
	g_autoptr(GError) error = NULL;
	user_files_begin();
	read_config(path, &text, &length, &error);
	user_files_end();
	if (error)
		console_say(console, NOTICE_ERROR, "%s", error->message);
	else if (text)
		config_apply(console, text, length, path);
}
