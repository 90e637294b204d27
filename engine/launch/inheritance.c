#include "engine/launch/inheritance.h"

#include "engine/system/procfs.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Signals are read and set by system calls, since the C library hides those that it reserves for threads. */
typedef uint64_t KernelSignalSet;

typedef struct {
	void (*handler)(int);
	unsigned long flags;
	void (*restorer)(void);
	KernelSignalSet mask;
} KernelSignalAction;

static struct {
	bool is_recorded;
	bool ignored[NSIG]; /* no other disposition survives an exec */
	KernelSignalSet blocked;
	struct rlimit limits[RLIM_NLIMITS];
	GArray *fds; /* rising, as in `probetop -- diff <(a) <(b)` */
	GStrv environment;
} start;

void inheritance_record(void)
{
	for (int number = 1; number < NSIG; number++) {
		KernelSignalAction action = {0};

		syscall(SYS_rt_sigaction, number, NULL, &action, sizeof(KernelSignalSet));
		start.ignored[number] = action.handler == SIG_IGN;
	}
	syscall(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &start.blocked, sizeof(KernelSignalSet));
	for (int resource = 0; resource < RLIM_NLIMITS; resource++)
		getrlimit(resource, &start.limits[resource]);
	start.fds = procfs_list_own_fds();
	start.environment = g_get_environ();
	start.is_recorded = true;
}

GStrv inheritance_environment(void)
{
	return start.is_recorded ? g_strdupv(start.environment) : g_get_environ();
}

void inheritance_restore_signals(void)
{
	for (int number = 1; number < NSIG; number++) {
		KernelSignalAction action = {.handler = start.ignored[number] ? SIG_IGN : SIG_DFL};

		syscall(SYS_rt_sigaction, number, &action, NULL, sizeof(KernelSignalSet));
	}
	syscall(SYS_rt_sigprocmask, SIG_SETMASK, &start.blocked, NULL, sizeof(KernelSignalSet));
}

void inheritance_restore_limits(void)
{
	for (int resource = 0; start.is_recorded && resource < RLIM_NLIMITS; resource++)
		setrlimit(resource, &start.limits[resource]);
}

static void close_between(int first, int last, int spared)
{
	for (int fd = first; fd <= last; fd++)
		if (fd != spared)
			close(fd);
}

void inheritance_restore_fds(int spared)
{
	int first = STDERR_FILENO + 1;

	for (guint i = 0; start.fds && i < start.fds->len; i++) {
		int fd = g_array_index(start.fds, int, i);

		if (fd >= first) {
			close_between(first, fd - 1, spared);
			first = fd + 1;
		}
	}
	close_between(first, spared, spared);
	closefrom(MAX(first, spared + 1));
}
