/* The names that reports and session files give to kinds and states. Each list is NULL-terminated. */
#pragma once

#include "engine/export/units.h"
#include "engine/results/graph.h"

extern const char *const target_kind_words[];
extern const char *const probe_state_words[];
extern const char *const event_kind_words[];
/* By the number of the measure's bit. */
extern const char *const measure_words[];

/* A sentence for each way in which the results fall short of all that happened; empty if they do not. */
GStrv words_for_shortfalls(const Snapshot *snapshot);

/* What it means that a probe's figures, or its recent ones, are estimates; NULL if they are not. */
char *words_for_estimate(const Snapshot *snapshot, const Probe *probe, bool recent);

/* Which of the calls that returned are listed as explained, the slowest first: "the slowest 10 of 52". */
char *words_for_explained(uint64_t listed, uint64_t returned, bool is_estimate);

/* A stack's size in the graph's unit; a count has every digit. */
Figure words_for_amount(GraphKind kind, uint64_t amount);

/* The JSON keys of a histogram, which name the unit of durations. */
typedef struct {
	const char *sum, *min, *max, *p50, *p90, *p99, *low, *high;
} HistogramWords;

extern const HistogramWords duration_words;
extern const HistogramWords value_words;
