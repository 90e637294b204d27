#include "tests/support/child.h"

#include "tests/support/files.h"

#include <fcntl.h>
#include <grp.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define RUNNING (-1)

struct Child {
	pid_t pid;
	int input;
	int status;
	bool reaped;
	const char *command;
	const char *out_path;
	const char *err_path;
};

static void prepare_child(void *data)
{
	const ChildOptions *options = data;
	uid_t user = options->user;
	if (options->has_no_terminal)
		setsid();
	else
		setpgid(0, 0);
	if (user && user != geteuid() && (setgroups(0, NULL) || setgid(user) || setuid(user)))
		_exit(126);
	/* A test that a shell started in the background has inherited these as ignored. */
	signal(SIGINT, SIG_DFL);
	signal(SIGQUIT, SIG_DFL);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
}

const char *child_config_home(void)
{
	if (!g_file_test(scratch_path("config/probetop/config"), G_FILE_TEST_EXISTS))
		scratch_write("config/probetop/config", "set sampling off\n");
	return scratch_path("config");
}

void child_allow_sampling(void)
{
	scratch_write("config/probetop/config", "");
}

static char **child_environment(const char *const *changes)
{
	char **environment = g_get_environ();
	environment = g_environ_setenv(environment, "XDG_CONFIG_HOME", child_config_home(), true);
	environment = g_environ_setenv(environment, "XDG_STATE_HOME", scratch_path("state"), true);
	environment = g_environ_setenv(environment, "PROBETOP_FILE_LINKS_UNDER", scratch_path(""), true);
	environment = g_environ_setenv(environment, "XDG_CACHE_HOME", scratch_path("cache"), true);
	for (; changes && *changes; changes++) {
		g_auto(GStrv) parts = g_strsplit(*changes, "=", 2);
		environment = parts[1] ? g_environ_setenv(environment, parts[0], parts[1], true)
		                       : g_environ_unsetenv(environment, parts[0]);
	}
	return environment;
}

static int create_output(const char *path)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
	assert_return_code(fd, 0);
	return fd;
}

static void child_free(void *data)
{
	child_reap(data);
	g_free(data);
}

Child *child_start(const char *const *argv, const ChildOptions *options)
{
	static unsigned serial;
	ChildOptions chosen = options ? *options : (ChildOptions){0};
	Child child = {
		.status = RUNNING,
		.command = keep(g_strjoinv(" ", (char **)argv), g_free),
		.out_path = scratch_path(textf(".children/%u.out", ++serial)),
	};
	child.err_path = scratch_path(textf(".children/%u.err", serial));
	int out = create_output(child.out_path);
	int err = create_output(child.err_path);
	g_auto(GStrv) environment = child_environment(chosen.environment);
	g_autoptr(GError) error = NULL;
	g_spawn_async_with_pipes_and_fds(chosen.directory, argv, (const char *const *)environment,
	                                 G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, prepare_child, &chosen,
	                                 -1, out, err, NULL, NULL, 0, &child.pid, &child.input, NULL, NULL,
	                                 &error);
	close(out);
	close(err);
	assert_no_error(error);
	return keep(g_memdup2(&child, sizeof child), child_free);
}

Child *child_run(const char *const *argv, const ChildOptions *options)
{
	Child *child = child_start(argv, options);
	child_close_input(child);
	child_wait(child);
	return child;
}

const char *command_output(const char *const *argv)
{
	Child *child = child_run(argv, NULL);
	child_succeed(child);
	child_reap(child);
	return child_out(child);
}

static G_NORETURN void fail_child(const Child *child, const char *what)
{
	fail_test("`%s` %s\n--- its output\n%.4000s\n--- its errors\n%.20000s", child->command, what,
	          child_out(child), child_err(child));
}

pid_t child_pid(const Child *child)
{
	return child->pid;
}

const char *child_pid_text(const Child *child)
{
	return textf("%d", child->pid);
}

void child_send(Child *child, const char *text)
{
	sighandler_t former = signal(SIGPIPE, SIG_IGN);
	ssize_t written = write(child->input, text, strlen(text));
	signal(SIGPIPE, former);
	if (written != (ssize_t)strlen(text))
		fail_child(child, "takes no more input");
}

void child_close_input(Child *child)
{
	if (child->input >= 0)
		close(child->input);
	child->input = -1;
}

void child_signal(Child *child, int signal)
{
	assert_false(child->reaped);
	assert_int_equal(kill(child->pid, signal), 0);
}

bool child_running(Child *child)
{
	siginfo_t end = {0};
	if (child->status == RUNNING && waitid(P_PID, child->pid, &end, WEXITED | WNOHANG | WNOWAIT) == 0 &&
	    end.si_pid)
		child->status = end.si_status + (end.si_code == CLD_EXITED ? 0 : 128);
	return child->status == RUNNING;
}

int child_wait(Child *child)
{
	for (int64_t deadline = wait_deadline(); child_running(child);)
		if (!wait_more(deadline))
			fail_child(child, "did not end");
	return child->status;
}

void child_succeed(Child *child)
{
	if (child_wait(child) != 0)
		fail_child(child, textf("ended with status %d", child->status));
}

void child_reap(Child *child)
{
	if (child->reaped)
		return;
	if (child_running(child))
		child->status = 128 + SIGKILL;
	child_close_input(child);
	kill(-child->pid, SIGKILL);
	kill(child->pid, SIGKILL);
	waitpid(child->pid, NULL, 0);
	child->reaped = true;
}

const char *child_out(const Child *child)
{
	return file_text(child->out_path);
}

const char *child_err(const Child *child)
{
	return file_text(child->err_path);
}

size_t child_out_length(const Child *child)
{
	struct stat status;
	assert_int_equal(stat(child->out_path, &status), 0);
	return (size_t)status.st_size;
}

static const char *wait_for_text(Child *child, const char *const *paths, const char *pattern)
{
	int64_t deadline = wait_deadline();
	bool running;
	do {
		running = child_running(child);
		for (const char *const *path = paths; *path; path++) {
			g_autofree char *text = NULL;
			assert_true(g_file_get_contents(*path, &text, NULL, NULL));
			const char *found = text_match(text, pattern);
			if (found)
				return found;
		}
	} while (running && wait_more(deadline));
	fail_child(child, running ? textf("never wrote /%s/", pattern)
	                          : textf("ended with status %d before /%s/", child->status, pattern));
}

const char *child_wait_for_out(Child *child, const char *pattern)
{
	return wait_for_text(child, ARGV(child->out_path), pattern);
}

const char *child_wait_for_err(Child *child, const char *pattern)
{
	return wait_for_text(child, ARGV(child->err_path), pattern);
}

Child *fixture_start_argv(const char *const *argv)
{
	const char *path = strchr(argv[0], '/') ? argv[0] : fixture_path(argv[0]);
	Child *fixture = child_start(argv_join(ARGV(path), argv + 1), NULL);
	child_wait_for_out(fixture, "^ready$");
	return fixture;
}

void fixture_go(Child *fixture)
{
	child_send(fixture, "\n");
}

void fixture_finish(Child *fixture)
{
	child_close_input(fixture);
	child_succeed(fixture);
}

int64_t fixture_number(Child *child, const char *key)
{
	const char *pattern = textf("^\\Q%s\\E (-?\\d+)\\n", key);
	return g_ascii_strtoll(wait_for_text(child, ARGV(child->out_path, child->err_path), pattern), NULL, 10);
}
