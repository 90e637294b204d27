/*
 * Results over time. An interval holds what happened between two refreshes, or in several such intervals that
 * have been merged. A history is a GPtrArray of intervals in the order of their middles. They follow one
 * another, except that the intervals of concurrent runs overlap once their sessions are merged.
 */
#pragma once

#include "engine/results/explanation.h"
#include "engine/results/rows.h"

#define SLOW_CALLS_KEPT 10
/* Of the calls that were explained for passing a condition. */
#define PASSING_CALLS_KEPT 100

/* On a snapshot's clock, as its started_ns is. The end is not included. */
typedef struct {
	uint64_t from_ns;
	uint64_t to_ns;
} TimeRange;

typedef struct {
	Event event;
	const Path *path; /* or NULL */
	Owner owner;
	const Explanation *explanation; /* or NULL */
} SlowCall;

/* An array of SlowCall that keeps their paths and explanations, and its own copy of their arguments and
 * results. */
GArray *slow_calls_new(void);
void slow_calls_add(GArray *calls, const SlowCall *call);
/* How many such calls one owner keeps. */
guint slow_calls_kept(const SlowCall *call);
/* A new such array with as many of each owner's slowest as are kept, slowest first. Either may be NULL. */
GArray *slow_calls_merge(const GArray *left, const GArray *right);
/* A new such array with one owner's; NULL if it has none. */
GArray *slow_calls_of(const GArray *calls, Owner owner);

/* Immutable and reference-counted. It keeps the paths and groups' keys that it refers to. */
typedef struct {
	TimeRange time;
	const char *host; /* in the store; NULL if unknown */
	uint32_t merges;  /* it stands for 2 to this power of refreshes */
	GArray *rows;     /* sorted */
	GArray *slowest;  /* as slow_calls_merge() gives them */
} Interval;

/* Takes the model's two arrays. Its rows must be sorted; its slow calls may be any, or NULL. */
Interval *interval_new(Interval model);
Interval *interval_ref(const Interval *interval);
void interval_unref(Interval *interval);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Interval, interval_unref)

/* The two added up, from the earlier start to the later end. */
Interval *interval_merge(const Interval *left, const Interval *right);
/* A copy with the rows for which `rewrite` gives true, as it leaves them. */
Interval *interval_rewrite(const Interval *interval, bool (*rewrite)(Row *row, void *data), void *data);
/* Replaces it with one that has nothing of an owner's, or of the levels beneath that. */
void interval_forget(Interval **interval, Owner owner);
/* All of an owner's rows of one metric, added up. */
Cell interval_sum(const Interval *interval, Owner owner, Metric metric);
uint64_t interval_middle_ns(const Interval *interval);

GPtrArray *history_new(void);
/* NULL is an empty history. */
guint history_size(const GPtrArray *history);
/* From its first start to its last end. */
TimeRange history_extent(const GPtrArray *history);
/* The time during which at least one of its runs was tracing. */
uint64_t history_wall_ns(const GPtrArray *history);
/* The intervals whose middle is in the range, so that each belongs either to a range or to the rest. */
GPtrArray *history_select(const GPtrArray *history, TimeRange range);
/* The intervals of both. */
GPtrArray *history_join(const GPtrArray *left, const GPtrArray *right);
/* One interval with all of it. */
Interval *history_sum(const GPtrArray *history);
