/* Opens perf events and reads their rings. Each opener gives a descriptor, or -1 with errno set. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

int perf_open_tracepoint(uint32_t id);
/* `source` is "kprobe" or "uprobe". `where` is a symbol or a path to count the offset from, or NULL. */
int perf_open_probe(const char *source, const char *where, uint64_t offset, bool at_return);
int perf_open_clock(void);
/* For the process of `thread`, or for all if that is 0. The offsets are in the file. */
int perf_open_uprobe(const char *path, uint64_t offset, uint64_t semaphore, uint32_t thread);

/* Any event. Before Linux 5.13, one that only threads are to inherit is inherited by children too. */
int perf_open(struct perf_event_attr attributes, pid_t thread, int cpu);

/* A place in the ring of an event that has been mapped at `page`. */
typedef struct {
	const struct perf_event_mmap_page *page;
	uint64_t position;
} PerfCursor;

/* Copies the next bytes, which may wrap around the end of the ring, and moves past them. */
void perf_cursor_read(PerfCursor *cursor, void *into, size_t size);
