/*
 * Everything that views, reports and sessions know: plain, symbolised data, immutable once published.
 * Text and paths belong to the store. "Recent" means in the last refresh interval. Every figure is a sum of
 * rows, which figures.c puts in its place here.
 */
#pragma once

#include "engine/results/history.h"
#include "engine/results/levels.h"
#include "symbols/offers.h"

typedef enum {
	MEASURE_COUNT = 1 << 0, /* on whenever another one is */
	MEASURE_STACKS = 1 << 1,
	MEASURE_LATENCY = 1 << 2,
	MEASURE_EVENTS = 1 << 3,
	MEASURE_INSIDE = 1 << 4,
	MEASURE_HIST = 1 << 5,
	MEASURE_EXPLAIN = 1 << 6, /* brings latency with it */
	MEASURE_CALLS = 1 << 7,   /* its calls are recorded beneath explained ones */
	MEASURE_GROUPS = 1 << 8,  /* only in EngineOptions.planned: a probe is grouped if its spec says so */
} Measures;

typedef struct {
	const Path *path;
	uint64_t count;
	uint64_t
		weight; /* nanoseconds blocked, bytes outstanding or the sum of a histogram's value; otherwise 0 */
	int64_t recent_count;
	int64_t recent_weight;
	uint64_t age_ns; /* of a leak's oldest block, or of the oldest open span */
} Stack;

/* The numbers from low to high, both included. */
typedef struct {
	int64_t low;
	int64_t high;
	uint64_t count;
} Bucket;

/* Of durations in nanoseconds, or of a value. */
typedef struct {
	uint64_t count;
	int64_t sum;
	int64_t min;
	int64_t max;
	GArray *buckets; /* Bucket, rising, none empty; NULL while there are none */
} Histogram;

#define TREND_LENGTH 32

typedef struct {
	Histogram total;
	Histogram recent;
	uint64_t unfinished;
	uint64_t cut_short;      /* calls that outlasted the wait after their slice, and so have no duration */
	uint64_t unmatched_ends; /* these two of a span */
	uint64_t begun_again;    /* among the unfinished: their key began again first */
	uint64_t floor_ns;       /* what a call that does nothing would measure; 0 if unknown */
	uint64_t trend_ns[TREND_LENGTH]; /* each interval's mean, newest last; 0 where there was no call */
	GArray *slowest;                 /* SlowCall, slowest first */
} Latency;

/* The distribution of a value. */
typedef struct {
	const char *value; /* as typed */
	Histogram total;
	Histogram recent;
} Hist;

/* Enough of a group to list and sort it. groups.h gives the rest. */
typedef struct {
	const GroupKey *key;
	uint64_t hits;
	uint64_t recent_hits;
	int64_t time_ns; /* of its calls */
	int64_t p99_ns;
	int64_t value_sum;
} Group;

typedef enum {
	PROBE_PENDING, /* being attached, or waiting for its process */
	PROBE_ATTACHED,
	PROBE_DETACHED, /* its results stay */
	PROBE_PAUSED,   /* detached for costing too much */
	PROBE_FAILED,
} ProbeState;

typedef struct {
	const char *process;
	uint64_t hits;
} ProcessHits;

/* The part of a probe's figures that is estimated, since it was on only in slices of time. */
typedef struct {
	uint64_t off_ns;
	uint64_t hits;
} Estimated;

typedef struct {
	const char *name;
	const char *spec; /* its point's */
	const char *id;   /* of a further probe on the same point; NULL for the first, which goes by the spec */
	const char *end;  /* the spec of a span's second point; NULL if it is no span */
	const char *module;
	const char *module_path; /* absolute, if the user named the module by a path; otherwise NULL */
	const char *file;
	uint32_t line;
	PointKind kind;
	const char *values;    /* as typed, or NULL */
	const char *by;        /* the values that it is grouped by, as typed; or NULL */
	const char *condition; /* as typed, or NULL */
	bool at_return;        /* asked for as a return probe */
	Measures measures;     /* while detached, the ones that it had */
	ProbeState state;
	const char *note;     /* why it failed or paused, or what its figures do not cover; or NULL */
	const char *sites;    /* where it sits, for the details pane; or NULL */
	uint64_t attached_ns; /* the time that its hits cover; 0 if that is the snapshot's */
	uint64_t hits;
	uint64_t recent_hits;
	uint64_t recent_ns; /* the time that those cover; 0 if that is the whole interval */
	Estimated estimated;
	Estimated recent_estimated;
	uint64_t cost_ns; /* of one hit; 0 if unknown */
	double cost;      /* recently, as a share of one CPU's wall time */
	GArray *stacks;   /* Stack, largest first, one for each path; NULL if never measured */
	GArray
		*open; /* Stack, of the spans that have not ended, with the oldest one's age; NULL if it is no span */
	Latency *latency;   /* NULL if never measured */
	Hist *hist;         /* NULL if never measured */
	GArray *groups;     /* Group, most hits first; NULL unless it is grouped */
	GArray *explained;  /* from slow_calls_new(), slowest first; NULL if never measured */
	GArray *by_process; /* ProcessHits, largest first; NULL unless results are grouped */
	GArray *
		inside; /* Level: its own first, then those entered below it, parents first; NULL if never measured */
} Probe;

/* Measures of the whole target, rather than of a point. */
typedef enum {
	PROFILE_CPU,    /* a Stack's count is samples */
	PROFILE_OFFCPU, /* waits, and their nanoseconds as the weight */
	PROFILE_LEAKS,  /* outstanding blocks, and their bytes; the recent figures are growth, and may be negative
	                 */
	PROFILE_THREADS, /* samples of blocked threads, and the nanoseconds that they stand for */
	PROFILE_WAKERS,  /* the waits of PROFILE_OFFCPU that have ended, each with its waker */
	PROFILE_KINDS,
} ProfileKind;

typedef struct {
	bool on;          /* its results stay when it is switched off */
	bool paused;      /* off, for costing too much */
	bool automatic;   /* it started by itself, and the user has not asked for it since */
	double cost;      /* recently, as a share of one CPU's wall time */
	uint32_t hz;      /* the profile's */
	const char *note; /* what its figures do not cover; or NULL */
	GArray *stacks;   /* Stack, largest first, one for each path; NULL if never measured */
} Profile;

/* What goes with the leaks' stacks. */
typedef struct {
	const char *allocator; /* the modules that serve the target, comma-separated; or NULL */
	uint64_t allocations;
	uint64_t frees;       /* of blocks whose allocation was seen */
	uint64_t older_frees; /* of other blocks */
	uint64_t recent_allocations;
	uint64_t recent_frees;
	uint64_t recent_ns;   /* the time that these cover; 0 if that is the whole interval */
	int64_t recent_bytes; /* growth, including that of paths which have no blocks left */
	uint64_t marked_ns;   /* CLOCK_MONOTONIC, when the user said "from now"; 0 if not */
	GArray *since_mark;   /* Stack, of the blocks allocated since then; NULL without a mark */
} Heap;

typedef struct {
	uint64_t running_ns;
	uint64_t waiting_ns; /* for a CPU */
	uint64_t blocked_ns;
} ThreadTime;

/* A thread that is renamed is one of these under each name. */
typedef struct {
	const char *name;
	uint32_t pid;
	uint32_t tid; /* 0 for the threads of that name that were too brief to list; so is the pid if their
	                 process was */
	ThreadTime total;
	ThreadTime recent;
} Thread;

/* What goes with the threads' stacks. threads.h has the queries. */
typedef struct {
	GArray *list; /* Thread, by pid and tid; NULL if never measured */
	uint64_t watched_ns;
	uint64_t recent_watched_ns;
} Threads;

typedef enum {
	TARGET_KERNEL,
	TARGET_BINARY,
	TARGET_PROCESS,
	TARGET_COMMAND,
	TARGET_CGROUP,
} TargetKind;

typedef enum {
	TARGET_OPENING,
	TARGET_HELD, /* a command that has not been started */
	TARGET_RUNNING,
	TARGET_ENDED,
	TARGET_FAILED,
} TargetState;

typedef struct {
	TargetKind kind;
	TargetState state;
	const char *name;    /* short, for the header */
	const char *command; /* the command line, quoted for a shell; a binary's or a cgroup's path */
	const char *path;    /* of the executable */
	uint32_t pid;        /* 0 if there is none */
	uint32_t processes;
	uint32_t threads;
	int exit_code;            /* -1 if unknown, or ended by a signal */
	int signal;               /* 0 if none */
	uint32_t restarts;        /* how often a new process has taken the place of one that ended */
	uint64_t children;        /* that appeared while tracing */
	uint64_t missed_children; /* that ended before they could be attached */
	uint64_t unobserved_ns;   /* summed over children, from fork to attached */
} Target;

typedef struct {
	uint64_t hits;
	uint64_t stacks;
	uint64_t events;
	uint64_t calls;
	uint64_t allocations;
	uint64_t samples; /* of CPU time or of blocked time */
} Losses;

typedef enum {
	NOTICE_INFO,
	NOTICE_WARNING,
	NOTICE_ERROR, /* a request achieved nothing */
} NoticeLevel;

typedef struct {
	uint64_t serial; /* rises from 1 over the life of an engine; 0 for advice, which may yet be withdrawn */
	NoticeLevel level;
	bool wrong_usage;
	const char *text;
	const char *confirm_spec; /* a glob that waits for ATTACH_CONFIRMED; or NULL */
	Measures confirm_measures;
} Notice;

/* Reference-counted. It holds one reference on each of its containers, any of which may be NULL. */
typedef struct {
	Store *store;
	Target target;
	uint64_t requests_done;   /* every request up to this ticket has had its whole effect */
	uint64_t refreshes;       /* rises with each interval; snapshots in between keep the recent figures */
	bool finished;            /* tracing has stopped, and these are the final figures */
	const char *progress;     /* what the engine is busy with; NULL when idle */
	const char *obstacle;     /* why nothing can be attached, such as missing privileges; or NULL */
	const char *advice;       /* what to do for the names or callers of generated code; or NULL */
	uint32_t java_pid;        /* if that is to run jcmd; otherwise 0 */
	uint64_t started_ns;      /* CLOCK_MONOTONIC, when the results began */
	uint64_t started_unix_ns; /* the same moment since 1970; 0 if unknown */
	const char *host;         /* NULL if unknown, or if runs on several were merged */
	GPtrArray *history;       /* of Intervals that add up to the figures; NULL if it was not kept */
	uint32_t runs;            /* that were merged; 0 for a single one */
	bool is_basic;            /* measured by the basic tier */
	const char *narrowed_to;  /* the threads that alone the figures are of; NULL for the whole target */
	bool is_range;            /* of a longer run */
	uint64_t elapsed_ns;
	uint64_t interval_ns;     /* the time that the recent figures cover */
	GPtrArray *catalogue;     /* PointList: the executable's first, then its libraries' */
	GArray *probes;           /* Probe, by hits and then by name */
	Interval *grouped;        /* the rows of all probes' groups; or NULL */
	Interval *recent_grouped; /* the rows of the last interval, those among them */
	Timeline *timeline;
	Profile profiles[PROFILE_KINDS];
	Heap heap;
	Threads threads;
	GArray *outlines;         /* Level, not timed: the function that was last opened in the Source view */
	Offers *offers;           /* the values that were last listed; or NULL */
	GHashTable *job_verdicts; /* by a job's name: why it does not fit the target, or "" if it does */
	Losses lost;
	GArray *notices;         /* Notice: the latest few hundred, oldest first */
	GPtrArray *output;       /* a launched command's latest lines, escaped */
	uint64_t output_dropped; /* the lines before those */
} Snapshot;

/* Empty, and holding a reference on the store. */
Snapshot *snapshot_new(Store *store);
Snapshot *snapshot_ref(Snapshot *snapshot);
void snapshot_unref(Snapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Snapshot, snapshot_unref)
/* A copy that may be changed, with its own array of probes and no timeline. */
Snapshot *snapshot_share(const Snapshot *snapshot);

/* A moment of the snapshot's clock as nanoseconds since 1970; 0 if the snapshot cannot tell. */
uint64_t snapshot_unix_ns(const Snapshot *snapshot, uint64_t time_ns);

/* How long at least one of several merged runs was tracing; 0 for a single run, or without a history. */
uint64_t snapshot_wall_ns(const Snapshot *snapshot);
/* The names of the hosts that its history comes from, in order. */
GPtrArray *snapshot_hosts(const Snapshot *snapshot);

/* Tells it from every other probe of its snapshot. */
const char *probe_id(const Probe *probe);
/* What its events call it: its name, or its id if another probe on its point has that. */
const char *probe_event_name(const Probe *probe);
/* Its name with its groups and its condition. The caller frees it. */
char *probe_title(const Probe *probe);
/* Its hits that found no room in a group, or whose key could not be read. */
uint64_t probe_ungrouped_hits(const Probe *probe);

/* Whose rows in a history are theirs. */
Owner probe_owner(const Probe *probe);
Owner open_spans_owner(const Probe *probe);
Owner explained_owner(const Probe *probe);
#define EXPLAINED_OWNER_ENDING OWNER_JOINT "(explained)"
Owner profile_owner(ProfileKind kind);
Owner marked_leaks_owner(void);

/* Releases its containers and its latency. */
void probe_clear(Probe *probe);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Probe, probe_clear)
/* A copy with its own latency, and its own reference on each container. */
Probe probe_share(const Probe *probe);
/* An array of Probe that releases their containers (and g_free()s their latency) with itself. */
GArray *probe_array_new(void);
GArray *stacks_new(void);
GArray *groups_new(void);
/* Puts Probes and Stacks in their fixed order: largest first (by weight, then count), ties by name. */
void probes_sort(GArray *probes);
void stacks_sort(GArray *stacks);
/* Leaves one Stack for each path, in that order. It takes NULL. */
void stacks_coalesce(GArray *stacks);
int stack_compare(const Stack *a, const Stack *b);
/* Pointers to a level's Calls, the longest in all first. */
GPtrArray *calls_by_time(const Level *level, bool recent);
/* The time that a probe's hits cover. */
uint64_t probe_time_ns(const Snapshot *snapshot, const Probe *probe);
/* Whether its counts and sums, or the recent ones, are estimates. */
bool probe_is_estimated(const Probe *probe, bool recent);
/* The share of that time, or of the recent part of it, for which it was on. */
double probe_duty(const Snapshot *snapshot, const Probe *probe, bool recent);
/* The hits that it has really seen. */
uint64_t probe_counted_hits(const Probe *probe, bool recent);
/* A second; 0 if no time has passed. */
double rate_over(uint64_t count, uint64_t time_ns);
/* Its hits a second over that time. */
double probe_rate(const Snapshot *snapshot, const Probe *probe);
/* From a cell of METRIC_DURATION or METRIC_VALUE, and the rows of its buckets. The caller owns the array. */
Histogram histogram_of(Cell numbers, RowSlice buckets);
/* These two give 0 for an empty one. The percentile is what a share of them (0.5, 0.99) did not exceed. */
int64_t histogram_mean(const Histogram *histogram);
int64_t histogram_percentile(const Histogram *histogram, double share);
