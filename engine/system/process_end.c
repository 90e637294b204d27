#include "engine/system/process_end.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "engine/system/procfs.h"

#define LOOK_EVERY_MS 50

typedef struct {
	uint32_t pid;
	int fd;
} Lookout;

/* It also ends when the other end of its socket is closed. */
static void *look_out(void *data)
{
	g_autofree Lookout *lookout = data;

	while (procfs_may_have_threads(lookout->pid) &&
	       poll(&(struct pollfd){.fd = lookout->fd, .events = POLLIN}, 1, LOOK_EVERY_MS) <= 0)
		;
	shutdown(lookout->fd, SHUT_WR);
	close(lookout->fd);
	return NULL;
}

/* Linux has descriptors for processes since 5.3. Before that, a thread looks at /proc. */
int process_end_open(uint32_t pid)
{
	int ends[2], fd = (int)syscall(SYS_pidfd_open, pid, 0);

	if (fd >= 0 || errno != ENOSYS)
		return fd;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return -1;
	g_thread_unref(g_thread_new("lookout", look_out, g_memdup2(&(Lookout){pid, ends[1]}, sizeof(Lookout))));
	return ends[0];
}
