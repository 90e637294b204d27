/* How busy a probe or a profile was over a history: a series to draw, to step along and to find spikes in. */
#pragma once

#include "engine/results/graph.h"

typedef enum {
	ACTIVITY_HITS,
	ACTIVITY_TIME, /* in calls, in nanoseconds */
	ACTIVITY_SAMPLES,
	ACTIVITY_BLOCKED, /* in nanoseconds */
	ACTIVITY_GROWTH,  /* in bytes; it may be negative */
} ActivityKind;

/* An interval's time or, where the intervals of several runs overlap, the part that no earlier one has. */
typedef struct {
	TimeRange time;
	double
		rate; /* a second. A sliver counts as half as long as its neighbours, so it cannot win by chance. */
} Period;

typedef struct {
	ActivityKind kind;
	GArray *periods; /* Period, in order; each holds the middle of an interval */
	double peak;     /* the highest rate, and at least 0 */

	GArray *owners;
	GPtrArray *history;
	GArray *amounts; /* double, for each interval */
} Activity;

/*
 * Of a profile or, for GRAPH_STACKS, of the probe with that spec, or all if it is NULL: their time if they
 * are all timed, otherwise their hits. An earlier activity, which may be NULL, saves adding up its intervals
 * again.
 */
Activity *activity_new(const Snapshot *snapshot, GraphKind graph, const char *spec, const Activity *earlier);
void activity_free(Activity *activity);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Activity, activity_free)

/* Some neighbouring periods, by their indexes. */
typedef struct {
	guint first;
	guint last;
} PeriodSpan;

/* These need an activity with at least one period. */

/* Those whose middle is in the range or, if none is, the one nearest to it. */
PeriodSpan activity_span(const Activity *activity, TimeRange range);
TimeRange activity_range(const Activity *activity, PeriodSpan span);
/* The period with the highest rate, and those on either side that are nearer to that than to the median. */
PeriodSpan activity_worst(const Activity *activity);
