/* Opens the perf events that BPF programs are attached to. Each gives a descriptor, or -1 with errno set. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

int perf_open_tracepoint(uint32_t id);
/* `source` is "kprobe" or "uprobe". `where` is a symbol or a path to count the offset from, or NULL. */
int perf_open_probe(const char *source, const char *where, uint64_t offset, bool at_return);
int perf_open_clock(void);
