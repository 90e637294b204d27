#include "engine/system/text_file.h"

#include "engine/system/user.h"
#include "symbols/error.h"

#include <errno.h>
#include <sys/stat.h>

#define BYTES_MAX (1 << 20)

static bool read_whole(const char *path, char **text, size_t *length, GError **error)
{
	struct stat facts;

	if (stat(path, &facts) != 0)
		return errno == ENOENT || errno == ENOTDIR || errno == EACCES ||
		       refuse(error, ERROR_FAILED, "Cannot read %s: %s.", path, g_strerror(errno));
	if (S_ISCHR(facts.st_mode))
		return true;
	if (!S_ISREG(facts.st_mode) || facts.st_size > BYTES_MAX)
		return refuse(error, ERROR_FAILED, "%s was not read: it must be a text file of at most 1 MiB.", path);
	return g_file_get_contents(path, text, length, error);
}

bool text_file_read(const char *path, char **text, size_t *length, GError **error)
{
	user_files_begin();

	bool is_read = read_whole(path, text, length, error);

	user_files_end();
	return is_read;
}

/* Drops byte-order marks and their invisible kin, and makes every kind of space a plain one. */
static char *tidy_line(const char *start, size_t length)
{
	g_autofree char *valid = g_utf8_make_valid(start, (gssize)length);
	GString *line = g_string_sized_new(length);

	for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
		gunichar character = g_utf8_get_char(at);

		if (g_unichar_type(character) != G_UNICODE_FORMAT)
			g_string_append_unichar(line, g_unichar_isspace(character) ? ' ' : character);
	}
	return g_strstrip(g_string_free(line, FALSE));
}

GPtrArray *text_file_lines(const char *text, size_t length, const char *name, GError **error)
{
	if (length >= 2 && (memcmp(text, "\xff\xfe", 2) == 0 || memcmp(text, "\xfe\xff", 2) == 0)) {
		g_set_error(error, PROBETOP_ERROR, ERROR_USAGE, "%s is in UTF-16; save it as UTF-8.", name);
		return NULL;
	}

	GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);

	for (const char *end = text + length; text < end;) {
		const char *stop = text;

		while (stop < end && *stop != '\n' && *stop != '\r')
			stop++;
		g_ptr_array_add(lines, memchr(text, '\0', stop - text) ? NULL : tidy_line(text, stop - text));
		text = stop + (stop + 1 < end && stop[0] == '\r' && stop[1] == '\n' ? 2 : stop < end);
	}
	return lines;
}
