#include "engine/programs/perf_events.h"

#include <errno.h>
#include <glib.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "engine/system/procfs.h"

#define CONFIG_AT_RETURN 1

/* A program runs on every CPU whichever one its event is on, and even while that is disabled. */
static int open_disabled(struct perf_event_attr attributes)
{
	attributes.size = sizeof(attributes);
	attributes.disabled = true;
	return (int)syscall(SYS_perf_event_open, &attributes, -1, 0, -1, PERF_FLAG_FD_CLOEXEC);
}

int perf_open_tracepoint(uint32_t id)
{
	return open_disabled((struct perf_event_attr){.type = PERF_TYPE_TRACEPOINT, .config = id});
}

int perf_open_probe(const char *source, const char *where, uint64_t offset, bool at_return)
{
	g_autofree char *path = g_strdup_printf("/sys/bus/event_source/devices/%s/type", source);
	long type = procfs_read_setting(path);

	if (type < 0) {
		errno = EOPNOTSUPP;
		return -1;
	}
	return open_disabled((struct perf_event_attr){.type = type,
	                                              .config = at_return ? CONFIG_AT_RETURN : 0,
	                                              .config1 = (uintptr_t)where,
	                                              .config2 = offset});
}

int perf_open_clock(void)
{
	return open_disabled(
		(struct perf_event_attr){.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK});
}
