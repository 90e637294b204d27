#include "engine/launch/launch.h"

#include "engine/launch/executable.h"
#include "engine/launch/inheritance.h"
#include "engine/launch/relay.h"
#include "engine/system/process_end.h"
#include "engine/system/user.h"
#include "symbols/error.h"
#include "symbols/text.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#define READ_BYTES_AT_ONCE (256 * 1024)
#define CANNOT_RUN 127

struct Launch {
	pid_t pid;
	int pidfd;
	int gate; /* carries the word to go one way, and an errno the other; -1 once released */
	pid_t relay;
	int output; /* the socket from the relay; -1 if the output is not captured */
	uint64_t lines_dropped;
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

static void close_fd(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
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

/* The child sends 0 when it is ready to be held, and an errno whenever it fails. */
G_GNUC_NORETURN static void run_child(const ChildPlan *plan)
{
	int verdict = 0;
	char go;

	if (redirect(plan) && become(plan->user) && access(plan->path, X_OK) == 0) {
		inheritance_restore_fds(plan->gate);
		inheritance_restore_limits();
		inheritance_restore_signals();
		if (write(plan->gate, &verdict, sizeof verdict) < 0 ||
		    TEMP_FAILURE_RETRY(read(plan->gate, &go, 1)) != 1)
			_exit(CANNOT_RUN);
		execve(plan->path, plan->argv, plan->environment);
	}
	verdict = errno;
	send(plan->gate, &verdict, sizeof verdict, MSG_NOSIGNAL);
	_exit(CANNOT_RUN);
}

static bool hear_verdict(const Launch *launch, GError **error)
{
	int verdict = 0;

	TEMP_FAILURE_RETRY(read(launch->gate, &verdict, sizeof verdict));
	return verdict == 0 || executable_refuse(launch->name, verdict, error);
}

static GStrv command_environment(const User *user, CommandOutput output)
{
	GStrv environment = inheritance_environment();

	if (user->through_sudo && user->name) {
		environment = g_environ_setenv(environment, "HOME", user->home, TRUE);
		environment = g_environ_setenv(environment, "USER", user->name, TRUE);
		environment = g_environ_setenv(environment, "LOGNAME", user->name, TRUE);
	}
	/* The Output view shows lines of text, and would spell out colours and cursor movements. */
	return output == OUTPUT_CAPTURED ? g_environ_setenv(environment, "TERM", "dumb", TRUE) : environment;
}

/* With signals blocked in the child, so that none of our handlers ever runs there. */
static pid_t fork_blocked(void)
{
	sigset_t all;
	sigset_t former;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &former);

	pid_t pid = fork();

	if (pid != 0)
		pthread_sigmask(SIG_SETMASK, &former, NULL);
	return pid;
}

/* A terminal rather than a pipe, so that the command's output is line-buffered. Gives both of its ends. */
static bool open_terminal(int *master, ChildPlan *plan)
{
	struct termios modes;

	*master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
	if (*master < 0 || unlockpt(*master) != 0 || tcgetattr(*master, &modes) != 0)
		return false;
	cfmakeraw(&modes);
	tcsetattr(*master, TCSANOW, &modes);
	plan->terminal = ioctl(*master, TIOCGPTPEER, O_WRONLY | O_NOCTTY | O_CLOEXEC);
	/* Only its owner can open it again, as /dev/stderr. */
	return plan->terminal >= 0 &&
	       (!plan->user->through_sudo || fchown(plan->terminal, plan->user->uid, -1) == 0);
}

static bool start_command(Launch *launch, ChildPlan *plan)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return false;
	launch->gate = ends[0];
	plan->gate = ends[1];
	launch->pid = fork_blocked();
	if (launch->pid == 0)
		run_child(plan);
	if (launch->pid > 0)
		launch->pidfd = process_end_open((uint32_t)launch->pid);
	return launch->pidfd >= 0;
}

static bool start_relay(Launch *launch, int master)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) != 0)
		return false;
	launch->output = ends[0];
	launch->relay = fork_blocked();
	if (launch->relay == 0)
		relay_run(master, ends[1]);
	close(ends[1]);
	return launch->relay > 0 &&
	       TEMP_FAILURE_RETRY(poll(&(struct pollfd){.fd = ends[0], .events = POLLIN}, 1, -1)) == 1;
}

static bool start_children(Launch *launch, ChildPlan *plan, GError **error)
{
	int master = -1;
	bool started =
		plan->output == OUTPUT_CAPTURED
			? open_terminal(&master, plan) && start_command(launch, plan) && start_relay(launch, master)
			: start_command(launch, plan);
	int cause = errno;

	close_fd(&master);
	close_fd(&plan->gate);
	close_fd(&plan->terminal);
	return started ? hear_verdict(launch, error) : executable_refuse(launch->name, cause, error);
}

Launch *launch_hold(const char *const *argv, CommandOutput output, GError **error)
{
	g_autofree char *path = executable_locate(argv[0], error);

	if (!path)
		return NULL;

	const User *user = user_invoking();
	g_auto(GStrv) environment = command_environment(user, output);
	ChildPlan plan = {path, (char *const *)argv, environment, user, output, .terminal = -1, .gate = -1};
	Launch *launch = g_new(Launch, 1);

	*launch = (Launch){.pidfd = -1, .gate = -1, .output = -1, .line = g_string_new(NULL)};
	launch->name = text_escape(argv[0]);
	launch->executable = executable_resolve(path, launch->name, error);
	if (!launch->executable || !start_children(launch, &plan, error))
		g_clear_pointer(&launch, launch_free);
	return launch;
}

static void *reap(void *pid)
{
	TEMP_FAILURE_RETRY(waitpid(GPOINTER_TO_INT(pid), NULL, 0));
	return NULL;
}

/* A command may take its time over SIGTERM, or ignore it; nobody waits for that. */
static void reap_later(pid_t pid)
{
	pthread_t reaper;

	if (pthread_create(&reaper, NULL, reap, GINT_TO_POINTER(pid)) == 0)
		pthread_detach(reaper);
}

void launch_free(Launch *launch)
{
	if (!launch)
		return;
	if (launch->pid > 0 && !launch->reaped && launch->gate >= 0) {
		kill(launch->pid, SIGKILL);
		reap(GINT_TO_POINTER(launch->pid));
	} else if (launch->pid > 0 && !launch->reaped) {
		kill(launch->pid, SIGTERM);
		kill(launch->pid, SIGCONT);
		reap_later(launch->pid);
	}
	if (launch->relay > 0)
		reap_later(launch->relay);
	close_fd(&launch->pidfd);
	close_fd(&launch->gate);
	close_fd(&launch->output);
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
	return launch->output;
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
		else if (launch->line->len < RELAY_LINE_BYTES)
			g_string_append_c(launch->line, bytes[i]);
		else
			launch->line_cut = true;
	}
}

/* The lines before a gap go too, so that those that are kept are always the latest, without a hole. */
static void skip_gap(Launch *launch, uint64_t missing, GPtrArray *lines)
{
	launch->lines_dropped += lines->len + missing;
	g_ptr_array_set_size(lines, 0);
	g_string_truncate(launch->line, 0);
	launch->line_cut = false;
}

bool launch_read_output(Launch *launch, GPtrArray *lines)
{
	RelayPacket packet;

	/* Bounded, or a command that never stops writing would keep the caller here. */
	for (ssize_t total = 0, length; total < READ_BYTES_AT_ONCE; total += length) {
		length = TEMP_FAILURE_RETRY(read(launch->output, &packet, sizeof packet));
		if (length < 0 && errno == EAGAIN)
			break;
		if (length <= 0) {
			if (launch->line->len)
				end_line(launch, lines);
			return false;
		}
		if (packet.lines_dropped)
			skip_gap(launch, packet.lines_dropped, lines);
		take_output(launch, packet.text, (size_t)length - offsetof(RelayPacket, text), lines);
	}
	return true;
}

uint64_t launch_take_dropped(Launch *launch)
{
	uint64_t dropped = launch->lines_dropped;

	launch->lines_dropped = 0;
	return dropped;
}
