#include "engine/programs/perf_events.h"

#include <errno.h>
#include <glib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "engine/system/procfs.h"

#define CONFIG_AT_RETURN 1
#define CONFIG_SEMAPHORE_SHIFT 32

int perf_open(struct perf_event_attr attributes, pid_t thread, int cpu)
{
	attributes.size = sizeof(attributes);

	int fd = (int)syscall(SYS_perf_event_open, &attributes, thread, cpu, -1, PERF_FLAG_FD_CLOEXEC);

	if (fd >= 0 || errno != EINVAL || !attributes.inherit_thread)
		return fd;
	attributes.inherit_thread = false;
	return perf_open(attributes, thread, cpu);
}

/* A program runs on every CPU whichever one its event is on, and even while that is disabled. */
static int open_disabled(struct perf_event_attr attributes, uint32_t thread)
{
	attributes.disabled = true;
	return thread ? perf_open(attributes, (pid_t)thread, -1) : perf_open(attributes, -1, 0);
}

int perf_open_tracepoint(uint32_t id)
{
	return open_disabled((struct perf_event_attr){.type = PERF_TYPE_TRACEPOINT, .config = id}, 0);
}

static int open_probe(const char *source, const char *where, uint64_t offset, uint64_t config,
                      uint32_t thread)
{
	g_autofree char *path = g_strdup_printf("/sys/bus/event_source/devices/%s/type", source);
	long type = procfs_read_setting(path);

	if (type < 0) {
		errno = EOPNOTSUPP;
		return -1;
	}
	return open_disabled(
		(struct perf_event_attr){
			.type = type, .config = config, .config1 = (uintptr_t)where, .config2 = offset},
		thread);
}

int perf_open_probe(const char *source, const char *where, uint64_t offset, bool at_return)
{
	return open_probe(source, where, offset, at_return ? CONFIG_AT_RETURN : 0, 0);
}

/* Before Linux 4.20 the semaphore would be ignored, and its marker would never fire. */
int perf_open_uprobe(const char *path, uint64_t offset, uint64_t semaphore, uint32_t thread)
{
	if (semaphore && access("/sys/bus/event_source/devices/uprobe/format/ref_ctr_offset", F_OK) != 0) {
		errno = EOPNOTSUPP;
		return -1;
	}
	return open_probe("uprobe", path, offset, semaphore << CONFIG_SEMAPHORE_SHIFT, thread);
}

int perf_open_clock(void)
{
	return open_disabled(
		(struct perf_event_attr){.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK}, 0);
}

void perf_cursor_read(PerfCursor *cursor, void *into, size_t size)
{
	const char *data = (const char *)cursor->page + cursor->page->data_offset;
	size_t start = cursor->position % cursor->page->data_size;
	size_t before_wrap = MIN(size, cursor->page->data_size - start);

	memcpy(into, data + start, before_wrap);
	memcpy((char *)into + before_wrap, data, size - before_wrap);
	cursor->position += size;
}
