/*
 * The one form in which every measure's results are kept, added up and saved: a row is a key and a cell.
 * An array of rows is "sorted" when it is in key order, with one row for each key and none that is empty.
 */
#pragma once

#include "engine/results/store.h"

/* Whose figures they are: the quark of a probe's spec, of a level's chain, or of a name in parentheses. */
typedef GQuark Owner;

/* Unless a comment says more, a metric's figure is its cell's count. */
typedef enum {
	METRIC_HITS,     /* label: the process, when results are grouped */
	METRIC_UNTESTED, /* hits whose condition could not be read */
	METRIC_ATTACHED_NS,
	METRIC_STACK,    /* by path; the sum is its weight, and the max its age */
	METRIC_DURATION, /* the whole cell, in nanoseconds */
	METRIC_BUCKET,   /* the durations from the key's item to the cell's max */
	METRIC_UNFINISHED,
	METRIC_VALUE, /* as the two of durations, for a histogram of a value */
	METRIC_VALUE_BUCKET,
	METRIC_UNSUMMED,  /* hits whose value could not go into it */
	METRIC_UNMATCHED, /* these five as the tallies of the same names, in bpf/shared.h */
	METRIC_BEGUN_AGAIN,
	METRIC_UNKEYED,
	METRIC_CROWDED_OUT,
	METRIC_ELSEWHERE,
	/* These eight are for a level's self time or, with an item and a label, a call's address and callee. */
	METRIC_CALLS,
	METRIC_OPEN_CALLS,
	METRIC_SPENT_NS,
	METRIC_WAITING_NS,
	METRIC_BLOCKED_NS,
	METRIC_UNSPLIT_NS,
	METRIC_PROBES_NS,
	METRIC_LONGEST_NS, /* the cell's max */
	METRIC_ALLOCATIONS,
	METRIC_FREES,
	METRIC_OLDER_FREES,
	METRIC_LOST,       /* item: the place of its kind in Losses */
	METRIC_RUNNING_NS, /* with waiting and blocked, of a thread; item: its pid above its tid; label: its name
	                    */
	METRIC_OFF_NS,     /* the part of the time attached that fell between a probe's slices */
	METRIC_ESTIMATED,  /* the hits that stand for that time */
	METRIC_CUT_SHORT,  /* calls that were still running when the wait after their slice was given up */
	METRICS,
} Metric;

/* As sessions spell them; NULL-terminated. */
extern const char *const metric_names[];

typedef struct {
	Owner owner;
	Metric metric;
	int64_t item;
	const char *label;     /* in the store; or NULL */
	const Path *path;      /* or NULL */
	const GroupKey *group; /* NULL for the whole of the owner, which includes its groups */
} RowKey;

/* Where a figure can fall, as outstanding bytes do, a cell holds its change and may be negative. */
typedef struct {
	int64_t count;
	int64_t sum;
	int64_t min;
	int64_t max;
} Cell;

typedef struct {
	RowKey key;
	Cell cell;
} Row;

/* Neighbours in a sorted array. */
typedef struct {
	const Row *first;
	const Row *end;
} RowSlice;

#define ROWS_FOREACH(row, slice) for (const Row *row = (slice).first; row != (slice).end; row++)

/* The owners of what belongs to another one, as a level does to its probe, begin with its name and this. */
#define OWNER_JOINT " > "
bool owner_is_within(Owner owner, Owner root);

/* Sums stop at the largest number that a file can hold. */
int64_t saturating_sum(int64_t a, int64_t b);
void cell_add(Cell *sum, const Cell *more);

GArray *rows_new(void);
/* Appends, in any order. An empty cell is left out. */
void rows_add(GArray *rows, RowKey key, Cell cell);
void rows_add_count(GArray *rows, RowKey key, uint64_t count);
/* Appends the opposite of a row, which cancels it. */
void rows_subtract(GArray *rows, const Row *row);
/* In place; it gives the array back. */
GArray *rows_sort(GArray *rows);

/* The rest take sorted rows, or NULL for none. */
GArray *rows_merge(const GArray *left, const GArray *right);
/* Of the whole owner. */
RowSlice rows_select(const GArray *rows, Owner owner, Metric metric);
/* Of every metric; a group's rows follow one another. */
RowSlice rows_of_group(const GArray *rows, Owner owner, const GroupKey *group);
RowSlice rows_of_all_groups(const GArray *rows, Owner owner);
/* NULL if there is none. */
const Row *slice_find(RowSlice slice, const RowKey *key);
Cell slice_sum(RowSlice slice);
