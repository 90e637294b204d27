/* The probes of one target: what each is to measure, and getting the kernel to match. */
#pragma once

#include "engine/attach/backend.h"
#include "engine/system/progress.h"
#include "engine/target/scope.h"
#include "engine/tracee/run_state.h"

/* Where a probe stands that is on only in slices of time. Its state is PROBE_ATTACHED throughout. */
typedef enum {
	SLICE_NONE, /* it is always on */
	SLICE_OPEN,
	SLICE_CLOSING, /* it counts no hits, but the calls that it has opened can still return */
	SLICE_OFF,     /* it has no breakpoints */
} SlicePhase;

/*
 * What a probe has seen and missed since the last refresh. Both are in traps, as the samples of cost have
 * them, which unlike its hits can be read at any moment.
 */
typedef struct {
	uint64_t off_ns;
	double seen;
	double missed; /* negative while more has been estimated than later slices bear out */
} Exposure;

typedef struct {
	SlicePhase phase;
	Exposure unread;
	double missing;    /* what it misses in each nanosecond off */
	double last_slice; /* what it saw in the latest one */
	int doubt;         /* its slices whose slowdown could not be allowed for, less the others */
	bool was_announced;
	GArray *cost_sites; /* those that it had in its last slice */
	Interval *sample;   /* the rows that stand for what it misses; or NULL */
	double sample_seen;
} Slicing;

/* Each reader of costs looks at the time since it last did. */
typedef enum {
	WINDOW_REFRESH,
	WINDOW_GOVERNOR,
	WINDOW_SLICES,
	WINDOWS,
} CostWindow;

typedef struct {
	double ns;
	double traps;
} Spending;

typedef struct {
	uint16_t id;
	Probe shown;            /* as snapshots give it, less its figures; owns its levels */
	Spec *spec;             /* for its values, its condition and whether it is a return probe */
	GArray *bindings;       /* Binding; none while its point is missing */
	GArray *parts;          /* Part, while it is attached; or NULL */
	const char *coverage;   /* what its figures leave out, in the store; or NULL */
	const char *troubles;   /* the part of that which was found while it was attached */
	const char *hist_value; /* that it keeps a histogram of, or has kept one of; or NULL */
	bool came_late;         /* to a file that was running by the time it was noticed */
	bool watches_returns;
	bool is_busy;                  /* it has seen BUSY_RETURNS calls through one exit site */
	bool is_over_budget_by_choice; /* the user resumed it after the governor had paused it */
	uint64_t clocked_ns;           /* up to when its time attached has been added up */
	uint64_t unread_ns;            /* the part of that time that no refresh has shown yet */
	uint64_t floor_ns;
	Spending spent[WINDOWS];
	Slicing slicing;
} TracedProbe;

/* Whether it is between two slices. */
bool traced_probe_is_resting(const TracedProbe *probe);
/* Brings unread_ns and its exposure up to date. */
void traced_probe_clock(const RunState *run, TracedProbe *probe, uint64_t now_ns);

typedef struct ProbeTable ProbeTable;

/* What the measures add to a probe, and what they are told about it. */
typedef struct {
	/* Once its points have been prepared. It may take measures out of the arming, or refuse the change. */
	bool (*prepare)(void *data, const TracedProbe *probe, Arming *arming, GError **error);
	/* Appends the CostSites that are not at its points. */
	void (*list_cost_sites)(void *data, const TracedProbe *probe, GArray *cost_sites);
	/* A batch of changes has been made. */
	void (*on_applied)(void *data);
	/* The probe has been detached, and a new one is about to replace it. */
	void (*on_restart)(void *data, const TracedProbe *probe);
	/* What a snapshot would show of the probes has changed. */
	void (*on_change)(void *data);
	void *data;
} ProbeListener;

typedef struct {
	GMainContext *context;
	Programs *programs; /* NULL when nothing can be traced; the backends are then never called */
	Store *store;
	Scope *scope;
	const RunState *run;
	Progress *progress;
	Backend user;
	Backend kernel;
	Backend syscalls;
	ProbeListener listener;
} ProbeTableOptions;

ProbeTable *probe_table_new(ProbeTableOptions options);
void probe_table_free(ProbeTable *table);

/* TracedProbes by id, with NULL where there is none. */
const GPtrArray *probe_table_all(const ProbeTable *table);
/* These two give NULL where there is none. */
TracedProbe *probe_table_get(const ProbeTable *table, uint32_t id);
TracedProbe *probe_table_find(const ProbeTable *table, const char *probe_id);
/* All the TracedProbes on a point, oldest first. */
GPtrArray *probe_table_on_point(const ProbeTable *table, const char *point_spec);

/*
 * A probe for a point, which is made if need be and bound to this file too. `id` is a further probe's, or
 * NULL for the first. `listed` names the probe, and is the point itself unless that begins a span. NULL when
 * the table is full.
 */
TracedProbe *probe_table_bind(ProbeTable *table, const Match *match, const Point *point, const Point *listed,
                              const char *id);
/* A probe that only stands in the list for a spec whose point is missing. */
TracedProbe *probe_table_add_missing(ProbeTable *table, Spec *spec, Measures measures);
/* Only one that does not fire. Its id is not used again until the results are cleared. */
void probe_table_remove(ProbeTable *table, TracedProbe *probe);
/* Removes the probes that do not fire; for when the results are cleared. */
void probe_table_prune(ProbeTable *table);

typedef struct {
	TracedProbe *probe;
	Measures measures; /* 0 detaches it */
	Spec *spec;        /* lent; NULL keeps the one that it has */
	Measures required; /* of which it must get at least one */
	GError *error;     /* the outcome. A probe that has ever been attached then stays as it was. */
} ProbeChange;

/* An array of ProbeChange, with at most one for each probe. */
GArray *probe_changes_new(void);
/* Makes the changes together, which is far cheaper than one by one. */
void probe_table_apply(ProbeTable *table, GArray *changes);
/* The same, with progress. False if the user cancels it: every change but a detachment then has an error. */
bool probe_table_apply_unless_cancelled(ProbeTable *table, GArray *changes);
/* Arms the attached probes again, after a setting that concerns them has changed. */
void probe_table_rearm(ProbeTable *table);

/* Told when the breakpoints are in, and the probes are about to count. */
typedef struct {
	void (*call)(void *data);
	void *data;
} ReadyListener;

/*
 * The three steps of a slice. Muting makes the probe a sliced one; it may not have Parts. Withdrawing takes
 * TracedProbes that are muted, and gives up the calls that they still have open. Reopening takes changes as
 * probe_table_apply() does, and any other change that attaches a sliced probe opens it too.
 */
void probe_table_mute(ProbeTable *table, TracedProbe *probe);
void probe_table_withdraw(ProbeTable *table, const GPtrArray *probes);
void probe_table_reopen(ProbeTable *table, GArray *changes, ReadyListener ready);

/* Tells the listener that the probes look different. */
void probe_table_changed(const ProbeTable *table);
/* Adds to the probes' notes what has been found wrong with their links. */
void probe_table_note_troubles(ProbeTable *table);

/* A probe's CostSites; NULL unless it is attached. */
GArray *probe_table_cost_sites(const ProbeTable *table, const TracedProbe *probe);

bool probe_table_has_attached(const ProbeTable *table);
/* Whether any probe has ever watched returns, so that the kernel side may hold open calls. */
bool probe_table_has_opened_calls(const ProbeTable *table);
