#include "engine/launch.h"

#include "engine/procfs.h"
#include "engine/user.h"
#include "symbols/error.h"
#include "symbols/text.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#define INTERPRETER_LINE_BYTES 256
#define INTERPRETER_DEPTH 5
#define LINE_BYTES 4096
#define READ_BYTES_AT_ONCE (256 * 1024)
#define CANNOT_RUN 127

struct Launch {
	pid_t pid;
	int pidfd;
	int gate; /* carries the word to go one way, and an errno the other; -1 once released */
	int terminal;
	bool reaped;
	int status;
	char *name;
	char *executable;
	GString *line; /* output since the last newline */
	bool line_cut;
};

/* All that the child needs, prepared beforehand: it may not allocate or take a lock. */
typedef struct {
	const char *path;
	char *const *argv;
	char *const *environment;
	const User *user;
	CommandOutput output;
	int terminal;
	int gate;
} ChildPlan;

/* Rising. They are the command's, as in `probetop -- diff <(a) <(b)`; every other one is ours. */
static GArray *inherited_fds;

void launch_note_inherited_fds(void)
{
	inherited_fds = procfs_list_own_fds();
}

static void close_fd(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

static void reset_signals(void)
{
	static const unsigned long default_action[4];
	sigset_t none;

	/* The C library's wrapper will not touch the signals that it reserves for threads. */
	for (int number = 1; number < NSIG; number++)
		syscall(SYS_rt_sigaction, number, default_action, NULL, NSIG / CHAR_BIT);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

/*
 * In a session of its own, /dev/tty does not lead to the console. The pseudo-terminal does not become its
 * controlling one either, whose closing would send it SIGHUP before it had dealt with SIGTERM.
 */
static bool redirect(const ChildPlan *plan)
{
	if (plan->output == OUTPUT_TO_STDERR)
		return dup2(STDERR_FILENO, STDOUT_FILENO) >= 0;
	return plan->output == OUTPUT_INHERITED ||
	       (setsid() >= 0 && dup2(open("/dev/null", O_RDONLY), STDIN_FILENO) >= 0 &&
	        dup2(plan->terminal, STDOUT_FILENO) >= 0 && dup2(plan->terminal, STDERR_FILENO) >= 0);
}

/* System calls, since the C library's wrappers lock in order to reach every thread. */
static bool become(const User *user)
{
	return !user->through_sudo || (syscall(SYS_setgroups, user->group_count, user->groups) == 0 &&
	                               syscall(SYS_setresgid, user->gid, user->gid, user->gid) == 0 &&
	                               syscall(SYS_setresuid, user->uid, user->uid, user->uid) == 0);
}

static void close_between(int first, int last, int spared)
{
	if (first < spared)
		close_range((unsigned)first, (unsigned)MIN(last, spared - 1), 0);
	if (last > spared)
		close_range((unsigned)MAX(first, spared + 1), (unsigned)last, 0);
}

static void close_our_fds(int gate)
{
	int first = STDERR_FILENO + 1;

	for (guint i = 0; inherited_fds && i < inherited_fds->len; i++) {
		int fd = g_array_index(inherited_fds, int, i);

		if (fd >= first) {
			close_between(first, fd - 1, gate);
			first = fd + 1;
		}
	}
	close_between(first, INT_MAX, gate);
}

/* The child sends 0 when it is ready to be held, and an errno whenever it fails. */
G_GNUC_NORETURN static void run_child(const ChildPlan *plan)
{
	int verdict = 0;
	char go;

	reset_signals();
	if (redirect(plan) && become(plan->user) && access(plan->path, X_OK) == 0) {
		close_our_fds(plan->gate);
		if (write(plan->gate, &verdict, sizeof verdict) < 0 ||
		    TEMP_FAILURE_RETRY(read(plan->gate, &go, 1)) != 1)
			_exit(CANNOT_RUN);
		execve(plan->path, plan->argv, plan->environment);
	}
	verdict = errno;
	send(plan->gate, &verdict, sizeof verdict, MSG_NOSIGNAL);
	_exit(CANNOT_RUN);
}

static bool refuse_to_run(const char *name, int cause, GError **error)
{
	const User *user = user_invoking();

	if (cause == EACCES && user->through_sudo)
		return refuse(error, ERROR_PERMISSION,
		              "Cannot run '%s': commands run as the user who ran sudo, who may not execute it.",
		              name);
	if (cause == EACCES)
		return refuse(error, ERROR_PERMISSION, "Cannot run '%s': it is not executable; try chmod +x.", name);
	return refuse(error, cause == ENOENT ? ERROR_NOT_FOUND : ERROR_FAILED, "Cannot run '%s': %s.", name,
	              g_strerror(cause));
}

static bool hear_verdict(const Launch *launch, GError **error)
{
	int verdict = 0;

	TEMP_FAILURE_RETRY(read(launch->gate, &verdict, sizeof verdict));
	return verdict == 0 || refuse_to_run(launch->name, verdict, error);
}

static char *find_program(const char *name, GError **error)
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
		refuse_to_run(shown, errno, error);
	else if (!S_ISREG(status.st_mode))
		g_set_error(error, PROBETOP_ERROR, ERROR_FAILED, "Cannot run '%s': it is %s; give a program.", shown,
		            S_ISDIR(status.st_mode) ? "a directory" : "not a regular file");
	else
		return g_steal_pointer(&path);
	return NULL;
}

static void read_head(const char *path, char head[INTERPRETER_LINE_BYTES + 1])
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length = fd < 0 ? 0 : read(fd, head, INTERPRETER_LINE_BYTES);

	head[MAX(length, 0)] = '\0';
	close_fd(&fd);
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

static char *find_executable(const char *program, const char *shown, GError **error)
{
	g_autofree char *path = g_strdup(program);
	char head[INTERPRETER_LINE_BYTES + 1];

	for (int depth = 0; depth < INTERPRETER_DEPTH; depth++) {
		read_head(path, head);
		if (g_str_has_prefix(head, ELFMAG))
			return realpath(path, NULL) ?: g_steal_pointer(&path);
		if (!g_str_has_prefix(head, "#!"))
			break;
		g_free(path);
		path = find_program(interpreter_in(head + 2), error);
		if (!path) {
			g_prefix_error(error, "The #! line of '%s' is wrong. ", shown);
			return NULL;
		}
	}
	g_set_error(error, PROBETOP_ERROR, ERROR_FAILED,
	            "Cannot run '%s': it is neither a readable program nor a script with a #! line.", shown);
	return NULL;
}

static GStrv command_environment(const User *user, CommandOutput output)
{
	GStrv environment = g_get_environ();

	if (user->through_sudo && user->name) {
		environment = g_environ_setenv(environment, "HOME", user->home, TRUE);
		environment = g_environ_setenv(environment, "USER", user->name, TRUE);
		environment = g_environ_setenv(environment, "LOGNAME", user->name, TRUE);
	}
	/* The Output view shows lines of text, and would spell out colours and cursor movements. */
	return output == OUTPUT_CAPTURED ? g_environ_setenv(environment, "TERM", "dumb", TRUE) : environment;
}

/* A terminal rather than a pipe, so that the command's output is line-buffered. Returns the command's end. */
static int open_terminal(Launch *launch)
{
	struct termios modes;

	launch->terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK);
	if (launch->terminal < 0 || unlockpt(launch->terminal) != 0 || tcgetattr(launch->terminal, &modes) != 0)
		return -1;
	cfmakeraw(&modes);
	tcsetattr(launch->terminal, TCSANOW, &modes);
	return ioctl(launch->terminal, TIOCGPTPEER, O_WRONLY | O_NOCTTY | O_CLOEXEC);
}

/* With signals blocked, so that none of our handlers ever runs in the child. */
static pid_t fork_child(const ChildPlan *plan)
{
	sigset_t all;
	sigset_t former;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &former);

	pid_t pid = fork();

	if (pid == 0)
		run_child(plan);
	pthread_sigmask(SIG_SETMASK, &former, NULL);
	return pid;
}

static bool start_child(Launch *launch, ChildPlan *plan, GError **error)
{
	int ends[2] = {-1, -1};

	if ((plan->output != OUTPUT_CAPTURED || (plan->terminal = open_terminal(launch)) >= 0) &&
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0) {
		launch->gate = ends[0];
		plan->gate = ends[1];
		launch->pid = fork_child(plan);
	}
	if (launch->pid > 0)
		launch->pidfd = (int)syscall(SYS_pidfd_open, launch->pid, 0);

	int cause = errno;

	close_fd(&plan->gate);
	close_fd(&plan->terminal);
	return launch->pidfd >= 0 ? hear_verdict(launch, error) : refuse_to_run(launch->name, cause, error);
}

Launch *launch_hold(const char *const *argv, CommandOutput output, GError **error)
{
	g_autofree char *path = find_program(argv[0], error);

	if (!path)
		return NULL;

	const User *user = user_invoking();
	g_auto(GStrv) environment = command_environment(user, output);
	ChildPlan plan = {path, (char *const *)argv, environment, user, output, .terminal = -1, .gate = -1};
	Launch *launch = g_new(Launch, 1);

	*launch = (Launch){.pidfd = -1, .gate = -1, .terminal = -1, .line = g_string_new(NULL)};
	launch->name = text_escape(argv[0]);
	launch->executable = find_executable(path, launch->name, error);
	if (!launch->executable || !start_child(launch, &plan, error))
		g_clear_pointer(&launch, launch_free);
	return launch;
}

static void *reap_later(void *pid)
{
	TEMP_FAILURE_RETRY(waitpid(GPOINTER_TO_INT(pid), NULL, 0));
	return NULL;
}

/* A command may take its time over SIGTERM, or ignore it; nobody waits for that. */
static void terminate(pid_t pid)
{
	pthread_t reaper;

	kill(pid, SIGTERM);
	kill(pid, SIGCONT);
	if (pthread_create(&reaper, NULL, reap_later, GINT_TO_POINTER(pid)) == 0)
		pthread_detach(reaper);
}

void launch_free(Launch *launch)
{
	if (!launch)
		return;
	if (launch->pid > 0 && !launch->reaped && launch->gate >= 0) {
		kill(launch->pid, SIGKILL);
		reap_later(GINT_TO_POINTER(launch->pid));
	} else if (launch->pid > 0 && !launch->reaped) {
		terminate(launch->pid);
	}
	close_fd(&launch->pidfd);
	close_fd(&launch->gate);
	close_fd(&launch->terminal);
	g_string_free(launch->line, TRUE);
	g_free(launch->name);
	g_free(launch->executable);
	g_free(launch);
}

uint32_t launch_pid(const Launch *launch)
{
	return (uint32_t)launch->pid;
}

const char *launch_executable(const Launch *launch)
{
	return launch->executable;
}

bool launch_release(Launch *launch, GError **error)
{
	if (send(launch->gate, "", 1, MSG_NOSIGNAL) != 1)
		return refuse(error, ERROR_FAILED, "'%s' was ended before it could start.", launch->name);

	bool started = hear_verdict(launch, error);

	close_fd(&launch->gate);
	return started;
}

int launch_exit_fd(const Launch *launch)
{
	return launch->pidfd;
}

bool launch_reap(Launch *launch, int *exit_code, int *signal)
{
	if (!launch->reaped && waitpid(launch->pid, &launch->status, WNOHANG) != launch->pid)
		return false;
	launch->reaped = true;
	*exit_code = WIFEXITED(launch->status) ? WEXITSTATUS(launch->status) : -1;
	*signal = WIFSIGNALED(launch->status) ? WTERMSIG(launch->status) : 0;
	return true;
}

int launch_output_fd(const Launch *launch)
{
	return launch->terminal;
}

static void end_line(Launch *launch, GPtrArray *lines)
{
	GString *raw = launch->line;
	GString *line = g_string_sized_new(raw->len);

	text_append_escaped(line, raw->str, raw->len - (raw->len && raw->str[raw->len - 1] == '\r'));
	if (launch->line_cut)
		g_string_append(line, "... [line cut]");
	g_ptr_array_add(lines, g_string_free(line, FALSE));
	g_string_truncate(raw, 0);
	launch->line_cut = false;
}

static void take_output(Launch *launch, const char *bytes, size_t length, GPtrArray *lines)
{
	for (size_t i = 0; i < length; i++) {
		if (bytes[i] == '\n')
			end_line(launch, lines);
		else if (launch->line->len < LINE_BYTES)
			g_string_append_c(launch->line, bytes[i]);
		else
			launch->line_cut = true;
	}
}

bool launch_read_output(Launch *launch, GPtrArray *lines)
{
	char bytes[4096];

	/* Bounded, or a command that never stops writing would keep the caller here. */
	for (ssize_t total = 0, length; total < READ_BYTES_AT_ONCE; total += length) {
		length = TEMP_FAILURE_RETRY(read(launch->terminal, bytes, sizeof bytes));
		if (length < 0 && errno == EAGAIN)
			break;
		if (length <= 0) {
			if (launch->line->len)
				end_line(launch, lines);
			return false;
		}
		take_output(launch, bytes, (size_t)length, lines);
	}
	return true;
}
