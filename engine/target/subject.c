#include "engine/target/subject.h"

#include <errno.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/launch.h"
#include "engine/system/shell.h"
#include "engine/target/loader.h"
#include "engine/target/process_tree.h"
#include "engine/target/rebuilds.h"
#include "symbols/error.h"
#include "symbols/libraries.h"
#include "symbols/text.h"

#define OUTPUT_LINES_KEPT 5000

struct Subject {
	Tracer *tracer;
	Target target;
	int pidfd; /* of a process that is not our child */
	GSource *exit_watch;
	Rebuilds *rebuilds; /* without a process, files are known by their paths */

	GStrv argv;
	Launch *launch;
	GSource *output_watch;
	GPtrArray *output;
	GPtrArray *published_output; /* NULL once it is out of date */
	uint64_t output_dropped;
};

static const char *keep_escaped(const Subject *subject, const char *text)
{
	g_autofree char *escaped = text_escape(text);

	return store_text(subject->tracer->store, escaped);
}

static void note_executable(Subject *subject)
{
	const Image *executable = subject->tracer->scope->executable;

	if (executable)
		subject->target.path = keep_escaped(subject, module_facts(executable->module)->path);
}

/* By what the user typed: the file behind a link may be called anything. */
static void name_after(Subject *subject, const char *path)
{
	g_autofree char *name = g_path_get_basename(path);

	subject->target.name = keep_escaped(subject, name);
}

static void on_output(void *data)
{
	Subject *subject = data;

	if (!launch_read_output(subject->launch, subject->output))
		loop_cancel(&subject->output_watch);
	subject->output_dropped += launch_take_dropped(subject->launch);
	if (subject->output->len > OUTPUT_LINES_KEPT) {
		subject->output_dropped += subject->output->len - OUTPUT_LINES_KEPT;
		g_ptr_array_remove_range(subject->output, 0, subject->output->len - OUTPUT_LINES_KEPT);
	}
	g_clear_pointer(&subject->published_output, g_ptr_array_unref);
	host_announce(subject->tracer->host, NEWS_STREAMING);
}

static void on_end(void *data)
{
	Subject *subject = data;

	if (subject->launch && !launch_reap(subject->launch, &subject->target.exit_code, &subject->target.signal))
		return;
	loop_cancel(&subject->exit_watch);
	if (subject->output_watch)
		on_output(subject);
	subject->target.state = TARGET_ENDED;
	if (subject->target.signal == SIGTRAP && subject->tracer->links &&
	    !links_are_empty(subject->tracer->links))
		host_notify(subject->tracer->host, NOTICE_WARNING,
		            "%s died of SIGTRAP: if it copies or hooks its own code, it may have copied a probe's "
		            "breakpoint. Attach with -p once it has started, or probe other functions",
		            subject->target.name);
	/* Batch mode prints a table for each refresh, and is about to ask for the final one. */
	if (subject->tracer->host->options.browsing)
		tracer_refresh(subject->tracer);
	host_announce(subject->tracer->host, NEWS_URGENT);
}

void subject_note_exit(void *tracer, uint32_t pid, int status)
{
	Subject *subject = ((Tracer *)tracer)->subject;

	if (!subject || pid != subject->target.pid || subject->launch)
		return;
	subject->target.exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
	subject->target.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

static bool open_binary(Subject *subject, const char *name, GError **error)
{
	g_autofree char *path = libraries_locate(name, error);

	if (!path || !scope_add_binary(subject->tracer->scope, path, error))
		return false;
	name_after(subject, name);
	note_executable(subject);
	subject->target.command = subject->target.path;
	return true;
}

static bool open_process(Subject *subject, const char *pid_or_name, GError **error)
{
	Tracer *tracer = subject->tracer;
	Target *target = &subject->target;
	ProcessFacts facts;

	if (!procfs_find_process(pid_or_name, &target->pid, error))
		return false;
	if (target->pid == (uint32_t)getpid())
		return refuse(error, ERROR_UNSUPPORTED, "probetop does not trace itself: choose another process");
	subject->pidfd = (int)syscall(SYS_pidfd_open, target->pid, 0);
	if (subject->pidfd < 0 || !procfs_read_process(target->pid, &facts))
		return procfs_explain(target->pid, errno, error);
	target->name = store_text(tracer->store, facts.comm);
	target->command = store_text(tracer->store, facts.command);
	target->processes = 1;
	target->threads = facts.threads;
	process_facts_clear(&facts);

	if (!scope_add_process(tracer->scope, target->pid, error))
		return false;
	note_executable(subject);
	subject->exit_watch = loop_watch(tracer->host->context, subject->pidfd, on_end, subject);
	return !tracer->tree || process_tree_add_running(tracer->tree, target->pid, error);
}

static void end_command(Subject *subject)
{
	loop_cancel(&subject->exit_watch);
	loop_cancel(&subject->output_watch);
	g_clear_pointer(&subject->launch, launch_free);
}

bool subject_hold(Subject *subject, GError **error)
{
	Tracer *tracer = subject->tracer;
	Target *target = &subject->target;

	if (target->kind != TARGET_COMMAND)
		return refuse(error, ERROR_USAGE, "only a command can be started: give one after --");
	if (target->state == TARGET_HELD)
		return true;

	Launch *launch =
		launch_hold((const char *const *)subject->argv, tracer->host->options.command_output, error);

	if (!launch)
		return false;
	images_forget_mappings(tracer->images);
	if (!scope_add_binary(tracer->scope, launch_executable(launch), error)) {
		launch_free(launch);
		return false;
	}
	end_command(subject);
	subject->launch = launch;
	note_executable(subject);
	target->state = TARGET_HELD;
	target->pid = launch_pid(launch);
	target->exit_code = -1;
	target->signal = 0;
	subject->exit_watch = loop_watch(tracer->host->context, launch_exit_fd(launch), on_end, subject);
	if (launch_output_fd(launch) >= 0)
		subject->output_watch =
			loop_watch(tracer->host->context, launch_output_fd(launch), on_output, subject);
	if (tracer->tree)
		process_tree_add_held(tracer->tree, target->pid);
	return true;
}

bool subject_release(Subject *subject, GError **error)
{
	Tracer *tracer = subject->tracer;
	uint32_t pid = subject->target.pid;
	bool is_seized = tracer->links && links_await_loading(tracer->links, pid, NULL) && loader_seize(pid);

	if (!launch_release(subject->launch, error)) {
		subject->target.state = TARGET_FAILED;
		loop_cancel(&subject->exit_watch);
		return false;
	}
	if (is_seized)
		loader_follow(pid, process_tree_link_paused, tracer->tree);
	subject->target.state = TARGET_RUNNING;
	subject_refresh(subject);
	return true;
}

static bool open_command(Subject *subject, const char *const *argv, GError **error)
{
	g_autofree char *command = shell_join(argv);

	subject->argv = g_strdupv((GStrv)argv);
	name_after(subject, argv[0]);
	subject->target.command = keep_escaped(subject, command);
	return subject_hold(subject, error);
}

static bool open_target(Subject *subject, const TargetRequest *request, GError **error)
{
	if (request->kind == TARGET_PROCESS)
		return open_process(subject, request->name, error);
	if (request->kind == TARGET_COMMAND)
		return open_command(subject, request->argv, error);
	if (request->kind == TARGET_BINARY && !open_binary(subject, request->name, error))
		return false;
	if (request->kind == TARGET_KERNEL)
		subject->target.name = store_text(subject->tracer->store, "kernel");
	if (subject->tracer->tree)
		process_tree_add_everything(subject->tracer->tree);
	subject->rebuilds =
		rebuilds_new(subject->tracer->host, subject->tracer->scope, tracer_note_file, subject->tracer);
	return true;
}

Subject *subject_open(Tracer *tracer, const TargetRequest *request, GError **error)
{
	Subject *subject = g_new(Subject, 1);

	*subject = (Subject){
		.tracer = tracer,
		.target = {.kind = request->kind, .state = TARGET_RUNNING, .exit_code = -1},
		.pidfd = -1,
		.output = g_ptr_array_new_with_free_func(g_free),
	};
	if (open_target(subject, request, error))
		subject_refresh(subject);
	else
		g_clear_pointer(&subject, subject_free);
	return subject;
}

void subject_free(Subject *subject)
{
	if (!subject)
		return;
	end_command(subject);
	rebuilds_free(subject->rebuilds);
	if (subject->pidfd >= 0)
		close(subject->pidfd);
	g_strfreev(subject->argv);
	g_ptr_array_unref(subject->output);
	g_clear_pointer(&subject->published_output, g_ptr_array_unref);
	g_free(subject);
}

const Target *subject_target(const Subject *subject)
{
	return &subject->target;
}

void subject_refresh(Subject *subject)
{
	if (subject->tracer->tree)
		process_tree_describe(subject->tracer->tree, &subject->target);
}

static void *copy_line(const void *line, G_GNUC_UNUSED void *data)
{
	return g_strdup(line);
}

void subject_publish(Subject *subject, Snapshot *snapshot)
{
	if (!subject->published_output)
		subject->published_output = g_ptr_array_copy(subject->output, copy_line, NULL);
	snapshot->target = subject->target;
	snapshot->output = g_ptr_array_ref(subject->published_output);
	snapshot->output_dropped = subject->output_dropped;
}
