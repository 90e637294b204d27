#include "symbols/values/system_constants.h"

#include "symbols/spelling.h"

#include <errno.h>
#include <linux/fcntl.h> /* the C library's has 0 for O_LARGEFILE */
#include <linux/futex.h>
#include <linux/mman.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define ERRNO_MAX 255
#define C(name)                                                                                              \
	{                                                                                                        \
#name, name                                                                                          \
	}

// clang-format off
static const struct {
	const char *name;
	int64_t number;
} CONSTANTS[] = {
	/* The C library names the other errors and signals. Those from 512 are seen only inside the kernel. */
	C(EWOULDBLOCK), C(ENOTSUP), C(EDEADLOCK), C(SIGIO), C(SIGIOT),
	{"ERESTARTSYS", 512}, {"ERESTARTNOINTR", 513}, {"ERESTARTNOHAND", 514}, {"ENOIOCTLCMD", 515},
	{"ERESTART_RESTARTBLOCK", 516}, {"EPROBE_DEFER", 517}, {"ENOTSUPP", 524}, {"EIOCBQUEUED", 529},
	{"MAP_FAILED", -1},
	C(O_ACCMODE), C(O_RDONLY), C(O_WRONLY), C(O_RDWR), C(O_CREAT), C(O_EXCL), C(O_NOCTTY), C(O_TRUNC),
	C(O_APPEND), C(O_NONBLOCK), C(O_NDELAY), C(O_DSYNC), C(O_SYNC), C(O_DIRECT), C(O_LARGEFILE),
	C(O_DIRECTORY), C(O_NOFOLLOW), C(O_NOATIME), C(O_CLOEXEC), C(O_PATH), C(O_TMPFILE),
	C(AT_FDCWD), C(AT_SYMLINK_NOFOLLOW), C(AT_SYMLINK_FOLLOW), C(AT_REMOVEDIR), C(AT_EACCESS),
	C(AT_NO_AUTOMOUNT), C(AT_EMPTY_PATH),
	C(F_DUPFD), C(F_DUPFD_CLOEXEC), C(F_GETFD), C(F_SETFD), C(F_GETFL), C(F_SETFL), C(F_GETLK), C(F_SETLK),
	C(F_SETLKW), C(F_OFD_GETLK), C(F_OFD_SETLK), C(F_OFD_SETLKW), C(F_GETOWN), C(F_SETOWN), C(F_RDLCK),
	C(F_WRLCK), C(F_UNLCK), C(FD_CLOEXEC), C(LOCK_SH), C(LOCK_EX), C(LOCK_NB), C(LOCK_UN),
	C(SEEK_SET), C(SEEK_CUR), C(SEEK_END), C(SEEK_DATA), C(SEEK_HOLE), C(F_OK), C(R_OK), C(W_OK), C(X_OK),
	C(STDIN_FILENO), C(STDOUT_FILENO), C(STDERR_FILENO),
	C(S_IFMT), C(S_IFREG), C(S_IFDIR), C(S_IFLNK), C(S_IFCHR), C(S_IFBLK), C(S_IFIFO), C(S_IFSOCK),
	C(S_ISUID), C(S_ISGID), C(S_ISVTX), C(S_IRWXU), C(S_IRUSR), C(S_IWUSR), C(S_IXUSR), C(S_IRWXG),
	C(S_IRGRP), C(S_IWGRP), C(S_IXGRP), C(S_IRWXO), C(S_IROTH), C(S_IWOTH), C(S_IXOTH),
	C(PROT_NONE), C(PROT_READ), C(PROT_WRITE), C(PROT_EXEC), C(MAP_SHARED), C(MAP_PRIVATE),
	C(MAP_SHARED_VALIDATE), C(MAP_TYPE), C(MAP_FIXED), C(MAP_FIXED_NOREPLACE), C(MAP_ANONYMOUS),
	C(MAP_GROWSDOWN), C(MAP_DENYWRITE), C(MAP_LOCKED), C(MAP_NORESERVE), C(MAP_POPULATE), C(MAP_NONBLOCK),
	C(MAP_STACK), C(MAP_HUGETLB), C(MAP_SYNC),
	C(MADV_NORMAL), C(MADV_RANDOM), C(MADV_SEQUENTIAL), C(MADV_WILLNEED), C(MADV_DONTNEED), C(MADV_FREE),
	C(MADV_REMOVE), C(MADV_DONTFORK), C(MADV_DOFORK), C(MADV_HUGEPAGE), C(MADV_NOHUGEPAGE),
	C(MADV_DONTDUMP), C(MADV_DODUMP), C(MS_ASYNC), C(MS_SYNC), C(MS_INVALIDATE), C(MREMAP_MAYMOVE),
	C(MREMAP_FIXED),
	C(AF_UNSPEC), C(AF_UNIX), C(AF_LOCAL), C(AF_INET), C(AF_INET6), C(AF_NETLINK), C(AF_PACKET),
	C(AF_BRIDGE), C(AF_CAN), C(AF_TIPC), C(AF_BLUETOOTH), C(AF_ALG), C(AF_VSOCK), C(AF_XDP), C(PF_UNSPEC),
	C(PF_UNIX), C(PF_LOCAL), C(PF_INET), C(PF_INET6), C(PF_NETLINK), C(PF_PACKET),
	C(SOCK_STREAM), C(SOCK_DGRAM), C(SOCK_RAW), C(SOCK_SEQPACKET), C(SOCK_NONBLOCK), C(SOCK_CLOEXEC),
	C(IPPROTO_IP), C(IPPROTO_ICMP), C(IPPROTO_TCP), C(IPPROTO_UDP), C(IPPROTO_IPV6), C(IPPROTO_ICMPV6),
	C(IPPROTO_SCTP), C(IPPROTO_RAW), C(SHUT_RD), C(SHUT_WR), C(SHUT_RDWR),
	C(MSG_OOB), C(MSG_PEEK), C(MSG_TRUNC), C(MSG_CTRUNC), C(MSG_DONTWAIT), C(MSG_EOR), C(MSG_WAITALL),
	C(MSG_ERRQUEUE), C(MSG_NOSIGNAL), C(MSG_MORE), C(MSG_ZEROCOPY), C(MSG_FASTOPEN), C(MSG_CMSG_CLOEXEC),
	C(SOL_SOCKET), C(SOL_TCP), C(SO_REUSEADDR), C(SO_REUSEPORT), C(SO_TYPE), C(SO_ERROR), C(SO_BROADCAST),
	C(SO_SNDBUF), C(SO_RCVBUF), C(SO_KEEPALIVE), C(SO_LINGER), C(SO_RCVTIMEO), C(SO_SNDTIMEO),
	C(TCP_NODELAY), C(TCP_CORK), C(TCP_KEEPIDLE), C(TCP_KEEPINTVL), C(TCP_KEEPCNT), C(TCP_QUICKACK),
	C(TCP_ESTABLISHED), C(TCP_SYN_SENT), C(TCP_SYN_RECV), C(TCP_FIN_WAIT1), C(TCP_FIN_WAIT2),
	C(TCP_TIME_WAIT), C(TCP_CLOSE), C(TCP_CLOSE_WAIT), C(TCP_LAST_ACK), C(TCP_LISTEN), C(TCP_CLOSING),
	C(POLLIN), C(POLLPRI), C(POLLOUT), C(POLLERR), C(POLLHUP), C(POLLNVAL), C(POLLRDHUP), C(EPOLLIN),
	C(EPOLLPRI), C(EPOLLOUT), C(EPOLLERR), C(EPOLLHUP), C(EPOLLRDHUP), C(EPOLLEXCLUSIVE), C(EPOLLONESHOT),
	C(EPOLLET), C(EPOLL_CTL_ADD), C(EPOLL_CTL_DEL), C(EPOLL_CTL_MOD),
	C(CLONE_VM), C(CLONE_FS), C(CLONE_FILES), C(CLONE_SIGHAND), C(CLONE_PIDFD), C(CLONE_VFORK),
	C(CLONE_PARENT), C(CLONE_THREAD), C(CLONE_SETTLS), C(CLONE_NEWNS), C(CLONE_NEWCGROUP), C(CLONE_NEWUTS),
	C(CLONE_NEWIPC), C(CLONE_NEWUSER), C(CLONE_NEWPID), C(CLONE_NEWNET), C(WNOHANG), C(WUNTRACED),
	C(WEXITED), C(WCONTINUED),
	C(FUTEX_WAIT), C(FUTEX_WAKE), C(FUTEX_REQUEUE), C(FUTEX_CMP_REQUEUE), C(FUTEX_WAKE_OP),
	C(FUTEX_LOCK_PI), C(FUTEX_UNLOCK_PI), C(FUTEX_WAIT_BITSET), C(FUTEX_WAKE_BITSET), C(FUTEX_PRIVATE_FLAG),
	C(FUTEX_CLOCK_REALTIME), C(FUTEX_CMD_MASK), C(FUTEX_WAIT_PRIVATE), C(FUTEX_WAKE_PRIVATE),
	C(FUTEX_WAIT_BITSET_PRIVATE),
	C(CLOCK_REALTIME), C(CLOCK_MONOTONIC), C(CLOCK_PROCESS_CPUTIME_ID), C(CLOCK_THREAD_CPUTIME_ID),
	C(CLOCK_MONOTONIC_RAW), C(CLOCK_REALTIME_COARSE), C(CLOCK_MONOTONIC_COARSE), C(CLOCK_BOOTTIME),
	C(SIG_BLOCK), C(SIG_UNBLOCK), C(SIG_SETMASK), C(SA_SIGINFO), C(SA_ONSTACK), C(SA_RESTART),
	C(SA_NODEFER), C(RLIMIT_CPU), C(RLIMIT_FSIZE), C(RLIMIT_DATA), C(RLIMIT_STACK), C(RLIMIT_CORE),
	C(RLIMIT_NOFILE), C(RLIMIT_AS), C(RLIMIT_NPROC), C(RLIMIT_MEMLOCK),
};
// clang-format on

typedef struct {
	GPtrArray *names;
	GArray *numbers; /* int64_t, for each name */
} Table;

static void add(Table *table, const char *prefix, const char *name, int64_t number)
{
	if (!name || g_ascii_isdigit(*name))
		return;
	g_ptr_array_add(table->names, g_strconcat(prefix, name, NULL));
	g_array_append_val(table->numbers, number);
}

static void *table_new(G_GNUC_UNUSED void *data)
{
	Table *table = g_new(Table, 1);

	*table = (Table){g_ptr_array_new(), g_array_new(FALSE, FALSE, sizeof(int64_t))};
	for (int number = 1; number <= ERRNO_MAX; number++)
		add(table, "", strerrorname_np(number), number);
	for (int number = 1; number < NSIG; number++)
		add(table, "SIG", sigabbrev_np(number), number);
	for (size_t i = 0; i < G_N_ELEMENTS(CONSTANTS); i++)
		add(table, "", CONSTANTS[i].name, CONSTANTS[i].number);
	return table;
}

static const Table *table_get(void)
{
	static GOnce once = G_ONCE_INIT;

	return g_once(&once, table_new, NULL);
}

bool system_constant_find(const char *name, int64_t *number)
{
	const Table *table = table_get();
	guint index;

	if (!g_ptr_array_find_with_equal_func(table->names, name, g_str_equal, &index))
		return false;
	*number = g_array_index(table->numbers, int64_t, index);
	return true;
}

const char *system_constant_nearest(const char *typed)
{
	return spelling_nearest(typed, table_get()->names);
}

const GPtrArray *system_constant_names(void)
{
	return table_get()->names;
}
