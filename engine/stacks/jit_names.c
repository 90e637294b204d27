#include "engine/stacks/jit_names.h"

#include "engine/system/procfs.h"
#include <fcntl.h>
#include <inttypes.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "engine/system/clock.h"
#include "symbols/text.h"

#define LARGEST_MAP (256 << 20)
#define LONGEST_LINE 65536
#define MAP_OPEN_FLAGS (O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK)
/* Start times come in clock ticks, and files are stamped by a coarse clock. */
#define CLOCK_SLACK_S 2

struct JitNames {
	GHashTable *by_pid;
	double created;
};

typedef struct {
	uint64_t end;
	char name[];
} Code;

typedef struct {
	int fd;
	uint64_t start_ticks; /* tells a later process with the same pid from this one */
	off_t read_to;
	GTree *code; /* by start, none overlapping */
} Map;

static int compare_addresses(const void *left, const void *right, void *data G_GNUC_UNUSED)
{
	return (left > right) - (left < right);
}

static void map_free(void *data)
{
	Map *map = data;

	close(map->fd);
	g_tree_unref(map->code);
	g_free(map);
}

static double seconds_on(clockid_t clock)
{
	return (double)clock_ns(clock) / NS_PER_SECOND;
}

JitNames *jit_names_new(void)
{
	JitNames *names = g_new(JitNames, 1);

	*names = (JitNames){g_hash_table_new_full(NULL, NULL, NULL, map_free), seconds_on(CLOCK_REALTIME)};
	return names;
}

void jit_names_free(JitNames *names)
{
	if (names)
		g_hash_table_unref(names->by_pid);
	g_free(names);
}

/* 0 if the process is gone. */
static uint64_t start_ticks_of(uint32_t pid)
{
	enum {
		FIELDS_BEFORE_START = 20
	};
	g_autofree char *stat = procfs_read(pid, "stat", NULL);
	const char *field = stat ? strrchr(stat, ')') : NULL;

	for (int i = 0; field && i < FIELDS_BEFORE_START; i++)
		field = strchr(field + 1, ' ');
	return field ? g_ascii_strtoull(field, NULL, 10) : 0;
}

/* A process names its map by the pid that it sees, and keeps it in its own /tmp. -1 with `has_ended` if the
 * process is too far gone to say where that is. */
static int open_from_inside(uint32_t pid, uid_t *owner, bool *has_ended)
{
	g_autofree char *status = procfs_read(pid, "status", NULL);
	const char *pids = status ? strstr(status, "\nNStgid:") : NULL,
			   *user = status ? strstr(status, "\nUid:") : NULL;

	*has_ended = !pids || !user;
	if (*has_ended)
		return -1;
	const char *innermost = memrchr(pids, '\t', 1 + strcspn(pids + 1, "\n"));
	g_autofree char *root = g_strdup_printf("/proc/%" PRIu32 "/root", pid);
	g_autofree char *path =
		g_strdup_printf("%s/tmp/perf-%" PRIu64 ".map", root, g_ascii_strtoull(innermost, NULL, 10));
	int fd = open(path, MAP_OPEN_FLAGS);

	*owner = (uid_t)g_ascii_strtoull(user + strlen("\nUid:"), NULL, 10);
	*has_ended = fd < 0 && access(root, F_OK) != 0;
	return fd;
}

/* A process may be older than the boot of our time namespace; the kernel's nanoseconds then wrap around. */
static double seconds_since_boot(uint64_t ticks)
{
	return (double)(int64_t)(ticks * (NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK))) / NS_PER_SECOND;
}

/* Nobody removes these files, so one may be an earlier process's; and anybody may write to /tmp. */
static int open_map(const JitNames *names, uint32_t pid, uint64_t start_ticks)
{
	g_autofree char *outside = g_strdup_printf("/tmp/perf-%" PRIu32 ".map", pid);
	double started =
		seconds_on(CLOCK_REALTIME) - seconds_on(CLOCK_BOOTTIME) + seconds_since_boot(start_ticks);
	uid_t owner = 0;
	bool has_ended;
	int fd = open_from_inside(pid, &owner, &has_ended);
	struct stat status;

	if (has_ended)
		fd = open(outside, MAP_OPEN_FLAGS);
	if (fd < 0 || (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
	               (has_ended || status.st_uid == owner || status.st_uid == 0) &&
	               (double)status.st_mtime + CLOCK_SLACK_S >= (start_ticks ? started : names->created)))
		return fd;
	close(fd);
	return -1;
}

void jit_names_notice(JitNames *names, uint32_t pid)
{
	Map *map = g_hash_table_lookup(names->by_pid, GUINT_TO_POINTER(pid));
	uint64_t start_ticks = start_ticks_of(pid);

	if (map && (start_ticks == 0 || start_ticks == map->start_ticks))
		return;
	g_hash_table_remove(names->by_pid, GUINT_TO_POINTER(pid));
	int fd = open_map(names, pid, start_ticks);

	if (fd < 0)
		return;
	map = g_new(Map, 1);
	*map = (Map){
		.fd = fd, .start_ticks = start_ticks, .code = g_tree_new_full(compare_addresses, NULL, NULL, g_free)};
	g_hash_table_insert(names->by_pid, GUINT_TO_POINTER(pid), map);
}

/* The last code that starts before `end`, if it reaches past `start`. */
static GTreeNode *find_overlap(const Map *map, uint64_t start, uint64_t end)
{
	GTreeNode *after = g_tree_lower_bound(map->code, GSIZE_TO_POINTER(end));
	GTreeNode *node = after ? g_tree_node_previous(after) : g_tree_node_last(map->code);

	return node && ((const Code *)g_tree_node_value(node))->end > start ? node : NULL;
}

/* START SIZE NAME, in hexadecimal. Memory is reused, so a line replaces whatever it overlaps. */
static void add_line(Map *map, char *line)
{
	char *size_text, *name;
	uint64_t start = g_ascii_strtoull(line, &size_text, 16),
			 end = start + g_ascii_strtoull(size_text, &name, 16);

	if (size_text == line || end <= start || !g_ascii_isspace(*name) || !*g_strstrip(name))
		return;
	for (GTreeNode *old; (old = find_overlap(map, start, end));)
		g_tree_remove(map->code, g_tree_node_key(old));
	g_autofree char *shown = text_escape(name);
	Code *code = g_malloc(sizeof *code + strlen(shown) + 1);

	code->end = end;
	memcpy(code->name, shown, strlen(shown) + 1);
	g_tree_insert(map->code, GSIZE_TO_POINTER(start), code);
}

/* A line that is still being written is left for next time. */
static void read_new_lines(Map *map)
{
	char buffer[LONGEST_LINE];
	ssize_t length;

	while (map->read_to < LARGEST_MAP && (length = pread(map->fd, buffer, sizeof buffer, map->read_to)) > 0) {
		char *line = buffer;

		for (char *end; (end = memchr(line, '\n', (size_t)(buffer + length - line))); line = end + 1) {
			*end = '\0';
			add_line(map, line);
		}
		if (line == buffer && length < (ssize_t)sizeof buffer)
			return;
		map->read_to += line == buffer ? length : line - buffer;
	}
}

const char *jit_names_find(JitNames *names, uint32_t pid, uint64_t address)
{
	if (!g_hash_table_contains(names->by_pid, GUINT_TO_POINTER(pid)))
		jit_names_notice(names, pid);
	Map *map = g_hash_table_lookup(names->by_pid, GUINT_TO_POINTER(pid));

	if (!map)
		return NULL;
	read_new_lines(map);
	GTreeNode *node = find_overlap(map, address, address + 1);

	return node ? ((const Code *)g_tree_node_value(node))->name : NULL;
}
