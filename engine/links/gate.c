#include "engine/links/gate.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <poll.h>
#include <signal.h>
#include <sys/fanotify.h>
#include <sys/prctl.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/system/loop.h"

#define PATIENCE_NS (5 * NS_PER_SECOND)
/* Each takes a descriptor, and the kernel fails an open whose event finds none. */
#define STRANGERS_HELD_MAX 8

struct Gate {
	pid_t keeper;
	int news_fd;
	GSource *news_watch;
	GateListener *listener;
	void *data;
};

typedef struct {
	pid_t parent;
	int fanotify_fd;
	int processes_fd;
	int news_fd;
} Keeper;

static void close_the_rest(const Keeper *keeper)
{
	int last = MAX(MAX(keeper->fanotify_fd, keeper->processes_fd), keeper->news_fd);

	for (int fd = 0; fd < last; fd++)
		if (fd != keeper->fanotify_fd && fd != keeper->processes_fd && fd != keeper->news_fd)
			close(fd);
	closefrom(last + 1);
}

/* Answers one open, unless it is a stranger's: that is reported and left waiting. Ends if either fails. */
static bool admit_next(const Keeper *keeper)
{
	struct fanotify_event_metadata event;
	struct process process;

	/* An opener that is killed takes its event back. */
	if (read(keeper->fanotify_fd, &event, sizeof(event)) != sizeof(event)) {
		if (errno != EAGAIN)
			_exit(EXIT_FAILURE);
		return true;
	}
	if (event.pid != keeper->parent && bpf_map_lookup_elem(keeper->processes_fd, &event.pid, &process) != 0) {
		if (write(keeper->news_fd, &event.pid, sizeof(event.pid)) < 0)
			_exit(EXIT_FAILURE);
		return false;
	}

	struct fanotify_response allow = {.fd = event.fd, .response = FAN_ALLOW};

	if (write(keeper->fanotify_fd, &allow, sizeof(allow)) < 0 && errno != ENOENT)
		_exit(EXIT_FAILURE);
	close(event.fd);
	return true;
}

/* However this process ends, the kernel then allows every open that is waiting. */
G_GNUC_NORETURN static void keep_gate(const Keeper *keeper)
{
	uint64_t deadline_ns = 0;
	sigset_t signals;

	sigfillset(&signals);
	sigprocmask(SIG_SETMASK, &signals, NULL);
	close_the_rest(keeper);
	setsid();
	prctl(PR_SET_NAME, "probetop-gate");
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (int held = 0; getppid() == keeper->parent;) {
		struct pollfd opens = {.fd = held < STRANGERS_HELD_MAX ? keeper->fanotify_fd : -1, .events = POLLIN};
		uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);

		if (held && now_ns >= deadline_ns)
			break;
		if (poll(&opens, 1, held ? (int)((deadline_ns - now_ns) / NS_PER_MS) + 1 : -1) > 0 &&
		    !admit_next(keeper) && held++ == 0)
			deadline_ns = clock_ns(CLOCK_MONOTONIC) + PATIENCE_NS;
	}
	_exit(EXIT_SUCCESS);
}

static void on_news(void *data)
{
	const Gate *gate = data;
	uint32_t pid = 0;
	bool has_stranger = read(gate->news_fd, &pid, sizeof(pid)) == sizeof(pid);

	gate->listener(gate->data, has_stranger ? GATE_HOLDS_STRANGER : GATE_HAS_FAILED, pid);
}

/* Other mounts may reach the file behind an overlay, and their opens pass no mark of ours. */
static bool has_one_way_in(int file_fd)
{
	struct statfs system;

	return fstatfs(file_fd, &system) == 0 && system.f_type != OVERLAYFS_SUPER_MAGIC;
}

/* The kernel opens the file for the keeper too, and where it cannot it would fail the target's opens. */
static bool lets_in(int file_fd)
{
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", file_fd);
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	return fd >= 0 && close(fd) == 0;
}

Gate *gate_new(GMainContext *context, const Programs *programs, int file_fd, GateListener *listener,
               void *data)
{
	int ends[2];

	if (!has_one_way_in(file_fd) || pipe2(ends, O_CLOEXEC) != 0)
		return NULL;

	Keeper keeper = {
		.parent = getpid(),
		.fanotify_fd = fanotify_init(FAN_CLASS_CONTENT | FAN_CLOEXEC | FAN_NONBLOCK, O_RDONLY | O_LARGEFILE),
		.processes_fd = programs_map(programs, "processes").fd,
		.news_fd = ends[1],
	};
	pid_t pid = keeper.fanotify_fd >= 0 ? fork() : -1;

	if (pid == 0)
		keep_gate(&keeper);

	Gate *gate = g_memdup2(&(Gate){pid, ends[0], .listener = listener, .data = data}, sizeof(Gate));
	bool is_marked =
		pid > 0 && fanotify_mark(keeper.fanotify_fd, FAN_MARK_ADD, FAN_OPEN_PERM, file_fd, NULL) == 0;

	close(ends[1]);
	if (keeper.fanotify_fd >= 0)
		close(keeper.fanotify_fd);
	if (!is_marked || !lets_in(file_fd)) {
		gate_free(gate);
		return NULL;
	}
	gate->news_watch = loop_watch(context, gate->news_fd, on_news, gate);
	return gate;
}

void gate_free(Gate *gate)
{
	if (!gate)
		return;
	loop_cancel(&gate->news_watch);
	if (gate->keeper > 0 && kill(gate->keeper, SIGKILL) == 0)
		TEMP_FAILURE_RETRY(waitpid(gate->keeper, NULL, 0));
	close(gate->news_fd);
	g_free(gate);
}
