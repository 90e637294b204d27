#include "engine/launch/executable.h"

#include "engine/system/cause.h"
#include "engine/system/user.h"
#include "symbols/error.h"
#include "symbols/text.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define INTERPRETER_LINE_BYTES 256
#define INTERPRETER_DEPTH 5

bool executable_refuse(const char *name, int cause, GError **error)
{
	const User *user = user_invoking();

	if (cause == EACCES && user->through_sudo)
		return refuse(error, ERROR_PERMISSION,
		              "Cannot run '%s': commands run as the user who ran sudo, who may not execute it.",
		              name);
	if (cause == EACCES)
		return refuse(error, ERROR_PERMISSION, "Cannot run '%s': it is not executable; try chmod +x.", name);
	return refuse(error, cause == ENOENT ? ERROR_NOT_FOUND : ERROR_FAILED, "Cannot run '%s': %s.", name,
	              cause_describe(cause));
}

char *executable_locate(const char *name, GError **error)
{
	g_autofree char *shown = text_escape(name);
	g_autofree char *path = strchr(name, '/') ? g_strdup(name) : g_find_program_in_path(name);
	struct stat status;

	if (!path && g_file_test(name, G_FILE_TEST_IS_REGULAR))
		g_set_error(error, PROBETOP_ERROR, ERROR_NOT_FOUND, "No command '%s' is on PATH; did you mean ./%s?",
		            shown, shown);
	else if (!path)
		g_set_error(error, PROBETOP_ERROR, ERROR_NOT_FOUND, "No command '%s' is on PATH; give its full path.",
		            shown);
	else if (stat(path, &status) != 0)
		executable_refuse(shown, errno, error);
	else if (!S_ISREG(status.st_mode))
		g_set_error(error, PROBETOP_ERROR, ERROR_FAILED, "Cannot run '%s': it is %s; give a program.", shown,
		            S_ISDIR(status.st_mode) ? "a directory" : "not a regular file");
	else
		return g_steal_pointer(&path);
	return NULL;
}

static bool read_head(const char *path, char head[INTERPRETER_LINE_BYTES + 1])
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return false;

	ssize_t length = read(fd, head, INTERPRETER_LINE_BYTES);

	head[MAX(length, 0)] = '\0';
	close(fd);
	return true;
}

/* The program that a #! line names. For `/usr/bin/env NAME` that is NAME: env only passes through. */
static const char *interpreter_in(char *line)
{
	char *rest = NULL;

	line[strcspn(line, "\n")] = '\0';

	const char *interpreter = strtok_r(line, " \t", &rest);

	if (interpreter && g_str_has_suffix(interpreter, "/env"))
		for (const char *word; (word = strtok_r(NULL, " \t", &rest));)
			if (word[0] != '-' && !strchr(word, '='))
				return word;
	return interpreter ?: "";
}

char *executable_resolve(const char *program, const char *shown, GError **error)
{
	g_autofree char *path = g_strdup(program);
	char head[INTERPRETER_LINE_BYTES + 1];

	for (int depth = 0; depth < INTERPRETER_DEPTH; depth++) {
		if (!read_head(path, head)) {
			g_set_error(error, PROBETOP_ERROR, ERROR_FAILED, "Cannot read '%s': %s.", shown,
			            cause_describe(errno));
			return NULL;
		}
		if (g_str_has_prefix(head, ELFMAG))
			return realpath(path, NULL) ?: g_steal_pointer(&path);
		if (!g_str_has_prefix(head, "#!"))
			break;
		g_free(path);
		path = executable_locate(interpreter_in(head + 2), error);
		if (!path) {
			g_prefix_error(error, "The #! line of '%s' is wrong. ", shown);
			return NULL;
		}
	}
	g_set_error(error, PROBETOP_ERROR, ERROR_FAILED,
	            "Cannot run '%s': it is neither a program nor a script with a #! line.", shown);
	return NULL;
}
