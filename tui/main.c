#include "engine/download_cache.h"
#include "engine/export/json.h"
#include "engine/export/text.h"
#include "engine/launch/inheritance.h"
#include "engine/listing.h"
#include "engine/system/cause.h"
#include "engine/system/procfs.h"
#include "symbols/error.h"
#include "tui/batch.h"
#include "tui/build_name.h"
#include "tui/console.h"
#include "tui/doctor.h"
#include "tui/job_list.h"
#include "tui/shell_completion.h"
#include "tui/usage.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#define FDS_TO_START 16

/* Or the first files that are opened would stand in for them, and receive the report. A launched command
 * finds them closed. */
static void fill_closed_standard_fds(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", O_RDONLY | O_CLOEXEC);
}

/* GLib aborts if it cannot make a main loop. Whatever needs more than these says so itself. */
static bool check_descriptor_limit(GError **error)
{
	g_autoptr(GArray) inherited = procfs_list_own_fds();
	struct rlimit limit;

	return getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_max >= inherited->len + FDS_TO_START ||
	       refuse(error, ERROR_FAILED, "Cannot start: %s.", cause_describe(EMFILE));
}

static bool list_points(const Options *options, Output *output, GError **error)
{
	TargetRequest target = options_target(options);
	g_autoptr(GPtrArray) lists =
		listing_find(&target, options->list_spec, options_debug_directories(options), error);

	if (!lists)
		return false;
	for (guint i = 0; i < lists->len; i++) {
		const PointList *list = lists->pdata[i];

		if (list->advice)
			status_say("%s", list->advice);
	}
	(options->report.format == EXPORT_JSON ? json_write_points : text_write_points)(lists,
	                                                                                output_stream(output));
	return true;
}

static bool answer(const Options *options, Output *output, GError **error)
{
	if (options->help)
		usage_write(output_stream(output));
	else if (options->version)
		fprintf(output_stream(output), "probetop " PROBETOP_VERSION " (%s)\n", BUILD_NAME);
	else if (options->lists_jobs)
		job_list_write(options, output_stream(output));
	else if (options->doctor)
		doctor_write(options_debug_directories(options), output_stream(output));
	else
		return list_points(options, output, error);
	return true;
}

/* Whatever is answered without tracing. */
static ExitStatus run_query(const Options *options)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Output) output = options_open_output(options, &error);

	if (!output || !answer(options, output, &error) || !output_flush(output, &error))
		return status_of_error(error);
	return STATUS_DONE;
}

/* What the build and the completion scripts ask; no option for people, and so not in the table. */
static bool serve_tool(int argc, char **argv)
{
	if (argc == 2 && strcmp(argv[1], "--manual-sections") == 0)
		usage_write_manual_sections(&options_console_settings, stdout);
	else if (argc == 4 && strcmp(argv[1], "--complete") == 0)
		shell_completion_write(argv[2], argv[3], stdout);
	else
		return false;
	return true;
}

int main(int argc, char **argv)
{
	g_auto(Options) options = {0};
	g_autoptr(GError) error = NULL;

	inheritance_record();
	fill_closed_standard_fds();
	setlocale(LC_ALL, "");
	setlocale(LC_NUMERIC, "C"); /* reports are read by programs too */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	signal(SIGCHLD, SIG_DFL); /* inherited as ignored, it would discard a command's exit status */

	if (serve_tool(argc, argv))
		return STATUS_DONE;
	if (!options_parse(&options, argv, &error) || !check_descriptor_limit(&error))
		return status_of_error(error);
	download_cache_guard();
	if (options.help || options.version || options.doctor || options.list_spec || options.lists_jobs)
		return run_query(&options);
	if (!options_read_sessions(&options, &error))
		return status_of_error(error);
	if (options.batch)
		return batch_run(&options);
	return console_run(&options);
}
