/* How one sort of point is attached. Changes come in batches: prepare each, commit once, then switch each on.
 */
#pragma once

#include "engine/attach/cost_site.h"
#include "engine/attach/plans.h"
#include "engine/target/images.h"
#include "symbols/values/values.h"

/* A point in one file. A probe has more than one when several files go by the same name. */
typedef struct {
	Image *image; /* NULL in the kernel */
	PointList *owner;
	const Point *point;
	void *armed; /* the backend's, while the point fires */
} Binding;

/* Makes the hooks of a point that is only a part of its probe: see parts.h. */
typedef struct ArmingPart ArmingPart;
struct ArmingPart {
	bool (*hook)(const ArmingPart *part, Plans *plans, const Point *point, ValuePlan *plan, union hook *hook,
	             GError **error);
};

/* These time a call, and so need its return. */
#define MEASURES_OF_CALLS (MEASURE_LATENCY | MEASURE_EXPLAIN | MEASURE_CALLS)

/* What a probe is to measure. */
typedef struct {
	uint16_t probe;
	Measures measures;      /* preparing takes out those that the point cannot have */
	Measures required;      /* those that the user asked for by name */
	const Spec *spec;       /* for its values, its condition and whether it is a return probe */
	GString *notes;         /* preparing adds what the figures will not cover */
	GString *sites;         /* and where the probe sits */
	bool is_busy;           /* so it need not wait for calls that were running before it */
	bool is_grouped;        /* set by arming_hook() */
	bool watches_returns;   /* set by arming_hook() */
	const ArmingPart *part; /* or NULL */
} Arming;

/* Appends one of several notes. */
void arming_note(GString *notes, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Whether it has events or slow calls, and so shows every parameter if its spec names no values. */
bool arming_shows_values(const Arming *arming);
/* Whether a ValuePlan is to be made. For the functions below, the plan is NULL otherwise. */
bool arming_needs_plan(const Arming *arming);
bool arming_wants_return(const Arming *arming, const ValuePlan *plan);
/* Whether it means nothing at all without the return. */
bool arming_counts_at_return(const Arming *arming, const ValuePlan *plan);
/* The hook for one place. `sees_return`: it wants the return, and the backend will close its calls. */
bool arming_hook(Plans *plans, Arming *arming, const Point *point, ValuePlan *plan, bool sees_return,
                 union hook *hook, GError **error);

typedef struct {
	void *self;
	/* Returns what it needs to make the point fire later, or NULL. What is armed now goes on undisturbed. */
	void *(*prepare)(void *self, const Binding *binding, Arming *arming, GError **error);
	/* The plan of the point's first place, which attaches nothing. */
	ValuePlan *(*plan_first)(void *self, const Binding *binding, const Spec *spec, GError **error);
	/* Asks the kernel for all that has been prepared, and lets go of all that has been discarded. */
	void (*commit)(void *self);
	/* After the commit: whether the kernel took it. */
	bool (*check)(void *self, void *prepared, GError **error);
	/* Mutes one and makes the other fire, at once. Either may be NULL. */
	void (*swap)(void *self, void *armed, void *prepared);
	/* Stops one from counting hits, while the calls that it has opened still close. Only a swap undoes it. */
	void (*mute)(void *self, void *armed);
	/* Frees one that does not fire. */
	void (*discard)(void *self, void *prepared);
	/* Appends the CostSites of one that fires. May be NULL. */
	void (*list_cost_sites)(void *self, const void *armed, GArray *cost_sites);
	/* Adds, as lent texts, the reasons why one that fires may have missed hits. May be NULL. */
	void (*list_troubles)(void *self, const void *armed, GPtrArray *texts);
} Backend;
