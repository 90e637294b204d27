#include "engine/tracee/tracee.h"

#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/launch/launch.h"
#include "engine/system/process_end.h"
#include "engine/system/shell.h"
#include "engine/tracee/loader.h"
#include "engine/tracee/succession.h"
#include "symbols/cgroups/hierarchy.h"
#include "symbols/cgroups/names.h"
#include "symbols/error.h"
#include "symbols/module/libraries.h"
#include "symbols/text.h"

#define OUTPUT_LINES_KEPT 5000
#define RESTART_POLL_NS (200 * NS_PER_MS)

struct Tracee {
	TraceeOptions options;
	Target target;
	int pidfd; /* of a process that is not our child */
	GSource *exit_watch;
	Succession *succession; /* NULL unless a restart is awaited, now or once the process ends */
	GSource *restart_poll;
	Rebuilds *rebuilds; /* without a process, files are known by their paths */

	GStrv argv;
	Launch *launch;
	GSource *output_watch;
	GPtrArray *output;
	GPtrArray *published_output; /* NULL once it is out of date */
	uint64_t output_dropped;
};

static const char *keep_escaped(const Tracee *tracee, const char *text)
{
	g_autofree char *escaped = text_escape(text);

	return store_text(tracee->options.store, escaped);
}

static void note_executable(Tracee *tracee)
{
	const Image *executable = tracee->options.scope->executable;

	if (executable)
		tracee->target.path = keep_escaped(tracee, module_facts(executable->module)->path);
}

/* By what the user typed: the file behind a link may be called anything. */
static void name_after(Tracee *tracee, const char *path)
{
	g_autofree char *name = g_path_get_basename(path);

	tracee->target.name = keep_escaped(tracee, name);
}

static void on_output(void *data)
{
	Tracee *tracee = data;

	if (!launch_read_output(tracee->launch, tracee->output))
		loop_cancel(&tracee->output_watch);
	tracee->output_dropped += launch_take_dropped(tracee->launch);
	if (tracee->output->len > OUTPUT_LINES_KEPT) {
		tracee->output_dropped += tracee->output->len - OUTPUT_LINES_KEPT;
		g_ptr_array_remove_range(tracee->output, 0, tracee->output->len - OUTPUT_LINES_KEPT);
	}
	g_clear_pointer(&tracee->published_output, g_ptr_array_unref);
	notices_announce(tracee->options.notices, NEWS_STREAMING);
}

static void look_for_successor(void *data);

static void on_end(void *data)
{
	Tracee *tracee = data;

	if (tracee->launch && !launch_reap(tracee->launch, &tracee->target.exit_code, &tracee->target.signal))
		return;
	loop_cancel(&tracee->exit_watch);
	if (tracee->output_watch)
		on_output(tracee);
	tracee->target.state = TARGET_ENDED;
	if (tracee->target.signal == SIGTRAP && tracee->options.links && !links_are_empty(tracee->options.links))
		notices_add(tracee->options.notices, NOTICE_WARNING,
		            "%s died of SIGTRAP: if it copies or hooks its own code, it may have copied a probe's "
		            "breakpoint. Attach with -p once it has started, or probe other functions",
		            tracee->target.name);
	if (tracee->succession)
		tracee->restart_poll =
			loop_every(tracee->options.context, RESTART_POLL_NS, look_for_successor, tracee);
	tracee->options.on_end(tracee->options.data);
	notices_announce(tracee->options.notices, NEWS_URGENT);
}

void tracee_note_exit(Tracee *tracee, uint32_t pid, int status)
{
	if (pid != tracee->target.pid || tracee->launch)
		return;
	tracee->target.exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
	tracee->target.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

static bool open_binary(Tracee *tracee, const char *name, GError **error)
{
	g_autofree char *path = libraries_locate(name, error);

	if (!path || !scope_add_binary(tracee->options.scope, path, error))
		return false;
	name_after(tracee, name);
	note_executable(tracee);
	tracee->target.command = tracee->target.path;
	return true;
}

static bool adopt_process(Tracee *tracee, uint32_t pid, GError **error)
{
	Target *target = &tracee->target;
	ProcessFacts facts;

	if (tracee->pidfd >= 0)
		close(tracee->pidfd);
	tracee->pidfd = process_end_open(pid);
	if (tracee->pidfd < 0 || !procfs_read_process(pid, &facts))
		return procfs_explain(pid, errno, error);
	target->pid = pid;
	target->name = store_text(tracee->options.store, facts.comm);
	target->command = store_text(tracee->options.store, facts.command);
	target->processes = 1;
	target->threads = facts.threads;
	process_facts_clear(&facts);

	tracee->options.scope->executable = NULL;
	if (!scope_add_process(tracee->options.scope, pid, error) ||
	    (tracee->options.tree && !process_tree_add_running(tracee->options.tree, pid, error)))
		return false;
	note_executable(tracee);
	tracee->exit_watch = loop_watch(tracee->options.context, tracee->pidfd, on_end, tracee);
	return true;
}

static void look_for_successor(void *data)
{
	Tracee *tracee = data;
	Target *target = &tracee->target;
	uint32_t pid = succession_find(tracee->succession, tracee->options.tree);

	if (!pid || !adopt_process(tracee, pid, NULL))
		return;
	loop_cancel(&tracee->restart_poll);
	target->state = TARGET_RUNNING;
	target->exit_code = -1;
	target->signal = 0;
	target->restarts++;
	tracee_refresh(tracee);
	tracee->options.on_restart(tracee->options.data);
	notices_add(tracee->options.notices, NOTICE_WARNING,
	            "%s has restarted as process %u, and is traced again; its first %.2f s are not counted",
	            target->name, pid, (double)procfs_age_ns(pid) / NS_PER_SECOND);
}

static bool open_process(Tracee *tracee, const char *pid_or_name, GError **error)
{
	uint32_t pid;

	if (!procfs_find_process(pid_or_name, &pid, error))
		return false;
	if (pid == (uint32_t)getpid())
		return refuse(error, ERROR_UNSUPPORTED, "probetop does not trace itself: choose another process");
	if (tracee->options.awaits_restarts && tracee->options.tree)
		tracee->succession = succession_new(pid);
	return adopt_process(tracee, pid, error);
}

static bool open_cgroup(Tracee *tracee, const char *typed, GError **error)
{
	g_autofree char *path = cgroup_resolve(typed, error);

	if (!path)
		return false;

	g_autofree char *name = cgroup_name(path);

	tracee->target.name = keep_escaped(tracee, name);
	tracee->target.command = keep_escaped(tracee, path);
	scope_add_cgroup(tracee->options.scope, path);
	note_executable(tracee);
	return !tracee->options.tree || process_tree_add_cgroup(tracee->options.tree, path, error);
}

static void end_command(Tracee *tracee)
{
	loop_cancel(&tracee->exit_watch);
	loop_cancel(&tracee->output_watch);
	g_clear_pointer(&tracee->launch, launch_free);
}

bool tracee_hold(Tracee *tracee, GError **error)
{
	Target *target = &tracee->target;

	if (target->kind != TARGET_COMMAND)
		return refuse(error, ERROR_USAGE, "only a command can be started: give one after --");
	if (target->state == TARGET_HELD)
		return true;

	Launch *launch = launch_hold((const char *const *)tracee->argv, tracee->options.command_output, error);

	if (!launch)
		return false;
	images_forget_mappings(tracee->options.scope->images);
	if (!scope_add_binary(tracee->options.scope, launch_executable(launch), error)) {
		launch_free(launch);
		return false;
	}
	end_command(tracee);
	tracee->launch = launch;
	note_executable(tracee);
	target->state = TARGET_HELD;
	target->pid = launch_pid(launch);
	target->exit_code = -1;
	target->signal = 0;
	tracee->exit_watch = loop_watch(tracee->options.context, launch_exit_fd(launch), on_end, tracee);
	if (launch_output_fd(launch) >= 0)
		tracee->output_watch =
			loop_watch(tracee->options.context, launch_output_fd(launch), on_output, tracee);
	if (tracee->options.tree)
		process_tree_add_held(tracee->options.tree, target->pid);
	return true;
}

bool tracee_release(Tracee *tracee, GError **error)
{
	uint32_t pid = tracee->target.pid;
	bool is_seized =
		tracee->options.links && links_await_loading(tracee->options.links, pid, NULL) && loader_seize(pid);

	if (!launch_release(tracee->launch, error)) {
		tracee->target.state = TARGET_FAILED;
		loop_cancel(&tracee->exit_watch);
		return false;
	}
	if (is_seized)
		loader_follow(pid, process_tree_link_paused, tracee->options.tree);
	tracee->target.state = TARGET_RUNNING;
	tracee_refresh(tracee);
	return true;
}

static bool open_command(Tracee *tracee, const char *const *argv, GError **error)
{
	g_autofree char *command = shell_join(argv);

	tracee->argv = g_strdupv((GStrv)argv);
	name_after(tracee, argv[0]);
	tracee->target.command = keep_escaped(tracee, command);
	return tracee_hold(tracee, error);
}

static bool open_target(Tracee *tracee, const TargetRequest *request, GError **error)
{
	if (request->kind == TARGET_PROCESS)
		return open_process(tracee, request->name, error);
	if (request->kind == TARGET_COMMAND)
		return open_command(tracee, request->argv, error);
	if (request->kind == TARGET_CGROUP)
		return open_cgroup(tracee, request->name, error);
	if (request->kind == TARGET_BINARY && !open_binary(tracee, request->name, error))
		return false;
	if (request->kind == TARGET_KERNEL)
		tracee->target.name = store_text(tracee->options.store, "kernel");
	if (tracee->options.tree)
		process_tree_add_everything(tracee->options.tree);
	tracee->rebuilds = rebuilds_new(tracee->options.context, tracee->options.notices, tracee->options.scope,
	                                tracee->options.on_rebuild, tracee->options.data);
	return true;
}

Tracee *tracee_new(TraceeOptions options)
{
	Tracee *tracee = g_new(Tracee, 1);

	*tracee = (Tracee){
		.options = options,
		.target = {.state = TARGET_RUNNING, .exit_code = -1},
		.pidfd = -1,
		.output = g_ptr_array_new_with_free_func(g_free),
	};
	return tracee;
}

bool tracee_open(Tracee *tracee, const TargetRequest *request, GError **error)
{
	tracee->target.kind = request->kind;
	if (!open_target(tracee, request, error))
		return false;
	tracee_refresh(tracee);
	return true;
}

void tracee_free(Tracee *tracee)
{
	if (!tracee)
		return;
	end_command(tracee);
	loop_cancel(&tracee->restart_poll);
	succession_free(tracee->succession);
	rebuilds_free(tracee->rebuilds);
	if (tracee->pidfd >= 0)
		close(tracee->pidfd);
	g_strfreev(tracee->argv);
	g_ptr_array_unref(tracee->output);
	g_clear_pointer(&tracee->published_output, g_ptr_array_unref);
	g_free(tracee);
}

const Target *tracee_target(const Tracee *tracee)
{
	return &tracee->target;
}

void tracee_announce_rebuilds(Tracee *tracee)
{
	if (tracee->rebuilds)
		rebuilds_announce(tracee->rebuilds);
}

void tracee_refresh(Tracee *tracee)
{
	if (tracee->options.tree)
		process_tree_describe(tracee->options.tree, &tracee->target);
}

static void *copy_line(const void *line, G_GNUC_UNUSED void *data)
{
	return g_strdup(line);
}

void tracee_publish(Tracee *tracee, Snapshot *snapshot)
{
	if (!tracee->published_output)
		tracee->published_output = g_ptr_array_copy(tracee->output, copy_line, NULL);
	snapshot->target = tracee->target;
	snapshot->output = g_ptr_array_ref(tracee->published_output);
	snapshot->output_dropped = tracee->output_dropped;
}
