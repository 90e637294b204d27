#include "engine/links/uprobe_links.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/programs/perf_events.h"
#include "engine/system/arrays.h"

/* Multi links are newer than the oldest libbpf and kernel headers that this builds with. */
#define ATTACH_UPROBE_MULTI 48
#define MULTI_AT_RETURN 1
#define SYSCALL_URETPROBE 335

typedef struct {
	uint32_t program_fd;
	uint32_t target_fd;
	uint32_t attach_type;
	uint32_t link_flags;
	uint64_t path;
	uint64_t offsets;
	uint64_t semaphores;
	uint64_t cookies;
	uint32_t count;
	uint32_t flags;
	uint32_t pid;
	uint32_t padding;
} MultiLinkAttributes;

struct UprobeLink {
	Closer *closer;
	GArray *fds;
	GPtrArray *perf_links;
};

static int create_multi_link(MultiLinkAttributes attributes)
{
	attributes.attach_type = ATTACH_UPROBE_MULTI;
	return (int)syscall(SYS_bpf, BPF_LINK_CREATE, &attributes, sizeof(attributes));
}

UprobeMechanism uprobe_best_mechanism(void)
{
	LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = ATTACH_UPROBE_MULTI);
	int program = program_load_empty(BPF_PROG_TYPE_KPROBE, &options);
	uint64_t offset = 0;
	MultiLinkAttributes on_folder = {
		.program_fd = program, .path = (uintptr_t) "/", .offsets = (uintptr_t)&offset, .count = 1};

	if (program < 0)
		return UPROBE_PERF;

	/* Only a kernel that knows these links gets as far as the path. The filter's fix also refused pid -1. */
	bool exists = create_multi_link(on_folder) < 0 && errno == EBADF;

	on_folder.pid = UINT32_MAX;

	bool filters_by_process = create_multi_link(on_folder) < 0 && errno == EINVAL;

	close(program);
	return exists && filters_by_process ? UPROBE_MULTI : UPROBE_PERF;
}

static void exit_as_reached(G_GNUC_UNUSED int signal)
{
	_exit(EXIT_SUCCESS);
}

/* Whether a child reaches the kernel's code for that call, which fails it or raises SIGILL outside a
 * trampoline. */
static bool child_reaches_return_call(bool through_filter)
{
	struct sock_filter hide_that_call[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYSCALL_URETPROBE, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = {.len = G_N_ELEMENTS(hide_that_call), .filter = hide_that_call};
	pid_t child = fork();
	int status;

	if (child == 0) {
		signal(SIGILL, exit_as_reached);
		if (through_filter && (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
		                       prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0))
			_exit(EXIT_FAILURE);
		_exit(syscall(SYSCALL_URETPROBE) < 0 && (errno == ENOSYS || errno == EPERM) ? EXIT_FAILURE
		                                                                            : EXIT_SUCCESS);
	}
	return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

bool uprobe_returns_are_safe(void)
{
	static enum {
		UNTRIED,
		SAFE,
		UNSAFE
	} verdict;

	if (verdict == UNTRIED) {
		/* Under a filter of our own, a call that seems not to exist may only be hidden. */
		bool safe = child_reaches_return_call(true) ||
		            (prctl(PR_GET_SECCOMP) <= 0 && !child_reaches_return_call(false));

		verdict = safe ? SAFE : UNSAFE;
	}
	return verdict == SAFE;
}

void uprobe_choose_program(struct bpf_object *object, void *data)
{
	const UprobeProgram *choice = data;
	struct bpf_program *program;

	bpf_object__for_each_program(program, object)
	{
		bpf_program__set_autoload(program, g_str_equal(bpf_program__name(program), choice->name));
		if (choice->mechanism == UPROBE_MULTI)
			bpf_program__set_expected_attach_type(program, ATTACH_UPROBE_MULTI);
	}
}

static bool open_multi(UprobeLink *link, const UprobeRequest *request, const char *path)
{
	int fd = create_multi_link((MultiLinkAttributes){
		.program_fd = bpf_program__fd(request->program),
		.path = (uintptr_t)path,
		.offsets = (uintptr_t)request->offsets,
		.semaphores = (uintptr_t)request->semaphores,
		.cookies = (uintptr_t)request->cookies,
		.count = request->count,
		.flags = request->at_return ? MULTI_AT_RETURN : 0,
		.pid = request->thread,
	});

	if (fd >= 0)
		g_array_append_val(link->fds, fd);
	return fd >= 0;
}

static bool open_captured(UprobeLink *link, const UprobeRequest *request, const char *path)
{
	for (uint32_t i = 0; i < request->count; i++) {
		int event = perf_open_uprobe(path, request->offsets[i], request->semaphores[i], request->thread);

		if (event < 0)
			return false;
		g_array_append_val(link->fds, event);
		if (!programs_capture(request->replayed_by, request->captured_as, request->cookies[i], event))
			return false;
	}
	return true;
}

static bool open_perf(UprobeLink *link, const UprobeRequest *request, const char *path)
{
	for (uint32_t i = 0; i < request->count; i++) {
		LIBBPF_OPTS(bpf_uprobe_opts, options, .ref_ctr_offset = request->semaphores[i],
		            .bpf_cookie = request->cookies[i], .retprobe = request->at_return);
		struct bpf_link *one =
			bpf_program__attach_uprobe_opts(request->program, request->thread ? (pid_t)request->thread : -1,
		                                    path, request->offsets[i], &options);

		if (!one)
			return false;
		g_ptr_array_add(link->perf_links, one);
	}
	return true;
}

UprobeLink *uprobe_link_open(const UprobeRequest *request, Closer *closer)
{
	UprobeLink *link = g_new(UprobeLink, 1);
	char path[sizeof("/proc/self/fd/2147483647")];

	*link = (UprobeLink){
		.closer = closer, .fds = g_array_new(FALSE, FALSE, sizeof(int)), .perf_links = g_ptr_array_new()};
	g_snprintf(path, sizeof(path), "/proc/self/fd/%d", request->file_fd);
	if ((request->replayed_by                 ? open_captured
	     : request->mechanism == UPROBE_MULTI ? open_multi
	                                          : open_perf)(link, request, path))
		return link;

	int failure = errno;

	uprobe_link_retire(link);
	errno = failure;
	return NULL;
}

void uprobe_link_retire(UprobeLink *link)
{
	ARRAY_FOREACH (const int, fd, link->fds)
		closer_take_fd(link->closer, *fd);
	g_array_unref(link->fds);
	for (guint i = 0; i < link->perf_links->len; i++)
		closer_take_link(link->closer, link->perf_links->pdata[i]);
	g_ptr_array_unref(link->perf_links);
	g_free(link);
}
