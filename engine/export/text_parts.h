/* The sections of a text report. Each writes nothing if it has nothing to say. */
#pragma once

#include "engine/export/units.h"
#include "engine/results/snapshot.h"

#include <stdio.h>

typedef struct {
	const Snapshot *snapshot;
	const Snapshot *baseline;
	bool recent;         /* figures cover the last interval */
	unsigned most_paths; /* 0 for all */
	FILE *out;
} Page;

/* FILE:LINE, or as much of it as is known, or else the module. The caller frees it. */
char *text_place(const char *module, const char *file, uint32_t line);
/* A frame to a line. `varying`, unless NULL, marks the frames that stand for several lines. */
void text_write_path(const Path *path, const bool *varying, FILE *out);

/* Whether a probe is one of many, and has no hits. */
bool text_leaves_out(const Page *page, const Probe *probe);
/* The time that the page's figures of a probe cover. */
uint64_t text_time_of(const Page *page, const Probe *probe);
/* A count, a sum or a rate of the probe's, marked if it is an estimate. */
Figure text_marked(const Page *page, const Probe *probe, Figure figure);
/* A dash for an empty histogram. */
Figure text_duration_if_any(const Histogram *histogram, int64_t ns);
/* A row for each power of two, on either side of zero. */
void text_write_histogram(const Histogram *histogram, const char *counted, Figure (*spell)(int64_t),
                          FILE *out);

void text_write_hist(const Page *page, const Probe *probe);
void text_write_groups(const Page *page, const Probe *probe);
/* One table for many probes that are grouped alike, as a glob's are. text_write_groups() leaves those out. */
void text_write_joined_groups(const Page *page);
void text_write_stacks_as(const Page *page, const Probe *probe, const char *name);
void text_write_stacks(const Page *page, const Probe *probe);
void text_write_open_spans(const Page *page, const Probe *probe);
void text_write_blocked(const Page *page, const char *title, const GArray *stacks);
void text_write_inside(const Page *page, const Probe *probe);
void text_write_explained(const Page *page, const Probe *probe);
/* Appends `(arguments) = result`. */
void text_append_values(GString *text, const Event *event);
void text_write_threads(const Page *page);
void text_write_profiles(const Page *page);
void text_write_latencies(const Page *page);
void text_write_changes(const Page *page);
