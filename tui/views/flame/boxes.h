/* Where a call tree's nodes lie on a screen of so many columns, with one of them zoomed to the full width. */
#pragma once

#include "engine/results/call_tree.h"

typedef struct {
	const CallNode *node;
	int x, end;
} Box;

/* Boxes, each after its parent's and left to right within a depth. What is narrower than a column has none.
 */
GArray *boxes_lay_out(const CallNode *zoomed, int width);

/* These give NULL if there is none. */
const Box *boxes_find(const GArray *boxes, const CallNode *node);
const Box *boxes_at(const GArray *boxes, uint32_t depth, int x);
const Box *boxes_beside(const GArray *boxes, const CallNode *node, bool to_the_right);
const Box *boxes_widest_child(const GArray *boxes, const CallNode *node);

uint32_t boxes_depth(const GArray *boxes);
