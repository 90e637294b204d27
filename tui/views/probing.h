/* Asks for probes, and remembers what was asked until a snapshot shows it, so that quick keys add up. */
#pragma once

#include "tui/core/state.h"

#define MANY_POINTS 1000
#define USUAL_MEASURES (MEASURE_COUNT | MEASURE_STACKS | MEASURE_LATENCY)

typedef struct Probing Probing;

Probing *probing_new(void);
void probing_free(Probing *probing);

/* The measures that a point has, or will have once the engine catches up; 0 if it is not attached. */
Measures probing_measures(const Console *console, const char *spec);
/* Whether a request about the point is still on its way. */
bool probing_awaits(const Console *console, const char *spec);
/* Notes the measures that a point will have once the ticket is done. */
void probing_intend(Console *console, const char *spec, Ticket ticket, Measures measures);
void probing_forget_intents(Console *console);
/* Call with each new snapshot. */
void probing_settle(Console *console);

/* For a spec that comes with no measure: the usual ones, and events to show any values that it names. */
Measures probing_usual_measures(const char *spec);
Ticket probing_attach(Console *console, const char *spec, Measures measures, AttachFlags flags);
Ticket probing_detach(Console *console, const char *spec, Measures measures);
/* The same for one of a point's probes. The point's spec stands for its first, which need not exist yet. */
Ticket probing_change(Console *console, const char *id, const char *spec, Measures measures,
                      AttachFlags flags);
Ticket probing_detach_probe(Console *console, const char *id, Measures measures);
/* Runs a command once the probes that were asked for are there, so that it acts on what they became. */
void probing_obey_when_settled(Console *console, const char *line);

/* False, with an error, if the pane is empty because its points are still being read. */
bool probing_check_listed(const Pane *pane, GError **error);
/* Says why no point is selected, and gives false. */
bool probing_refuse_without_point(Console *console, GError **error);
/* The id of the probe on the active pane's selected row, or its point's spec; NULL, with an error, if
 * neither. */
const char *probing_selected_point(Console *console, GError **error);
/* These also note the intent, and say what they do where the user would not see it. */
void probing_attach_selected(Console *console, const char *spec, Measures measures, AttachFlags flags);
void probing_detach_selected(Console *console, const char *spec, Measures measures);

/*
 * Given a spec, adds the measure to what that matches. Given "", switches it on the selected point.
 * This is the whole of a command such as `stacks`.
 */
bool probing_switch(Console *console, const char *argument, Measures measure, GError **error);
/* Selects whichever probes the request turns out to add or change. */
void probing_reveal(Console *console, Ticket ticket);
/* Asks whether to attach a glob that the engine found too wide to attach unasked. */
void probing_confirm(Console *console, const Notice *notice);
