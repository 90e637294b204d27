#include "engine/export/output.h"

#include "engine/system/destination.h"
#include "symbols/error.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

struct Output {
	char *path;
	FILE *stream;
	Destination created; /* without a name if the file was there before */
	bool begun;
	int failure; /* for destination_explain() */
};

static bool explain(const Output *output, GError **error)
{
	if (output->failure)
		g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(output->failure), "Cannot write %s: %s.",
		            output->path ?: "to standard output", destination_explain(output->failure));
	return !output->failure;
}

bool output_spares_programs(const char *path, GError **error)
{
	int fd = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	char start[SELFMAG];
	bool is_program = fd >= 0 && read(fd, start, SELFMAG) == SELFMAG && memcmp(start, ELFMAG, SELFMAG) == 0;

	if (fd >= 0)
		close(fd);
	return !is_program ||
	       refuse(error, ERROR_FAILED, "%s is a program or a library; name another file to write to.", path);
}

Output *output_open(const char *path, GError **error)
{
	if (!output_spares_programs(path, error))
		return NULL;

	g_autoptr(Output) output = g_new0(Output, 1);
	int fd;

	output->path = g_strdup(path);
	output->failure = destination_open(path, 0, &fd, &output->created);
	output->stream = output->failure ? NULL : fdopen(fd, "w");
	return explain(output, error) ? g_steal_pointer(&output) : NULL;
}

Output *output_borrow(FILE *standard_output)
{
	return g_memdup2(&(Output){.stream = standard_output}, sizeof(Output));
}

void output_free(Output *output)
{
	if (!output)
		return;
	if (output->created.name && !output->begun)
		unlinkat(output->created.folder, output->created.name, 0);
	destination_clear(&output->created);
	if (output->path && output->stream)
		fclose(output->stream);
	g_free(output->path);
	g_free(output);
}

bool output_is_terminal(const Output *output)
{
	return isatty(fileno(output->stream));
}

FILE *output_stream(Output *output)
{
	int fd = fileno(output->stream);
	struct stat status;

	if (!output->begun && output->path && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
	    ftruncate(fd, 0) != 0)
		output->failure = errno;
	output->begun = true;
	return output->stream;
}

bool output_flush(Output *output, GError **error)
{
	if ((fflush(output->stream) != 0 || ferror(output->stream)) && !output->failure)
		output->failure = errno ?: EIO;
	return explain(output, error);
}
