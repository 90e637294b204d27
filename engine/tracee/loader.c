#include "engine/tracee/loader.h"

#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/system/loop.h"

#define PATIENCE_NS (5 * NS_PER_SECOND)
#define POLL_US 20
#define SYSCALL_STOP (SIGTRAP | 0x80)
#define EXEC_STOP (SIGTRAP | PTRACE_EVENT_EXEC << 8)

bool loader_seize(uint32_t pid)
{
	return ptrace(PTRACE_SEIZE, (pid_t)pid, NULL, (uintptr_t)(PTRACE_O_TRACEEXEC | PTRACE_O_TRACESYSGOOD)) ==
	       0;
}

/* The system calls with which the loaders of glibc and musl, and a static program's start-up code, get ready.
 */
static bool is_loading(const struct __ptrace_syscall_info *call)
{
	static const uint64_t usual[] = {
		SYS_brk,
		SYS_mmap,
		SYS_munmap,
		SYS_mprotect,
		SYS_openat,
		SYS_close,
		SYS_pread64,
		SYS_fstat,
		SYS_newfstatat,
		SYS_statx,
		SYS_faccessat,
		SYS_readlinkat,
		SYS_getcwd,
		SYS_fcntl,
		SYS_uname,
		SYS_prlimit64,
		SYS_getrandom,
		SYS_rseq,
		SYS_prctl,
		SYS_set_tid_address,
		SYS_set_robust_list,
#ifdef SYS_open
		SYS_open,
		SYS_stat,
		SYS_access,
		SYS_readlink,
		SYS_arch_prctl,
#endif
	};

	for (size_t i = 0; i < G_N_ELEMENTS(usual); i++)
		if (call->entry.nr == usual[i])
			return true;
	return call->entry.nr == SYS_read && call->entry.args[0] > STDERR_FILENO;
}

/* Why it has stopped, or 0 if it has ended. It is never reaped here. Past the deadline it is made to stop. */
static int await_stop(pid_t pid, uint64_t deadline_ns)
{
	for (siginfo_t stop = {0};; g_usleep(POLL_US)) {
		if (waitid(P_PID, (id_t)pid, &stop, WSTOPPED | WNOHANG) != 0)
			return 0;
		if (stop.si_pid)
			return stop.si_status;
		if (loop_now_ns() > deadline_ns)
			ptrace(PTRACE_INTERRUPT, pid, NULL, NULL);
	}
}

void loader_follow(uint32_t pid, LoaderStep *step, void *data)
{
	uint64_t deadline_ns = loop_now_ns() + PATIENCE_NS;
	bool is_protecting = false;
	int stop;

	while ((stop = await_stop((pid_t)pid, deadline_ns)) == EXEC_STOP || stop == SYSCALL_STOP) {
		struct __ptrace_syscall_info call = {0};

		if (ptrace(PTRACE_GET_SYSCALL_INFO, (pid_t)pid, sizeof(call), &call) < 0)
			break;
		if (call.op == PTRACE_SYSCALL_INFO_ENTRY ? !is_loading(&call) : is_protecting && step(data, pid))
			break;
		is_protecting = call.op == PTRACE_SYSCALL_INFO_ENTRY && call.entry.nr == SYS_mprotect;
		ptrace(PTRACE_SYSCALL, (pid_t)pid, NULL, NULL);
	}
	/* A stop with a plain signal's number was for that signal, which is passed on. */
	ptrace(PTRACE_DETACH, (pid_t)pid, NULL, (uintptr_t)(stop < NSIG ? stop : 0));
}
