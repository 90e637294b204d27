#include "engine/export/json.h"
#include "engine/export/output.h"
#include "engine/session/merge.h"
#include "engine/session/parse.h"
#include "engine/user.h"
#include "symbols/error.h"
#include "symbols/text.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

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

/* These two give 0 or an errno. */
static int fill(int fd, const Contents *contents)
{
	const User *user = user_invoking();
	FILE *file = fdopen(fd, "w");

	/* Some file systems have neither modes nor owners, and are still good for a session. */
	fchmod(fd, 0600);
	if (user->through_sudo && fchown(fd, user->uid, user->gid) != 0)
		errno = 0;
	json_write_session(contents->results, contents->layout, file);

	int failure = fflush(file) != 0 || ferror(file) || fsync(fd) != 0 ? errno ?: EIO : 0;

	return fclose(file) != 0 && !failure ? errno : failure;
}

static int replace(const char *path, const Contents *contents)
{
	g_autofree char *temporary = g_strconcat(path, ".XXXXXX", NULL);
	int fd = g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, 0600);

	if (fd < 0)
		return errno;

	int failure = contents->results ? fill(fd, contents) : close(fd);

	if (contents->results && !failure && rename(temporary, path) != 0)
		failure = errno;
	if (!contents->results || failure)
		unlink(temporary);
	return failure;
}

/* A pipe or a device is written to, never replaced. */
static bool write_through(const char *path, const Contents *contents, GError **error)
{
	if (!contents->results && !g_file_test(path, G_FILE_TEST_IS_DIR))
		return true;

	g_autoptr(Output) output = output_open(path, error);

	if (!output)
		return false;
	json_write_session(contents->results, contents->layout, output_stream(output));
	return output_flush(output, error);
}

static bool save(const char *path, const Contents *contents, GError **error)
{
	g_autofree char *resolved = resolve(path);
	struct stat status;

	if (!is_automatic(path) && stat(resolved, &status) == 0 && !S_ISREG(status.st_mode))
		return write_through(resolved, contents, error);
	if (!output_spares_programs(resolved, error))
		return false;

	user_files_begin();
	if (is_automatic(path))
		g_mkdir_with_parents(user_invoking()->state_directory, 0700);

	g_autofree char *behind_links = realpath(resolved, NULL);
	int failure = replace(behind_links ?: resolved, contents);

	user_files_end();
	/* Where only root may write, a link is replaced rather than followed. */
	if ((failure == EACCES || failure == EPERM) && !is_automatic(path))
		failure = replace(resolved, contents);

	g_autofree char *name = text_escape(resolved);

	return !failure || refuse(error, ERROR_FAILED, "Cannot save %s: %s.", name, g_strerror(failure));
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
