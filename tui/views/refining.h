/*
 * Changes what a probe asks: its values, its groups and its condition. A change that is refused leaves the
 * probe as it was.
 */
#pragma once

#include "tui/core/state.h"

/* The parts of a spec that follow its point. Each may be NULL. */
typedef struct {
	const char *values;
	const char *by;
	const char *condition;
} Refinement;

/* Of a probe, which may be NULL. */
Refinement refinement_of(const Probe *probe);
/* The whole spec for the point that this probe is on, or that this spec names. The caller frees it. */
char *refining_spell(const Console *console, const char *id, Refinement refinement);
/* The measures that the probe has or had; for a point without one, those that Space attaches. */
Measures refining_measures(const Console *console, const char *id);
/* Puts these parts in place of the probe's. It keeps its measures, and gains those that are given. */
void refining_replace(Console *console, const char *id, Refinement refinement, Measures more);
/* Asks whether to make a group the probe's condition. */
void refining_offer_group(Console *console, const Probe *probe, const GroupKey *key);
