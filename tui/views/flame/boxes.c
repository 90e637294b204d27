#include "tui/views/flame/boxes.h"

#include "engine/system/arrays.h"

#include <math.h>

/* Edges are rounded, not widths, so that errors do not add up along a row. */
static void add_boxes(GArray *boxes, const CallNode *node, uint64_t start, double columns_per_unit)
{
	if (!node->total)
		return;
	Box box = {node, (int)lround((double)start * columns_per_unit),
	           (int)lround((double)(start + node->total) * columns_per_unit)};
	if (box.x == box.end)
		return;
	g_array_append_val(boxes, box);
	CHILDREN_FOREACH (child, node) {
		add_boxes(boxes, child, start, columns_per_unit);
		start += child->total;
	}
}

GArray *boxes_lay_out(const CallNode *zoomed, int width)
{
	GArray *boxes = g_array_new(false, false, sizeof(Box));
	for (const CallNode *caller = zoomed->parent; caller; caller = caller->parent)
		g_array_prepend_vals(boxes, &(Box){caller, 0, width}, 1);
	if (zoomed->total)
		add_boxes(boxes, zoomed, 0, width / (double)zoomed->total);
	return boxes;
}

const Box *boxes_find(const GArray *boxes, const CallNode *node)
{
	ARRAY_FOREACH (const Box, box, boxes)
		if (box->node == node)
			return box;
	return NULL;
}

const Box *boxes_at(const GArray *boxes, uint32_t depth, int x)
{
	ARRAY_FOREACH (const Box, box, boxes)
		if (box->node->depth == depth && box->x <= x && x < box->end)
			return box;
	return NULL;
}

const Box *boxes_beside(const GArray *boxes, const CallNode *node, bool to_the_right)
{
	const Box *former = NULL;
	ARRAY_FOREACH (const Box, box, boxes) {
		if (box->node->depth != node->depth)
			continue;
		if (to_the_right ? former && former->node == node : box->node == node)
			return to_the_right ? box : former;
		former = box;
	}
	return NULL;
}

const Box *boxes_widest_child(const GArray *boxes, const CallNode *node)
{
	const Box *widest = NULL;
	ARRAY_FOREACH (const Box, box, boxes)
		if (box->node->parent == node && (!widest || box->node->total > widest->node->total))
			widest = box;
	return widest;
}

uint32_t boxes_depth(const GArray *boxes)
{
	uint32_t depth = 0;
	ARRAY_FOREACH (const Box, box, boxes)
		depth = MAX(depth, box->node->depth);
	return depth;
}
