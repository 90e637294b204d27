/* What the parts of the Flame view share. */
#pragma once

#include "engine/export/units.h"
#include "tui/core/view.h"
#include "tui/views/flame/boxes.h"
#include "tui/views/summary.h"

typedef struct {
	bool has_chosen; /* otherwise it shows the first kind that was measured */
	GraphKind chosen;
	bool inverted;
	Summary *summary;
	const CallTree *tree; /* the summary's */

	/* Nodes are remembered by their addresses, so that they are found again in the next tree. */
	GPtrArray *zooms;         /* each one that Enter was pressed on */
	GArray *selected_address; /* with pane->anchored */
	const CallNode *zoomed;
	const CallNode *selected;

	double largest_change; /* since the baseline; it gets the strongest colour */
	GArray *boxes;         /* NULL after a change of the tree or the zoom */
	int boxes_width;
	uint32_t first_depth; /* of those that are in sight */
} Flame;

/* What the Flame view and its table show just now. */
GraphRequest graph_choose(const Pane *pane, bool inverted);
/* False if the graph of stacks would show only probes that were detached while tracing went on. */
bool graph_has_present_probe(const Pane *pane);
/* In the graph's unit, as short as it can be said. */
Figure graph_figure(const Summary *summary, uint64_t amount);
void graph_draw_caption(const Summary *summary, const Pane *pane, Pen *pen);
char *graph_explain_empty(const Summary *summary, const Pane *pane);

/* Places the boxes for the area, and scrolls to the selection. */
void flame_lay_out(Pane *pane, Area area);
void flame_draw(Pane *pane, Area area);
int flame_details_height(Pane *pane, Area area);
void flame_draw_details(Pane *pane, Area area);
/* The box that was last drawn there, or NULL. */
const Box *flame_box_at(const Pane *pane, int x, int y);
