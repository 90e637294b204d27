#include "engine/stacks/jit_names.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "engine/system/clock.h"
#include "engine/system/procfs.h"

#define LARGEST_MAP (256 << 20)
#define CHUNK_BYTES 65536
#define TAIL_BYTES 256
#define MAP_OPEN_FLAGS (O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK)
#define FOLDER_OPEN_FLAGS (O_PATH | O_DIRECTORY | O_CLOEXEC)
/* Start times come in clock ticks, and files are stamped by a coarse clock. */
#define CLOCK_SLACK_S 2
#define ANY_OWNER ((uid_t)-1)

struct JitNames {
	GHashTable *by_pid;
	double created;
	uint64_t reading;
	bool has_changed; /* since the last reading */
};

typedef struct {
	uint64_t start_ticks; /* tells a later process with the same pid from this one */
	double started;
	uid_t owner;
	int folder; /* its /tmp; -1 once it has ended, and the map has been read to the end */
	char *name;
	int fd;
	struct stat status; /* when it was last read */
	off_t read_to;
	char tail[TAIL_BYTES]; /* what came before that */
	bool is_in_long_line;
	uint64_t changes;
	PerfMap *code;
} Map;

static void close_files(Map *map)
{
	if (map->fd >= 0)
		close(map->fd);
	if (map->folder >= 0)
		close(map->folder);
	map->fd = map->folder = -1;
}

static void map_free(void *data)
{
	Map *map = data;

	close_files(map);
	perf_map_free(map->code);
	g_free(map->name);
	g_free(map);
}

static double seconds_on(clockid_t clock)
{
	return (double)clock_ns(clock) / NS_PER_SECOND;
}

JitNames *jit_names_new(void)
{
	JitNames *names = g_new(JitNames, 1);

	*names =
		(JitNames){g_hash_table_new_full(NULL, NULL, NULL, map_free), .created = seconds_on(CLOCK_REALTIME)};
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
	g_auto(ProcessFacts) facts = {0};

	return procfs_read_stat(pid, &facts) ? facts.started_ticks : 0;
}

/* A process may be older than the boot of our time namespace; the kernel's nanoseconds then wrap around. */
static double seconds_since_boot(uint64_t ticks)
{
	return (double)(int64_t)(ticks * (NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK))) / NS_PER_SECOND;
}

/* A process names its map by the pid that it sees, and keeps it in its own /tmp. */
static void locate(Map *map, uint32_t pid)
{
	g_autofree char *status = procfs_read(pid, "status", NULL);
	g_autofree char *root = g_strdup_printf("/proc/%" PRIu32 "/root", pid);
	g_autofree char *folder = g_build_filename(root, "tmp", NULL);
	const char *pids = status ? strstr(status, "\nNStgid:") : NULL,
			   *user = status ? strstr(status, "\nUid:") : NULL;
	const char *innermost = pids ? memrchr(pids, '\t', 1 + strcspn(pids + 1, "\n")) : NULL;

	map->folder = innermost && user ? open(folder, FOLDER_OPEN_FLAGS) : -1;
	if (innermost && user && (map->folder >= 0 || access(root, F_OK) == 0)) {
		map->owner = (uid_t)g_ascii_strtoull(user + strlen("\nUid:"), NULL, 10);
		map->name = g_strdup_printf("perf-%" PRIu64 ".map", g_ascii_strtoull(innermost, NULL, 10));
		return;
	}
	/* It is too far gone to say. */
	map->folder = open("/tmp", FOLDER_OPEN_FLAGS);
	map->owner = ANY_OWNER;
	map->name = g_strdup_printf("perf-%" PRIu32 ".map", pid);
}

/* Nobody removes these files, so one may be an earlier process's; and anybody may write to /tmp. */
static bool is_its_own(const Map *map, const struct stat *status)
{
	return S_ISREG(status->st_mode) &&
	       (map->owner == ANY_OWNER || status->st_uid == map->owner || status->st_uid == 0) &&
	       (double)status->st_mtime + CLOCK_SLACK_S >= map->started;
}

/* True if there is a file that has not been seen before. One that is removed stays open. */
static bool open_new_file(Map *map)
{
	struct stat status;

	if (fstatat(map->folder, map->name, &status, AT_SYMLINK_NOFOLLOW) != 0 || !is_its_own(map, &status) ||
	    (map->fd >= 0 && status.st_ino == map->status.st_ino))
		return false;

	int fd = openat(map->folder, map->name, MAP_OPEN_FLAGS);

	if (fd < 0)
		return false;
	if (fstat(fd, &status) != 0 || !is_its_own(map, &status)) {
		close(fd);
		return false;
	}
	if (map->fd >= 0)
		close(map->fd);
	map->fd = fd;
	map->status = status;
	return true;
}

static bool read_tail(const Map *map, char tail[TAIL_BYTES])
{
	off_t size = MIN(map->read_to, TAIL_BYTES);

	memset(tail, 0, TAIL_BYTES);
	return pread(map->fd, tail, (size_t)size, map->read_to - size) == size;
}

/* A line that is still being written is left for next time, and one that fills a chunk is passed over. */
static void read_new_lines(Map *map, uint64_t reading)
{
	char chunk[CHUNK_BYTES];
	ssize_t length;

	while (map->read_to < LARGEST_MAP && (length = pread(map->fd, chunk, sizeof chunk, map->read_to)) > 0) {
		const char *first_end = memchr(chunk, '\n', (size_t)length);

		if (!first_end && length < CHUNK_BYTES)
			break;
		if (!first_end || map->is_in_long_line)
			map->read_to += first_end ? first_end + 1 - chunk : length;
		else
			map->read_to += (off_t)perf_map_add(map->code, chunk, (size_t)length, reading);
		map->is_in_long_line = !first_end;
	}
	read_tail(map, map->tail);
}

/* Node appends to its map, and Java writes all of it again. */
static bool read_map(Map *map, uint64_t reading)
{
	bool is_new = open_new_file(map);
	struct stat status;
	char tail[TAIL_BYTES];

	if (map->fd < 0 || fstat(map->fd, &status) != 0 ||
	    (!is_new && status.st_size == map->status.st_size &&
	     memcmp(&status.st_mtim, &map->status.st_mtim, sizeof status.st_mtim) == 0))
		return false;
	if (is_new || status.st_size <= map->status.st_size || !read_tail(map, tail) ||
	    memcmp(tail, map->tail, TAIL_BYTES) != 0) {
		perf_map_begin(map->code, reading);
		map->read_to = 0;
		map->is_in_long_line = false;
	}
	map->status = status;
	map->changes++;
	read_new_lines(map, reading);
	return true;
}

bool jit_names_notice(JitNames *names, uint32_t pid)
{
	const Map *former = g_hash_table_lookup(names->by_pid, GUINT_TO_POINTER(pid));
	uint64_t start_ticks = start_ticks_of(pid);

	if (former && (start_ticks == 0 || start_ticks == former->start_ticks))
		return false;

	double booted = seconds_on(CLOCK_REALTIME) - seconds_on(CLOCK_BOOTTIME);
	uint64_t first_reading = former ? names->reading : 0;
	Map *map = g_new(Map, 1);

	*map = (Map){start_ticks, start_ticks ? booted + seconds_since_boot(start_ticks) : names->created,
	             .fd = -1, .code = perf_map_new(first_reading)};
	locate(map, pid);
	names->has_changed |= read_map(map, first_reading);
	g_hash_table_insert(names->by_pid, GUINT_TO_POINTER(pid), map);
	return true;
}

static void read_if_open(void *pid, void *value, void *data)
{
	JitNames *names = data;
	Map *map = value;

	if (map->folder < 0)
		return;

	bool has_ended = !map->start_ticks || start_ticks_of(GPOINTER_TO_UINT(pid)) != map->start_ticks;

	names->has_changed |= read_map(map, names->reading);
	if (has_ended)
		close_files(map);
}

bool jit_names_read(JitNames *names)
{
	names->reading++;
	g_hash_table_foreach(names->by_pid, read_if_open, names);

	bool has_changed = names->has_changed;

	names->has_changed = false;
	return has_changed;
}

uint64_t jit_names_reading(const JitNames *names)
{
	return names->reading;
}

uint64_t jit_names_changes(const JitNames *names, uint32_t pid)
{
	const Map *map = g_hash_table_lookup(names->by_pid, GUINT_TO_POINTER(pid));

	return map ? map->changes : 0;
}

CodeName jit_names_find(const JitNames *names, uint32_t pid, uint64_t address, uint64_t since)
{
	const Map *map = g_hash_table_lookup(names->by_pid, GUINT_TO_POINTER(pid));

	return map ? perf_map_find(map->code, address, since) : (CodeName){0};
}
