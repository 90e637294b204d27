/* What the parts of the Flame view share. */
#pragma once

#include "engine/export/units.h"
#include "tui/core/view.h"
#include "tui/views/flame/boxes.h"

/* A call tree, and what it was built from. */
typedef struct {
	CallTree *tree;
	GraphRequest request;
	Snapshot *snapshot;
	Snapshot *baseline;
} Graph;

typedef struct {
	bool has_chosen; /* otherwise it shows the first kind that was measured */
	GraphKind chosen;
	bool inverted;
	Graph graph;

	/* Nodes are remembered by key, so that they are found again in the next tree. */
	GArray *zooms;         /* each one that Enter was pressed on */
	uint64_t selected_key; /* with pane->anchored */
	const CallNode *zoomed;
	const CallNode *selected;

	uint64_t matched;
	double largest_change; /* since the baseline; it gets the strongest colour */
	GArray *boxes;
	uint32_t first_depth; /* of those that are in sight */
} Flame;

/* Brings it in line with the pane's snapshot and the Flame view's choice of kind. False if it was already. */
bool graph_update(Graph *graph, const Pane *pane, bool inverted);
void graph_clear(Graph *graph);
bool graph_is_compared(const Graph *graph);
/* In the graph's unit, as short as it can be said. */
Figure graph_figure(const Graph *graph, uint64_t amount);
void graph_draw_caption(const Graph *graph, const Pane *pane, Pen *pen);
char *graph_explain_empty(const Graph *graph, const Pane *pane);

/* Places the boxes for the area, and scrolls to the selection. */
void flame_lay_out(Pane *pane, Area area);
void flame_draw(Pane *pane, Area area);
int flame_details_height(Pane *pane, Area area);
void flame_draw_details(Pane *pane, Area area);
/* The box that was last drawn there, or NULL. */
const Box *flame_box_at(const Pane *pane, int x, int y);
