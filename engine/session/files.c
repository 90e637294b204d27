#include "engine/export/json.h"
#include "engine/export/output.h"
#include "engine/results/merge.h"
#include "engine/session/parse.h"
#include "engine/system/destination.h"
#include "engine/system/user.h"
#include "symbols/error.h"
#include "symbols/text.h"

#include <errno.h>
#include <sys/stat.h>

#define LARGEST_GIB 2
#define LARGEST_BYTES ((size_t)LARGEST_GIB << 30)
#define PIECE_BYTES 65536

static bool is_automatic(const char *path)
{
	return strcmp(path, "last") == 0;
}

static char *resolve(const char *path)
{
	return is_automatic(path) ? g_build_filename(user_invoking()->state_directory, "last.json", NULL)
	                          : g_strdup(path);
}

static bool refuse_as_too_large(const char *name, GError **error)
{
	return refuse(error, ERROR_FAILED, "%s is larger than %d GiB, the limit for a session.", name,
	              LARGEST_GIB);
}

static bool read_all(FILE *file, const char *name, GString *text, GError **error)
{
	struct stat status;
	char piece[PIECE_BYTES];

	if (fstat(fileno(file), &status) == 0 && (size_t)status.st_size > LARGEST_BYTES)
		return refuse_as_too_large(name, error);
	for (size_t length; (length = fread(piece, 1, sizeof piece, file));) {
		if (!text->len && !session_check_beginning(piece, length, name, error))
			return false;
		if (text->len + length > LARGEST_BYTES)
			return refuse_as_too_large(name, error);
		g_string_append_len(text, piece, (gssize)length);
	}
	return !ferror(file) || refuse(error, ERROR_FAILED, "Cannot read %s: %s.", name, g_strerror(errno));
}

static Session *read_into(Store *store, const char *path, GError **error)
{
	bool is_input = strcmp(path, "-") == 0;
	g_autofree char *resolved = resolve(path);
	g_autofree char *name = text_escape(is_input ? "standard input" : resolved);
	g_autoptr(GString) text = g_string_new(NULL);
	FILE *file = is_input ? stdin : fopen(resolved, "re");

	if (!file) {
		g_set_error(error, PROBETOP_ERROR, ERROR_NOT_FOUND, "Cannot read %s: %s.", name,
		            errno == ENOENT && is_automatic(path) ? "the console has not saved a session yet"
		                                                  : g_strerror(errno));
		return NULL;
	}

	bool whole = read_all(file, name, text, error);

	if (!is_input)
		fclose(file);
	return whole ? session_parse_into(store, text->str, text->len, name, error) : NULL;
}

Session *session_read_merged(const char *const *paths, GError **error)
{
	g_autoptr(Store) store = store_new();
	g_autoptr(Session) sum = read_into(store, *paths, error);

	while (sum && *++paths) {
		g_autoptr(Session) more = read_into(store, *paths, error);

		if (!more)
			return NULL;
		results_merge(sum->results, more->results);
	}
	return g_steal_pointer(&sum);
}

Session *session_read(const char *path, GError **error)
{
	return session_read_merged((const char *const[]){path, NULL}, error);
}

typedef struct {
	const Snapshot *results; /* NULL only to see whether a file could be written */
	GHashTable *layout;
} Contents;

static void write_contents(FILE *file, const void *data)
{
	const Contents *contents = data;

	json_write_session(contents->results, contents->layout, file);
}

/* A pipe or a device is written to, never replaced. */
static bool is_stream(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

static bool write_through(const char *path, const Contents *contents, GError **error)
{
	if (!contents->results && !g_file_test(path, G_FILE_TEST_IS_DIR))
		return true;

	g_autoptr(Output) output = output_open(path, error);

	if (!output)
		return false;
	write_contents(output_stream(output), contents);
	return output_flush(output, error);
}

static bool save(const char *path, const Contents *contents, GError **error)
{
	g_autofree char *resolved = resolve(path);

	if (!is_automatic(path) && is_stream(resolved))
		return write_through(resolved, contents, error);
	if (!output_spares_programs(resolved, error))
		return false;
	if (is_automatic(path)) {
		user_files_begin();
		g_mkdir_with_parents(user_invoking()->state_directory, 0700);
		user_files_end();
	}

	int failure = destination_replace(resolved, contents->results ? write_contents : NULL, contents);
	g_autofree char *name = text_escape(resolved);

	return !failure || refuse(error, ERROR_FAILED, "Cannot save %s: %s.", name, destination_explain(failure));
}

bool session_save(const Snapshot *results, GHashTable *layout, const char *path, GError **error)
{
	return save(path, &(Contents){results, layout}, error);
}

bool session_would_replace_other_file(const char *path)
{
	FILE *file = !is_automatic(path) && g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "re") : NULL;
	char piece[PIECE_BYTES];
	size_t length = file ? fread(piece, 1, sizeof piece, file) : 0;

	if (file)
		fclose(file);
	return length > 0 && !session_check_beginning(piece, length, path, NULL);
}

bool session_check_path(const char *path, GError **error)
{
	return save(path, &(Contents){0}, error);
}
