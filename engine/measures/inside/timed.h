/* One level as the engine keeps it: what it probes, and what has been measured there. */
#pragma once

#include "bpf/shared_inside.h"
#include "engine/attach/probe_table.h"
#include "engine/attach/site_table.h"
#include "engine/measures/inside/outline.h"

typedef struct Timed {
	uint16_t id;
	struct Timed *parent;
	uint16_t parent_call; /* as the kernel side numbers it */
	bool checks_target;
	Outline *outline;

	bool is_wanted; /* while the level above it, or its probe, is */
	bool is_outdated;
	GArray *uses;         /* SiteUse; NULL while it is not live */
	const char *coverage; /* what its figures leave out, in the store; or NULL */
	GArray *callers;      /* Code: return addresses that have been seen, of a function with unseen exits */
	bool has_unseen_exits;

	GArray *counts; /* Count, as last read */
	GArray *calls;  /* Call, as last published */
	Spent self;
	uint16_t epoch;
	bool is_calibrated;
} Timed;

/* A counter of the kernel side's. */
typedef struct {
	uint32_t call;
	const Callee *callee; /* an indirect call's; otherwise NULL */
	struct spent spent;
} Count;

static inline uint16_t call_number(const Outline *outline, guint index)
{
	return index | (g_array_index(outline->calls, OutlinedCall, index).shown.is_tail ? CALL_IS_TAIL : 0);
}

extern const SiteHandler INSIDE_HANDLER;

/*
 * The SiteUses that time a level, reserved and in the order to switch them on; NULL on failure. `probe` is
 * that of a first level, and otherwise NULL. Notes on its calls what cannot be timed.
 */
GArray *timed_reserve_uses(const Outliner *outliner, Plans *plans, SiteTable *sites, Timed *timed,
                           const TracedProbe *probe, GString *notes, GError **error);

/* Notes a return address of the function. A new one makes the level outdated. */
void timed_add_caller(Timed *timed, Code caller);

/* Turns its counts into its calls and its self time, as they stand. Their maximums are those of the epoch
 * that has just ended. */
void timed_refresh(Timed *timed, const volatile struct settings *settings);
void timed_drop_results(Timed *timed);
/* It holds its own references. */
Level timed_publish(Store *store, const Timed *timed);
