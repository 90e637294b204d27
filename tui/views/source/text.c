#include "tui/views/source/text.h"

#include "symbols/error.h"
#include "symbols/text.h"
#include "tui/core/command.h"

#include <errno.h>
#include <sys/stat.h>

#define FILE_MIB_MAX 64
#define TAB_COLUMNS 4
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

bool source_map_check(const char *map, GError **error)
{
	g_auto(GStrv) rules = g_strsplit(map, ",", -1);
	for (char **rule = rules; *rule; rule++) {
		const char *equals = strchr(g_strstrip(*rule), '=');
		if (!equals || equals == *rule || !equals[1])
			return refuse(error, ERROR_USAGE,
			              "source-map takes BUILD-PATH=LOCAL-PATH, with commas between several, not \"%s\".",
			              *rule);
	}
	return true;
}

/* What follows the folder in the path; NULL if it is not in that folder. "." holds every relative path. */
static const char *within(const char *path, const char *folder)
{
	if (g_str_has_prefix(folder, "./"))
		folder += 2;
	if (!*folder || g_str_equal(folder, "."))
		return g_path_is_absolute(path) ? NULL : path;
	size_t length = strlen(folder);
	length -= folder[length - 1] == '/';
	return strncmp(path, folder, length) == 0 && (path[length] == '/' || !path[length]) ? path + length
	                                                                                    : NULL;
}

/* Most wanted first. */
static GPtrArray *list_candidates(const char *path, const char *map, uint32_t pid)
{
	GPtrArray *candidates = g_ptr_array_new_with_free_func(g_free);
	g_auto(GStrv) rules = g_strsplit(map ?: "", ",", -1);
	for (char **rule = rules; *rule; rule++) {
		g_auto(GStrv) sides = g_strsplit(*rule, "=", 2);
		g_autofree char *from = path_from_argument(g_strstrip(sides[0]));
		g_autofree char *to = path_from_argument(g_strstrip(sides[1]));
		const char *rest = within(path, from);
		if (rest)
			g_ptr_array_add(candidates, g_build_filename(to, rest, NULL));
	}
	g_ptr_array_add(candidates, g_strdup(path));
	if (pid && g_path_is_absolute(path))
		g_ptr_array_add(candidates, g_strdup_printf("/proc/%u/root%s", pid, path));
	return candidates;
}

static char *make_displayable(const char *line, const char *end)
{
	GString *shown = g_string_new(NULL);
	end -= end > line && end[-1] == '\r';
	for (const char *tab; (tab = memchr(line, '\t', end - line)); line = tab + 1) {
		text_append_escaped(shown, line, tab - line);
		g_string_append_printf(shown, "%*s", (int)(TAB_COLUMNS - shown->len % TAB_COLUMNS), "");
	}
	text_append_escaped(shown, line, end - line);
	return g_string_free(shown, FALSE);
}

static void split_lines(const char *bytes, size_t size, GPtrArray *lines)
{
	const char *end = bytes + size;
	if (g_str_has_prefix(bytes, BYTE_ORDER_MARK))
		bytes += strlen(BYTE_ORDER_MARK);
	while (bytes < end) {
		const char *newline = memchr(bytes, '\n', end - bytes) ?: end;
		g_ptr_array_add(lines, make_displayable(bytes, newline));
		bytes = newline + 1;
	}
}

/* Why it cannot be read, or NULL. The path comes from the traced file, so it may name a pipe or a device. */
static const char *read_file(const char *path, SourceText *text)
{
	g_autofree char *bytes = NULL;
	struct stat status;
	size_t size;
	if (stat(path, &status) != 0)
		return g_strerror(errno);
	if (!S_ISREG(status.st_mode) || status.st_size == 0)
		return "it is empty, or no regular file";
	if (status.st_size > FILE_MIB_MAX << 20)
		return "it is larger than " G_STRINGIFY(FILE_MIB_MAX) " MiB";
	if (!g_file_get_contents(path, &bytes, &size, NULL))
		return "it cannot be read";
	split_lines(bytes, size, text->lines);
	text->modified_ns = (uint64_t)status.st_mtim.tv_sec * 1000000000 + (uint64_t)status.st_mtim.tv_nsec;
	return NULL;
}

SourceText *source_text_read(const char *built_path, const char *map, uint32_t pid)
{
	g_autoptr(GPtrArray) candidates = list_candidates(built_path, map, pid);
	SourceText *text = g_new0(SourceText, 1);
	const char *first_failure = NULL;
	text->lines = g_ptr_array_new_with_free_func(g_free);
	for (guint i = 0; i < candidates->len; i++) {
		const char *failure = read_file(candidates->pdata[i], text);
		if (!failure) {
			text->path = g_strdup(candidates->pdata[i]);
			return text;
		}
		first_failure = first_failure ?: failure;
	}
	text->path = g_strdup(candidates->pdata[0]);
	text->failure = g_strdup(first_failure);
	return text;
}

void source_text_free(SourceText *text)
{
	if (!text)
		return;
	g_free(text->path);
	g_free(text->failure);
	g_ptr_array_unref(text->lines);
	g_free(text);
}

const char *source_text_line(const SourceText *text, uint32_t number)
{
	return text && number >= 1 && number <= text->lines->len ? text->lines->pdata[number - 1] : NULL;
}
