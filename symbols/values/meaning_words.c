/* The words for numbers that have a meaning. */
#include "symbols/cgroups/hierarchy.h"
#include "symbols/values/meanings.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>

#define KERNEL_MINOR_BITS 20
#define FIRST_RESTART_ERROR 512
#define FIRST_REAL_TIME_SIGNAL 32

/* It applies if the bits of `mask` are `value`. A flag of several bits comes before its parts. */
typedef struct {
	const char *name;
	uint32_t value;
	uint32_t mask;
} Word;

#define FLAG(name)                                                                                           \
	{                                                                                                        \
#name, (name), (name)                                                                                \
	}
#define CHOICE(name, mask)                                                                                   \
	{                                                                                                        \
#name, (uint32_t)(name), (mask)                                                                      \
	}
#define CONSTANT(name)                                                                                       \
	{                                                                                                        \
#name, (uint32_t)(name), UINT32_MAX                                                                  \
	}

static const Word open_flags[] = {
	CHOICE(O_RDONLY, O_ACCMODE),
	CHOICE(O_WRONLY, O_ACCMODE),
	CHOICE(O_RDWR, O_ACCMODE),
	FLAG(O_CREAT),
	FLAG(O_EXCL),
	FLAG(O_NOCTTY),
	FLAG(O_TRUNC),
	FLAG(O_APPEND),
	FLAG(O_NONBLOCK),
	FLAG(O_SYNC),
	FLAG(O_DSYNC),
	FLAG(O_ASYNC),
	FLAG(O_DIRECT),
	FLAG(O_TMPFILE),
	FLAG(O_DIRECTORY),
	FLAG(O_NOFOLLOW),
	FLAG(O_NOATIME),
	FLAG(O_CLOEXEC),
	FLAG(O_PATH),
	{0},
};
static const Word protections[] = {
	CONSTANT(PROT_NONE), FLAG(PROT_READ), FLAG(PROT_WRITE), FLAG(PROT_EXEC), {0}};
static const Word map_flags[] = {
	CHOICE(MAP_SHARED, MAP_TYPE),
	CHOICE(MAP_PRIVATE, MAP_TYPE),
	CHOICE(MAP_SHARED_VALIDATE, MAP_TYPE),
	FLAG(MAP_FIXED),
	FLAG(MAP_ANONYMOUS),
	FLAG(MAP_GROWSDOWN),
	FLAG(MAP_DENYWRITE),
	FLAG(MAP_LOCKED),
	FLAG(MAP_NORESERVE),
	FLAG(MAP_POPULATE),
	FLAG(MAP_NONBLOCK),
	FLAG(MAP_STACK),
	FLAG(MAP_HUGETLB),
	FLAG(MAP_FIXED_NOREPLACE),
	{0},
};
static const Word directories[] = {CONSTANT(AT_FDCWD), {0}};
static const Word families[] = {
	CONSTANT(AF_UNSPEC), CONSTANT(AF_UNIX),  CONSTANT(AF_INET), CONSTANT(AF_INET6), CONSTANT(AF_NETLINK),
	CONSTANT(AF_PACKET), CONSTANT(AF_VSOCK), CONSTANT(AF_ALG),  CONSTANT(AF_XDP),   {0},
};

static bool append_words(const Word *words, uint32_t number, GString *out)
{
	size_t start = out->len;
	uint32_t named = 0;
	for (const Word *word = words; word->name; word++) {
		if ((number & word->mask) != word->value || named & word->mask)
			continue;
		g_string_append(out->len > start ? g_string_append_c(out, '|') : out, word->name);
		named |= word->mask;
	}
	if (named && number & ~named)
		g_string_append_printf(out, "|0x%x", number & ~named);
	return named != 0;
}

const char *meaning_error_name(uint64_t error)
{
	static const char *const internal[] = {"ERESTARTSYS", "ERESTARTNOINTR", "ERESTARTNOHAND", "ENOIOCTLCMD",
	                                       "ERESTART_RESTARTBLOCK"};
	if (error >= FIRST_RESTART_ERROR && error < FIRST_RESTART_ERROR + G_N_ELEMENTS(internal))
		return internal[error - FIRST_RESTART_ERROR];
	return error && error <= ERRNO_MAX ? strerrorname_np((int)error) : NULL;
}

static bool append_error(int64_t number, GString *out)
{
	const char *name = meaning_error_name(number < 0 ? -(uint64_t)number : (uint64_t)number);
	if (name)
		g_string_append_printf(out, "%" PRId64 " %s", number, name);
	return name != NULL;
}

static bool append_signal(uint64_t number, GString *out)
{
	const char *name = number && number < FIRST_REAL_TIME_SIGNAL ? sigabbrev_np((int)number) : NULL;
	if (name)
		g_string_append_printf(out, "%" PRIu64 " SIG%s", number, name);
	return name != NULL;
}

static bool append_wait_status(int status, GString *out)
{
	const char *signal = WIFSIGNALED(status) ? sigabbrev_np(WTERMSIG(status)) : NULL;
	if (WIFEXITED(status))
		g_string_append_printf(out, "exit %d", WEXITSTATUS(status));
	else if (signal)
		g_string_append_printf(out, "SIG%s%s", signal, WCOREDUMP(status) ? ", core dumped" : "");
	return WIFEXITED(status) || signal;
}

void meaning_append_ip(const void *bytes, size_t size, GString *out)
{
	char text[INET6_ADDRSTRLEN];
	g_string_append(out,
	                inet_ntop(size == sizeof(struct in_addr) ? AF_INET : AF_INET6, bytes, text, sizeof text));
}

bool meaning_append(Meaning meaning, uint64_t number, GString *out)
{
	uint32_t low = (uint32_t)number;
	switch (meaning) {
	case MEANING_ERRNO:
		return append_error((int64_t)number, out);
	case MEANING_RESULT:
		return (int64_t)number < 0 && append_error((int64_t)number, out);
	case MEANING_SIGNAL:
		return append_signal(number, out);
	case MEANING_WAIT_STATUS:
		return append_wait_status((int)low, out);
	case MEANING_OPEN_FLAGS:
		return append_words(open_flags, low, out);
	case MEANING_PROTECTION:
		return append_words(protections, low, out);
	case MEANING_MAP_FLAGS:
		return append_words(map_flags, low, out);
	case MEANING_DIRECTORY_FD:
		return append_words(directories, low, out);
	case MEANING_ADDRESS_FAMILY:
		return append_words(families, low, out);
	case MEANING_FILE_MODE:
		g_string_append_printf(out, "%#o", low);
		return true;
	case MEANING_PORT:
		g_string_append_printf(out, "htons(%u)", ntohs((uint16_t)number));
		return true;
	case MEANING_IP:
		meaning_append_ip(&low, sizeof low, out);
		return true;
	case MEANING_KERNEL_DEVICE:
		g_string_append_printf(out, "%u:%u", low >> KERNEL_MINOR_BITS, low % (1U << KERNEL_MINOR_BITS));
		return true;
	case MEANING_USER_DEVICE:
		g_string_append_printf(out, "%u:%u", major(number), minor(number));
		return true;
	case MEANING_FAILURE:
		g_string_append(out, number ? "failed" : "ok");
		return true;
	default:
		return false;
	}
}

static bool parse_device(bool is_kernels, const char *text, uint64_t *number)
{
	g_auto(GStrv) parts = g_strsplit(text, ":", 2);
	guint64 high, low;
	if (g_strv_length(parts) != 2 || !g_ascii_string_to_unsigned(parts[0], 10, 0, 0xfff, &high, NULL) ||
	    !g_ascii_string_to_unsigned(parts[1], 10, 0, (1U << KERNEL_MINOR_BITS) - 1, &low, NULL))
		return false;
	*number = is_kernels ? high << KERNEL_MINOR_BITS | low : makedev(high, low);
	return true;
}

bool meaning_parse(Meaning meaning, const char *text, uint64_t *number)
{
	struct in_addr address;
	if (meaning == MEANING_KERNEL_DEVICE || meaning == MEANING_USER_DEVICE)
		return parse_device(meaning == MEANING_KERNEL_DEVICE, text, number);
	if (meaning == MEANING_CGROUP) {
		g_autofree char *path = cgroup_resolve(text, NULL);
		return path && cgroup_find_id(path, number);
	}
	if (meaning != MEANING_IP || inet_pton(AF_INET, text, &address) != 1)
		return false;
	*number = address.s_addr;
	return true;
}
