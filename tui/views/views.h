/* The list of views, and the way from one to another. */
#pragma once

#include "tui/core/view.h"

/* Each is defined as NAME_view in a file of its own. Tab and the help go in this order. */
/* clang-format off */
#define EACH_VIEW(X) \
	X(probes) \
	X(stacks) \
	X(latency) \
	X(hist) \
	X(threads) \
	X(timeline) \
	X(flame) \
	X(leaks) \
	X(source) \
	X(explain) \
	X(wakers) \
	X(output) \
	X(targets) \
	X(jobs) \
	X(values) \
	X(messages) \
	X(help) \
	X(path) \
	X(functions) \
	X(blocked) \
	X(open_spans) \
	X(slowest) \
	X(waterfall) \
	X(both_stacks)
/* clang-format on */

#define DECLARE_VIEW(name) extern const View name##_view;
EACH_VIEW(DECLARE_VIEW)

/* NULL-terminated. */
extern const View *const all_views[];

/* NULL if there is none. */
const View *view_named(const char *name);
Pane *console_pane(const Console *console, const View *view);
/* Gives a view the focus, and returns its pane. */
Pane *console_show(Console *console, const View *view);
/* The pane that keys go to, with its rows up to date. */
Pane *console_active_pane(Console *console);
/* False for a view that has nothing to show, and so keeps out of the way. */
bool view_is_wanted(const Console *console, const View *view);
/* Whether the pane is on the screen. */
bool console_shows(const Console *console, const Pane *pane);
/* Brings the rows of every pane on the screen up to date. */
void console_update_panes(Console *console);

/* Whether the pane that has the focus has work left, and so wants another update soon. */
bool console_is_busy(const Console *console);

/* Shows a path's frames in a pane's place. The caption is copied. */
void path_view_open(Pane *parent, const Path *path, const char *caption);
/* Shows a wait's frames beside its waker's in a pane's place. The caption is copied. */
void both_stacks_view_open(Pane *parent, const Path *wait, const char *caption);

/* Shows a job's probes and views once the engine has done that ticket, unless it has failed. */
void jobs_view_follow(Console *console, Job *job, Ticket ticket);
/* Lists a probe's slowest calls in a pane's place. */
void slowest_view_open(Pane *parent, const Probe *probe);
/* Offers the values of a probe or a point, for its groups or else for its histogram. */
void values_view_open(Console *console, const char *id, bool for_groups);
/* Selects a probe in the Probes view, or the row for all of them if the id is NULL. */
void probes_view_reveal(Console *console, const char *id);
/* Shows it as it is at first, for a new target. */
void probes_view_reset(Console *console);
/* Has the other panes follow the row that is selected there. */
void probes_view_lead(Console *console);
