/* What the target's threads spend their time on: their figures from rows, and the queries on them. */
#pragma once

#include "engine/results/snapshot.h"

GArray *threads_new(void);
/* From the two sets of sorted rows that totals keep. */
GArray *threads_of_rows(const GArray *total, const GArray *recent);
/* Appends a thread's time as rows. */
void thread_add_rows(const Thread *thread, const ThreadTime *time, GArray *rows);

void thread_time_add(ThreadTime *sum, const ThreadTime *more);
uint64_t thread_time_ns(const ThreadTime *time);

typedef struct {
	bool is_known;  /* false until threads have been watched for an interval */
	double cpu;     /* 1 for each CPU that the target kept busy */
	double blocked; /* the share of its threads' time */
} Load;

/* In the last interval, or over all of the time. */
Load threads_load(const Snapshot *snapshot, bool recent);

/* One place in which threads wait. */
typedef struct {
	const Frame *function; /* the program's own; NULL if the stack has none */
	const char *kind;      /* as wait_kind() gives it */
	const Path *path;      /* the largest of its stacks */
	uint64_t path_ns;
	uint64_t blocked_ns;
} Wait;

/* Some threads taken together. */
typedef struct {
	const char *name; /* a process has that of its first thread */
	uint32_t pid;     /* 0 if they are of several processes */
	uint32_t tid;     /* 0 unless it is one thread */
	uint32_t count;
	ThreadTime time;
	GArray *waits;   /* Wait, longest first; NULL if no stack is known */
	bool is_exact;   /* its waits were traced, not sampled */
	GArray *members; /* a ThreadGroup for each thread, if there are several; otherwise NULL */
} ThreadGroup;

typedef struct {
	bool recent;
	bool by_process; /* rather than by name */
} ThreadQuery;

/* ThreadGroups, the busiest first. They borrow from the snapshot. */
GArray *thread_groups_new(const Snapshot *snapshot, ThreadQuery query);
/* "postgres ×8". The caller frees it. */
char *thread_group_title(const ThreadGroup *group);
/* The share of its blocked time that is in one of its waits, as far as stacks are known. */
double thread_group_share(const ThreadGroup *group, const Wait *wait);
/* "ProcSleep (futex)". The caller frees it. */
char *wait_describe(const Wait *wait);
