#include "tui/tiles.h"

#include "engine/system/arrays.h"
#include "tui/views/views.h"

/* The lines that a column with the probes in it needs to have room for the threads too. */
#define LINES_FOR_THREADS 18
#define THREADS_IN_SHORT 3
/* Beside the text in a border: its corners, the key and the spaces. */
#define BORDER_COLUMNS 12

static bool has_groups(const Snapshot *snapshot)
{
	ARRAY_FOREACH (const Probe, probe, snapshot->probes)
		if (probe->groups)
			return true;
	return false;
}

static bool has_samples(const Console *console)
{
	return array_length(console->whole->profiles[PROFILE_CPU].stacks) > 0;
}

int tiles_probes_width(const Console *console, int width)
{
	if (has_groups(console->whole))
		return width * 11 / 20;
	/* Hits and CPU shares side by side take more columns than either alone. */
	bool has_both = has_samples(console) && count_probes(console->whole) > 0;
	return CLAMP(width * (has_both ? 10 : 9) / 20, 48, 90);
}

/* Stacks comes and goes with the selection, so it keeps its place while any row could fill it. */
static bool is_empty(const Pane *pane)
{
	const Console *console = pane->console;
	bool may_fill = pane->view == &stacks_view && !view_is_wanted(console, &hist_view) &&
	                (count_probes(console->whole) > 0 || has_samples(console));
	return pane->rows == 0 && !pane->child && pane != console->focus && pane->view != &probes_view &&
	       !may_fill;
}

static int weight_of(const Pane *pane, bool with_probes)
{
	bool focused = pane == pane->console->focus;
	if (pane->view == &probes_view && has_samples(pane->console) && count_probes(pane->console->whole) == 0)
		return focused ? 8 : 4;
	if (pane->view == &probes_view)
		return (focused ? 6 : 3) * (has_groups(pane->console->whole) ? 2 + focused : 1);
	if (pane->view == &hist_view)
		return focused ? 14 : 8;
	if (pane->view == &threads_view)
		return focused ? 14 : 0;
	return (pane->view == &stacks_view || !with_probes ? 5 : 3) + (focused ? 3 : 0);
}

static int empty_height(Pane *pane, int width)
{
	g_autofree char *text = pane->view->explain_empty ? pane->view->explain_empty(pane) : NULL;
	bool fits = text && !pane->filter && !pane->snapshot->is_range && !strchr(text, '\n') &&
	            text_width(pane->view->title) + text_width(text) + BORDER_COLUMNS <= width;
	return fits ? 1 : 2;
}

/* Above one another, the threads give way to what the user has attached. */
static int threads_height(const Pane *pane, Area area, bool with_probes)
{
	int spare = area.height - LINES_FOR_THREADS - (count_probes(pane->console->whole) ? 8 : 0);
	if (with_probes && spare < 0)
		return 0;
	return 2 + (int)MIN(pane->rows, (size_t)(THREADS_IN_SHORT + MAX(spare, 0) / 4));
}

void tiles_share_lines(Pane *const *panes, size_t count, Area area, int *heights)
{
	bool with_probes = panes[0]->view == &probes_view;
	int weights[TILES_MAX];
	int total = 0;
	int spare = area.height - 1;
	for (size_t i = 0; i < count; i++) {
		bool empty = is_empty(panes[i]);
		total += weights[i] = empty ? 0 : weight_of(panes[i], with_probes);
		heights[i] = empty        ? empty_height(panes[i], area.width)
		             : weights[i] ? 2
		                          : threads_height(panes[i], area, with_probes);
		spare -= heights[i];
	}
	/* Something has to fill the column: the last pane if it has rows, or else the first. */
	if (total == 0)
		total = weights[panes[count - 1]->rows ? count - 1 : 0] = 1;
	for (size_t i = 0; i < count && total; i++) {
		int share = spare * weights[i] / total;
		heights[i] += share;
		spare -= share;
		total -= weights[i];
	}
}
