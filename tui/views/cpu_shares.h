/*
 * Each function's share of the CPU samples, as the Probes view ranks them. They go by whole percent; ties go
 * to the program's own functions, and then to the higher self share. Start-up functions such as `_start` come
 * last. With the machine as the target, the functions of every program are ranked.
 */
#pragma once

#include "tui/core/view.h"

typedef struct {
	const Frame *frame;
	uint64_t total; /* samples with all that it calls */
	uint64_t self;
	uint64_t height;    /* the frames beneath it, summed over its samples */
	const Point *point; /* the catalogue's, or else `unlisted` */
	Point unlisted;
	bool is_own;     /* the program's, rather than a library's */
	bool is_startup; /* it only starts a process or a thread, or is a framework's way to the application */
} CpuShare;

typedef struct CpuShares CpuShares;

CpuShares *cpu_shares_new(void);
void cpu_shares_free(CpuShares *shares);
/* Brings them in line with the pane's snapshot. True if their former Points are gone, as for a new target. */
bool cpu_shares_update(CpuShares *shares, Pane *pane);

uint64_t cpu_shares_samples(const CpuShares *shares);
/* The CpuShares that have samples, in rank order. */
const GPtrArray *cpu_shares_ranked(const CpuShares *shares);
/* NULL if the point has no samples. */
const CpuShare *cpu_shares_find(const CpuShares *shares, const Point *point);
/* In whole percent, which is as fine as samples can tell. Only the whole is 100. */
unsigned cpu_shares_percent(const CpuShares *shares, uint64_t samples);
