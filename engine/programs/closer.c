#include "engine/programs/closer.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/system/procfs.h"
#include "engine/system/worker.h"

/* Most of the time goes on grace periods, which threads can share. */
#define CLOSING_THREADS 64
#define BACKLOG_WORTH_WAITING_FOR (2 * CLOSING_THREADS)

struct Closer {
	Worker *worker;
	Progress *progress;
};

typedef struct {
	Progress *progress;
	struct bpf_link *link; /* or NULL, and then it is the descriptor */
	int fd;
} Closing;

Closer *closer_new(GMainContext *context, Progress *progress)
{
	Closer *closer = g_new(Closer, 1);

	closer->worker = worker_new(context, CLOSING_THREADS);
	closer->progress = progress;
	return closer;
}

/* Keeps its share of the descriptors until the pipe is closed. */
G_GNUC_NORETURN static void run_orphan(const GArray *fds, guint share, int pipe_fd)
{
	char byte;

	for (guint i = 0; i < fds->len; i++)
		if (i % CLOSING_THREADS != share && g_array_index(fds, int, i) != pipe_fd)
			close(g_array_index(fds, int, i));
	while (read(pipe_fd, &byte, 1) < 0 && errno == EINTR)
		;
	_exit(0);
}

/*
 * Leaves copies of our descriptors with orphans, which exit when the returned one is closed. Only the last
 * close of a link waits for the kernel, so ours then return at once, and theirs go on side by side.
 */
static int leave_descriptors_to_orphans(void)
{
	g_autoptr(GArray) fds = procfs_list_own_fds();
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) != 0)
		return -1;

	pid_t child = fork();

	if (child == 0) {
		close(ends[1]);
		for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
			close(fd);
		setsid();
		for (guint share = 0; share < CLOSING_THREADS; share++)
			if (_Fork() == 0)
				run_orphan(fds, share, ends[0]);
		_exit(0);
	}
	if (child > 0)
		waitpid(child, NULL, 0);
	close(ends[0]);
	return ends[1];
}

void closer_free(Closer *closer)
{
	bool is_long = worker_backlog(closer->worker) > BACKLOG_WORTH_WAITING_FOR;
	int orphan = is_long ? leave_descriptors_to_orphans() : -1;

	worker_free(closer->worker);
	if (orphan >= 0)
		close(orphan);
	g_free(closer);
}

static void close_one(void *job)
{
	g_autofree Closing *closing = job;

	if (closing->link)
		bpf_link__destroy(closing->link);
	else
		close(closing->fd);
	progress_dequeue(closing->progress);
}

static void take(Closer *closer, struct bpf_link *link, int fd)
{
	Closing closing = {closer->progress, link, fd};

	progress_enqueue(closer->progress, "detaching");
	worker_submit(closer->worker, close_one, NULL, g_memdup2(&closing, sizeof(closing)));
}

void closer_take_fd(Closer *closer, int fd)
{
	take(closer, NULL, fd);
}

void closer_take_link(Closer *closer, struct bpf_link *link)
{
	take(closer, link, -1);
}

void closer_wait(Closer *closer)
{
	worker_wait(closer->worker);
}

bool closer_is_busy(const Closer *closer)
{
	return worker_backlog(closer->worker) > 0;
}

bool closer_is_behind(const Closer *closer)
{
	return worker_backlog(closer->worker) >= CLOSING_THREADS;
}
