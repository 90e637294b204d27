#include "engine/results/wait_kind.h"

/* By how the names of the kernel's functions begin. The innermost frame that is here decides. */
static const struct {
	const char *kind;
	const char *functions[8];
} KINDS[] = {
	{"futex", {"futex_", "do_futex"}},
	{"epoll", {"ep_poll", "do_epoll_"}},
	{"poll", {"do_sys_poll", "do_poll"}},
	{"select", {"do_select", "core_sys_select"}},
	{"sleep", {"do_nanosleep", "hrtimer_nanosleep"}},
	{"pipe", {"pipe_", "anon_pipe_", "fifo_"}},
	{"accept", {"inet_csk_accept", "unix_accept"}},
	{"socket", {"sk_wait_", "sk_stream_wait_", "unix_", "tcp_", "inet_", "sock_", "__skb_wait_"}},
	{"disk",
     {"io_schedule", "folio_wait_", "jbd2_", "submit_bio_wait", "blk_", "vfs_fsync", "balance_dirty_"}},
	{"terminal", {"n_tty_", "tty_"}},
	{"child", {"do_wait", "kernel_wait", "wait_for_vfork"}},
	{"signal", {"sigsuspend", "do_sigtimedwait", "signalfd_"}},
	{"stopped", {"do_signal_stop", "ptrace_stop", "do_freezer_trap"}},
	{"file lock", {"locks_lock_", "flock_lock_", "fcntl_setlk"}},
	{"semaphore", {"do_semtimedop", "__do_semtimedop"}},
	{"kernel lock", {"rwsem_down_", "__mutex_lock"}},
	{"page fault", {"handle_mm_fault"}},
};

static const char *kind_of_function(const char *function)
{
	for (size_t i = 0; i < G_N_ELEMENTS(KINDS); i++)
		for (const char *const *prefix = KINDS[i].functions; *prefix; prefix++)
			if (**prefix == *function && g_str_has_prefix(function, *prefix))
				return KINDS[i].kind;
	return NULL;
}

/* They are called __x64_sys_read, __arm64_sys_read, __do_sys_read and so on. */
static const char *syscall_of_function(const char *function)
{
	const char *middle = g_str_has_prefix(function, "__") ? strstr(function, "_sys_") : NULL;

	return middle ? middle + strlen("_sys_") : NULL;
}

const char *wait_kind(const Path *path)
{
	const char *kind = NULL;

	for (uint32_t i = 0; i < path->depth && !path->frames[i]->language; i++)
		if (g_str_equal(path->frames[i]->function, GIL_FRAME))
			return "GIL";
	for (uint32_t i = 0; !kind && i < path->depth && path->frames[i]->kernel; i++)
		kind = kind_of_function(path->frames[i]->function) ?: syscall_of_function(path->frames[i]->function);
	return kind;
}
