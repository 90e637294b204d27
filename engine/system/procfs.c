#include "engine/system/procfs.h"

#include "engine/system/cause.h"
#include "engine/system/shell.h"
#include "symbols/error.h"
#include "symbols/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "engine/system/clock.h"

#define PF_EXITING 0x4
#define PF_SIGNALED 0x400
#define PF_KTHREAD 0x00200000
#define COMM_LENGTH 15
#define NAMESAKES_LISTED 6

/* The fields of /proc/PID/stat, counted from the one after the name. */
enum {
	STAT_STATE = 0,
	STAT_PARENT = 1,
	STAT_FLAGS = 6,
	STAT_USER_TICKS = 11,
	STAT_SYSTEM_TICKS = 12,
	STAT_THREADS = 17,
	STAT_STARTED_TICKS = 19,
	STAT_RESIDENT_PAGES = 21,
	STAT_CODE_END = 24,
	STAT_STACK_START = 25,
	STAT_PENDING_SIGNALS = 28,
};

static _Atomic int shortage;

static bool is_gone(int number)
{
	return number == ENOENT || number == ESRCH;
}

static bool is_shortage(int number)
{
	return number == EMFILE || number == ENFILE || number == ENOMEM;
}

void procfs_note_failure(void)
{
	if (is_shortage(errno))
		shortage = errno;
}

int procfs_take_shortage(void)
{
	return atomic_exchange(&shortage, 0);
}

static bool has_directory(uint32_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%u", pid);

	return access(path, F_OK) == 0;
}

bool procfs_explain(uint32_t pid, int number, GError **error)
{
	if (number == EACCES || number == EPERM)
		return refuse(error, ERROR_PERMISSION, "You may not inspect process %u; run probetop with sudo.",
		              pid);
	if (!is_gone(number))
		return refuse(error, ERROR_FAILED, "Cannot inspect process %u: %s.", pid, cause_describe(number));
	if (access("/proc/self/stat", F_OK) != 0)
		return refuse(error, ERROR_FAILED,
		              "Cannot inspect process %u: /proc is not mounted for this pid namespace.", pid);
	if (pid && (kill((pid_t)pid, 0) == 0 || errno == EPERM) && !has_directory(pid))
		return refuse(error, ERROR_PERMISSION, "/proc hides process %u from you; run probetop with sudo.",
		              pid);
	return refuse(error, ERROR_NOT_FOUND, "Process %u has exited; choose one that is running.", pid);
}

char *procfs_read(uint32_t pid, const char *entry, gsize *length)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/%s", pid, entry);
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0) {
		procfs_note_failure();
		return NULL;
	}

	GString *contents = g_string_new(NULL);
	char piece[4096];
	ssize_t got;

	while ((got = read(fd, piece, sizeof piece)) > 0)
		g_string_append_len(contents, piece, got);
	if (got < 0)
		procfs_note_failure();
	else if (length)
		*length = contents->len;
	close(fd);
	return g_string_free(contents, got < 0);
}

static uint64_t number_in(const char *text)
{
	return g_ascii_strtoull(text, NULL, 10);
}

/* The first number on a line of /proc/PID/status; 0 if there is no such line, and -1 on failure. */
static int64_t read_status(uint32_t pid, const char *key)
{
	g_autofree char *status = procfs_read(pid, "status", NULL);
	g_autofree char *heading = g_strconcat("\n", key, ":", NULL);
	const char *line = status ? strstr(status, heading) : NULL;

	return !status ? -1 : line ? (int64_t)number_in(line + strlen(heading)) : 0;
}

bool procfs_read_stat(uint32_t pid, ProcessFacts *facts)
{
	g_autofree char *stat = procfs_read(pid, "stat", NULL);
	char *name = stat ? strchr(stat, '(') : NULL;
	char *name_end = stat ? strrchr(stat, ')') : NULL;

	*facts = (ProcessFacts){.pid = pid};
	if (stat)
		errno = ESRCH; /* what a text that is cut short means */
	if (!name || !name_end || !name_end[1])
		return false;

	g_auto(GStrv) fields = g_strsplit(name_end + 2, " ", STAT_PENDING_SIGNALS + 2);

	if (g_strv_length(fields) <= STAT_PENDING_SIGNALS)
		return false;
	*name_end = '\0';
	facts->comm = text_escape(name + 1);
	facts->zombie = strpbrk(fields[STAT_STATE], "ZX") != NULL;
	facts->parent = (uint32_t)number_in(fields[STAT_PARENT]);
	facts->kernel_thread = number_in(fields[STAT_FLAGS]) & PF_KTHREAD;
	facts->is_dying = number_in(fields[STAT_FLAGS]) & (PF_EXITING | PF_SIGNALED) ||
	                  number_in(fields[STAT_PENDING_SIGNALS]) >> (SIGKILL - 1) & 1;
	facts->cpu_ticks = number_in(fields[STAT_USER_TICKS]) + number_in(fields[STAT_SYSTEM_TICKS]);
	facts->started_ticks = number_in(fields[STAT_STARTED_TICKS]);
	facts->code_end = number_in(fields[STAT_CODE_END]);
	facts->stack_start = number_in(fields[STAT_STACK_START]);
	facts->threads = (uint32_t)number_in(fields[STAT_THREADS]);
	facts->resident_bytes = number_in(fields[STAT_RESIDENT_PAGES]) * (uint64_t)sysconf(_SC_PAGESIZE);
	return true;
}

char *procfs_read_executable(uint32_t pid)
{
	g_autofree char *link = g_strdup_printf("/proc/%u/exe", pid);
	char *path = g_file_read_link(link, NULL);

	if (path)
		procfs_drop_deleted_mark(path);
	return path;
}

char *procfs_read_cgroup(uint32_t pid)
{
	g_autofree char *text = procfs_read(pid, "cgroup", NULL);
	g_auto(GStrv) lines = g_strsplit(text ?: "", "\n", -1);

	for (char **line = lines; *line; line++)
		if (g_str_has_prefix(*line, "0::"))
			return g_strdup(*line + strlen("0::"));
	return NULL;
}

static GStrv read_arguments(uint32_t pid)
{
	g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
	gsize length = 0;
	g_autofree char *bytes = procfs_read(pid, "cmdline", &length);

	/* A program that rewrites its title pads it with NULs or spaces. */
	while (length && (bytes[length - 1] == '\0' || bytes[length - 1] == ' '))
		bytes[--length] = '\0';
	for (gsize at = 0; at < length; at += strlen(bytes + at) + 1)
		g_strv_builder_add(arguments, bytes + at);
	return g_strv_builder_end(arguments);
}

bool procfs_read_process(uint32_t pid, ProcessFacts *facts)
{
	if (!procfs_read_stat(pid, facts))
		return false;

	g_auto(GStrv) arguments = read_arguments(pid);

	facts->uid = (uint32_t)read_status(pid, "Uid");
	if (!arguments[0])
		facts->command = g_strdup_printf("[%s]", facts->comm);
	else if (!arguments[1]) /* perhaps a whole title, which quotes would only obscure */
		facts->command = text_escape(arguments[0]);
	else
		facts->command = shell_join((const char *const *)arguments);
	return true;
}

void process_facts_clear(ProcessFacts *facts)
{
	g_clear_pointer(&facts->comm, g_free);
	g_clear_pointer(&facts->command, g_free);
}

static int compare_ids(const void *left, const void *right)
{
	uint32_t a = *(const uint32_t *)left;
	uint32_t b = *(const uint32_t *)right;

	return (a > b) - (a < b);
}

static GArray *list_numbered_entries(const char *path)
{
	GArray *ids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	DIR *directory = opendir(path);

	if (!directory) {
		procfs_note_failure();
		return ids;
	}
	for (const struct dirent *entry; (entry = readdir(directory));) {
		uint32_t id = (uint32_t)number_in(entry->d_name);

		if (id)
			g_array_append_val(ids, id);
	}
	closedir(directory);
	errno = ESRCH; /* what an empty list then means */
	g_array_sort(ids, compare_ids);
	return ids;
}

GArray *procfs_list_own_fds(void)
{
	GArray *fds = list_numbered_entries("/proc/self/fd");

	/* One of them was the listing's own. */
	for (guint i = fds->len; i-- > 0;)
		if (fcntl(g_array_index(fds, int, i), F_GETFD) < 0)
			g_array_remove_index(fds, i);
	return fds;
}

GArray *procfs_list_pids(void)
{
	return list_numbered_entries("/proc");
}

static GArray *list_processes(bool (*read_facts)(uint32_t, ProcessFacts *))
{
	g_autoptr(GArray) pids = procfs_list_pids();
	GArray *processes = g_array_sized_new(FALSE, FALSE, sizeof(ProcessFacts), pids->len);

	g_array_set_clear_func(processes, (GDestroyNotify)process_facts_clear);
	for (guint i = 0; i < pids->len; i++) {
		ProcessFacts facts;

		if (read_facts(g_array_index(pids, uint32_t, i), &facts))
			g_array_append_val(processes, facts);
	}
	return processes;
}

GArray *procfs_list_processes(void)
{
	return list_processes(procfs_read_process);
}

static bool has_ended(const ProcessFacts *facts)
{
	return facts->zombie && facts->threads <= 1;
}

static bool descends_from(GArray *processes, uint32_t pid, uint32_t ancestor)
{
	/* Bounded, since a list that was not read in one instant could hold a cycle. */
	for (guint steps = 0, index; steps < processes->len; steps++) {
		G_STATIC_ASSERT(offsetof(ProcessFacts, pid) == 0);
		if (!g_array_binary_search(processes, &pid, compare_ids, &index))
			return false;
		pid = g_array_index(processes, ProcessFacts, index).parent;
		if (pid == ancestor)
			return true;
	}
	return false;
}

GArray *procfs_list_descendants(uint32_t pid)
{
	g_autoptr(GArray) processes = list_processes(procfs_read_stat);
	GArray *descendants = g_array_new(FALSE, FALSE, sizeof(uint32_t));

	for (guint i = 0; i < processes->len; i++) {
		const ProcessFacts *process = &g_array_index(processes, ProcessFacts, i);

		if (!has_ended(process) && descends_from(processes, process->pid, pid))
			g_array_append_val(descendants, process->pid);
	}
	return descendants;
}

static bool is_alive(uint32_t thread)
{
	g_auto(ProcessFacts) facts = {0};

	return procfs_read_stat(thread, &facts) ? !facts.zombie : !is_gone(errno);
}

GArray *procfs_list_threads(uint32_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/task", pid);
	GArray *threads = list_numbered_entries(path);
	guint main_thread;

	if (g_array_binary_search(threads, &pid, compare_ids, &main_thread) && !is_alive(pid))
		g_array_remove_index(threads, main_thread);
	return threads;
}

bool procfs_may_have_threads(uint32_t pid)
{
	g_autoptr(GArray) threads = procfs_list_threads(pid);

	return threads->len > 0 || is_shortage(errno);
}

bool procfs_process_goes_on(uint32_t pid)
{
	g_autoptr(GArray) threads = procfs_list_threads(pid);
	bool goes_on = false;

	for (guint i = 0; i < threads->len && !goes_on; i++) {
		ProcessFacts facts;

		goes_on = procfs_read_stat(g_array_index(threads, uint32_t, i), &facts) && !facts.is_dying;
		process_facts_clear(&facts);
	}
	return goes_on;
}

uint32_t procfs_live_thread(uint32_t pid)
{
	if (is_alive(pid))
		return pid;

	g_autoptr(GArray) threads = procfs_list_threads(pid);

	return threads->len ? g_array_index(threads, uint32_t, 0) : pid;
}

bool procfs_is_ptraced(uint32_t thread)
{
	return read_status(thread, "TracerPid") > 0;
}

bool procfs_catches_signal(uint32_t thread, int signal)
{
	static const char heading[] = "\nSigCgt:";
	g_autofree char *status = procfs_read(thread, "status", NULL);
	const char *line = status ? strstr(status, heading) : NULL;

	return line && g_ascii_strtoull(line + strlen(heading), NULL, 16) >> (signal - 1) & 1;
}

uint64_t procfs_age_ns(uint32_t pid)
{
	ProcessFacts facts;

	if (!procfs_read_stat(pid, &facts))
		return UINT64_MAX;
	process_facts_clear(&facts);

	uint64_t now_ns = clock_ns(CLOCK_BOOTTIME);

	return now_ns - MIN(now_ns, facts.started_ticks * (NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK)));
}

static bool find_by_pid(const char *text, uint32_t *pid, GError **error)
{
	guint64 number = 0;
	ProcessFacts facts;

	/* A thread's id, as top -H shows it, stands for its process. */
	g_ascii_string_to_unsigned(text, 10, 1, INT32_MAX, &number, NULL);

	int64_t process = read_status((uint32_t)number, "Tgid");

	*pid = (uint32_t)process;
	if (process < 0 || !procfs_read_stat(*pid, &facts)) {
		g_autoptr(GError) cause = NULL;

		procfs_explain((uint32_t)number, errno, &cause);
		if (cause->code != ERROR_NOT_FOUND)
			return refuse(error, cause->code, "%s", cause->message);
		return refuse(error, ERROR_NOT_FOUND, "No process has pid %s; check it with ps, or give a name.",
		              text);
	}
	process_facts_clear(&facts);
	if (has_ended(&facts))
		return refuse(error, ERROR_NOT_FOUND, "Process %s has already exited; give a running one.", text);
	return true;
}

void procfs_drop_deleted_mark(char *path)
{
	if (g_str_has_suffix(path, " (deleted)"))
		path[strlen(path) - strlen(" (deleted)")] = '\0';
}

static bool path_means(const char *path, const char *name)
{
	const char *slash = strrchr(path, '/');

	return strcmp(path, name) == 0 || (slash && strcmp(slash + 1, name) == 0);
}

/* By the kernel's short name, the name that it was started under, or its executable's. */
static bool is_called(const ProcessFacts *process, const char *name)
{
	g_autofree char *short_name = g_strndup(name, COMM_LENGTH);
	g_autofree char *comm = text_escape(short_name);
	bool has_comm = strcmp(process->comm, comm) == 0;

	if (has_comm && strlen(name) <= COMM_LENGTH)
		return true;

	g_auto(GStrv) arguments = read_arguments(process->pid);
	g_autofree char *executable = procfs_read_executable(process->pid);

	if (executable && path_means(executable, name))
		return true;
	/* A script's name comes after its interpreter's. */
	return arguments[0] &&
	       (path_means(arguments[0], name) || (has_comm && arguments[1] && path_means(arguments[1], name)));
}

static bool descends_from_any(GArray *processes, uint32_t pid, const GArray *ancestors)
{
	for (guint i = 0; i < ancestors->len; i++)
		if (descends_from(processes, pid, g_array_index(ancestors, uint32_t, i)))
			return true;
	return false;
}

/* The processes of that name, less those that descend from another of them. */
static GArray *find_eldest_namesakes(const char *name)
{
	g_autoptr(GArray) processes = list_processes(procfs_read_stat);
	g_autoptr(GArray) namesakes = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	GArray *eldest = g_array_new(FALSE, FALSE, sizeof(uint32_t));

	for (guint i = 0; i < processes->len; i++) {
		const ProcessFacts *process = &g_array_index(processes, ProcessFacts, i);

		if (process->pid != (uint32_t)getpid() && !has_ended(process) && is_called(process, name))
			g_array_append_val(namesakes, process->pid);
	}
	for (guint i = 0; i < namesakes->len; i++)
		if (!descends_from_any(processes, g_array_index(namesakes, uint32_t, i), namesakes))
			g_array_append_val(eldest, g_array_index(namesakes, uint32_t, i));
	return eldest;
}

static bool can_read_processes(void)
{
	g_autofree char *own = procfs_read((uint32_t)getpid(), "stat", NULL);

	return own;
}

static bool find_by_name(const char *name, uint32_t *pid, GError **error)
{
	g_autoptr(GArray) found = find_eldest_namesakes(name);
	g_autofree char *shown = text_escape(name);

	if (found->len == 0 && !can_read_processes())
		return refuse(error, ERROR_FAILED, "Cannot look for '%s' in /proc: %s.", shown,
		              cause_describe(errno));
	if (found->len == 0)
		return refuse(error, ERROR_NOT_FOUND,
		              "No process is named '%s'; check it with ps, or start it with probetop -- COMMAND.",
		              shown);
	if (found->len == 1) {
		*pid = g_array_index(found, uint32_t, 0);
		return true;
	}

	g_autoptr(GString) pids = g_string_new(NULL);

	for (guint i = 0; i < MIN(found->len, NAMESAKES_LISTED); i++)
		g_string_append_printf(pids, "%s%u", i ? ", " : "", g_array_index(found, uint32_t, i));
	return refuse(error, ERROR_FAILED,
	              "Several unrelated processes are named '%s' (%s%s); choose one by pid.", shown, pids->str,
	              found->len > NAMESAKES_LISTED ? " and more" : "");
}

bool procfs_find_process(const char *pid_or_name, uint32_t *pid, GError **error)
{
	bool is_number = *pid_or_name && !pid_or_name[strspn(pid_or_name, "0123456789")];

	return is_number ? find_by_pid(pid_or_name, pid, error) : find_by_name(pid_or_name, pid, error);
}

bool procfs_process_exists(uint32_t pid)
{
	return kill((pid_t)pid, 0) == 0 || errno != ESRCH;
}

long procfs_read_setting(const char *path)
{
	g_autofree char *text = NULL;

	return g_file_get_contents(path, &text, NULL, NULL) ? strtol(text, NULL, 10) : -1;
}

char *procfs_read_variable(uint32_t pid, const char *name)
{
	gsize length = 0;
	g_autofree char *all = procfs_read(procfs_live_thread(pid), "environ", &length);

	for (gsize at = 0; all && at < length; at += strlen(all + at) + 1)
		if (g_str_has_prefix(all + at, name) && all[at + strlen(name)] == '=')
			return g_strdup(all + at + strlen(name) + 1);
	return NULL;
}
