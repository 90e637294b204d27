/* Commands that choose what is traced. */
#include "engine/system/procfs.h"
#include "symbols/cgroups/hierarchy.h"
#include "symbols/error.h"
#include "symbols/module/download.h"
#include "tui/commands/commands.h"
#include "tui/views/views.h"

static void set_target(Console *console, const TargetRequest *target)
{
	engine_set_target(console->engine, target);
	console_freeze(console, false);
	for (guint i = 0; i < console->panes->len; i++)
		g_clear_pointer(&((Pane *)console->panes->pdata[i])->child, pane_free);
	probes_view_reset(console);
}

static bool hold_command(Console *console, const char *line, GError **error)
{
	g_auto(GStrv) argv = NULL;
	if (!g_shell_parse_argv(line, NULL, &argv, NULL))
		return refuse(error, ERROR_USAGE, "Give a command after --, with every quote closed.");
	set_target(console, &(TargetRequest){.kind = TARGET_COMMAND, .argv = (const char *const *)argv});
	return true;
}

/* A plain word stays a program's name, even where a service has it too. */
static bool names_cgroup(const char *text)
{
	bool may = !g_file_test(text, G_FILE_TEST_IS_REGULAR) &&
	           (strpbrk(text, "/.:") || !text[strspn(text, "0123456789abcdef")]);
	g_autofree char *program = may ? g_find_program_in_path(text) : NULL;
	g_autofree char *path =
		may && !program && !g_str_has_prefix(text, ".") ? cgroup_resolve(text, NULL) : NULL;
	return path;
}

COMMAND(run_target)
{
	const char *rest = argument;
	g_autofree char *first = take_word(&rest);
	if (g_str_equal(first, "--"))
		return hold_command(console, rest, error);
	if (g_str_equal(argument, "-p") || !*argument) {
		console_show(console, &targets_view);
	} else if (g_str_equal(first, "-p")) {
		set_target(console, &(TargetRequest){.kind = TARGET_PROCESS, .name = rest});
	} else if (g_str_equal(first, "--cgroup") && *rest) {
		set_target(console, &(TargetRequest){.kind = TARGET_CGROUP, .name = rest});
	} else if (!argument[strspn(argument, "0123456789")]) {
		set_target(console, &(TargetRequest){.kind = TARGET_PROCESS, .name = argument});
	} else if (g_str_equal(argument, "kernel")) {
		set_target(console, &(TargetRequest){.kind = TARGET_KERNEL});
	} else {
		g_autofree char *path = path_from_argument(argument);
		TargetKind kind = names_cgroup(path) ? TARGET_CGROUP : TARGET_BINARY;
		set_target(console, &(TargetRequest){.kind = kind, .name = path});
	}
	return true;
}

static void complete_target(Console *console, Completion *completion)
{
	if (g_str_has_prefix(completion->word, "-p ")) {
		g_free(take_word(&completion->word));
		g_autoptr(GArray) processes = procfs_list_processes();
		for (guint i = 0; i < processes->len; i++)
			if (!g_array_index(processes, ProcessFacts, i).kernel_thread)
				completion_offer(completion, g_array_index(processes, ProcessFacts, i).comm, "");
		return;
	}
	if (g_str_has_prefix(completion->word, "--cgroup ")) {
		g_free(take_word(&completion->word));
		g_autoptr(GPtrArray) units = cgroup_list_names();
		for (guint i = 0; i < units->len; i++)
			completion_offer(completion, units->pdata[i], "");
		return;
	}
	if (g_str_has_prefix(completion->word, "-- "))
		completion->word = strrchr(completion->word, ' ') + 1;
	else
		completion_offer(completion, "kernel", "");
	complete_path(console, completion);
}

COMMAND(run_run)
{
	engine_run(console->engine);
	return true;
}

COMMAND(run_cancel)
{
	download_cancel_all();
	engine_cancel_attaching(console->engine);
	return true;
}

static void start_jcmd(Console *console, void *pid)
{
	engine_run_jcmd(console->engine, GPOINTER_TO_UINT(pid));
	console_say(console, NOTICE_INFO, "Running jcmd…");
}

COMMAND(run_jcmd)
{
	uint32_t pid = console->latest->java_pid ?: console->latest->target.pid;
	if (!pid)
		return refuse(error, ERROR_NOT_FOUND, "No Java process has shown code without names.");
	console_ask(console,
	            (Question){g_strdup_printf("Run jcmd %u Compiler.perfmap as that process's user?", pid),
	                       start_jcmd, .data = GUINT_TO_POINTER(pid)});
	return true;
}

const Command target_commands[] = {
	{"target", "[PID|-p NAME|BINARY|CGROUP|kernel|-- COMMAND]",
     "pick a process, a binary, a unit or the kernel", run_target, complete_target, COMMAND_TRACES},
	{"run", NULL, "start the launched command, or start it again", run_run, NULL, COMMAND_TRACES},
	{"cancel", NULL, "stop a long attachment, and downloads of debug files", run_cancel, NULL,
     COMMAND_TRACES},
	{"jcmd", NULL, "have Java name its compiled code, after asking", run_jcmd, NULL, COMMAND_TRACES},
	{0},
};
