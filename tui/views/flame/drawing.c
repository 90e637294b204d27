/* Draws the flame graph, and the lines about its selected frame. */
#include "tui/views/flame/flame.h"

#include "engine/export/words.h"
#include "engine/system/arrays.h"
#include "tui/core/keymap.h"
#include "tui/views/advice.h"
#include "tui/views/flame/palette.h"
#include "tui/views/parts.h"
#include "tui/views/path_line.h"
#include "tui/views/views.h"

/* A name that is cut any shorter only clutters the picture. */
#define LABEL_COLUMNS_MIN 3
#define TRUNK_SHARE 0.8
#define SCROLL_MARGIN 2

/* Until the user moves, the rows that nearly every stack shares make way for the tip of the widest path. */
static const CallNode *skip_trunk(const Flame *flame, uint32_t rows)
{
	const CallNode *root = call_tree_root(flame->tree);
	const CallNode *tip = root;
	for (const Box *child; (child = boxes_widest_child(flame->boxes, tip));)
		tip = child->node;
	const CallNode *node = tip;
	while (node->parent &&
	       (node->depth + rows > tip->depth + 1 || (double)node->total < TRUNK_SHARE * (double)root->total))
		node = node->parent;
	return node;
}

static void scroll_to_selection(Flame *flame, uint32_t rows)
{
	uint32_t depths = boxes_depth(flame->boxes) + 1;
	uint32_t selected = flame->selected->depth;
	uint32_t wanted = MIN(selected + 1 + MIN(SCROLL_MARGIN, rows - 1), depths);
	flame->first_depth = MAX(flame->first_depth, wanted - MIN(wanted, rows));
	flame->first_depth = MIN(MIN(flame->first_depth, selected), depths - MIN(depths, rows));
}

void flame_lay_out(Pane *pane, Area area)
{
	Flame *flame = pane->state;
	uint32_t rows = MAX(area.height, 1);
	if (!flame->boxes || flame->boxes_width != area.width) {
		g_clear_pointer(&flame->boxes, g_array_unref);
		flame->boxes = boxes_lay_out(flame->zoomed, MAX(area.width, 1));
		flame->boxes_width = area.width;
	}
	if (!pane->anchored) {
		flame->selected = skip_trunk(flame, rows);
		flame->first_depth = flame->selected->depth;
	}
	scroll_to_selection(flame, rows);
}

/* Callees rise from their callers. Inverted, callers hang from their callees. */
static int line_of(const Pane *pane, uint32_t depth)
{
	const Flame *flame = pane->state;
	int row = (int)depth - (int)flame->first_depth;
	return pane->list.y + (flame->inverted ? row : pane->list.height - 1 - row);
}

const Box *flame_box_at(const Pane *pane, int x, int y)
{
	const Flame *flame = pane->state;
	if (!area_contains(pane->list, x, y))
		return NULL;
	return boxes_at(flame->boxes, flame->first_depth + abs(y - line_of(pane, flame->first_depth)),
	                x - pane->list.x);
}

static Look look_of(const Pane *pane, const CallNode *node)
{
	const Flame *flame = pane->state;
	if (node == flame->selected)
		return palette_selected();
	if (pane->filter)
		return node->parent && filter_matches(pane->filter, node->name) ? palette_match() : palette_faded();
	if (node->depth < flame->zoomed->depth)
		return palette_faded();
	if (flame->summary->baseline_total)
		return palette_change(call_node_change(flame->tree, node) / flame->largest_change);
	return palette_frame(flame->summary->query.request.kind, node);
}

static const Probe *live_probe(const Pane *pane, const CallNode *node)
{
	const Probe *probe = node->frame ? find_probe(pane->snapshot, node->frame->spec) : NULL;
	return probe && probe_is_live(probe) ? probe : NULL;
}

static char *label_of(const CallNode *node)
{
	return node->frame ? frame_label(node->frame, false) : g_strdup(node->name);
}

static void draw_box(const Pane *pane, const Box *box, Pen pen)
{
	const Flame *flame = pane->state;
	const CallNode *node = box->node;
	Look look = look_of(pane, node);
	g_autofree char *name = label_of(node);
	g_autofree char *blanks = g_strnfill(pen_room(&pen), ' ');
	Pen ground = pen;
	pen_paint(&ground, look, blanks);
	pen_paint(&pen, look, "▏");
	if (pen_room(&pen) < MIN(LABEL_COLUMNS_MIN, text_width(name)))
		return;
	if (live_probe(pane, node))
		pen_paint(&pen, look, "● ");
	pen_paint(&pen, look, name);

	Figure share = units_share(node->total, call_tree_root(flame->tree)->total);
	int spare = pen_room(&pen) - text_width(share.text) - 1;
	if (spare >= 2 && (!node->parent || node->total != node->parent->total)) {
		pen_skip(&pen, spare);
		pen_paint(&pen, look, share.text);
	}
}

/* In the margin, where more rows lie beyond the last one in sight. */
static void draw_more(const Pane *pane, uint32_t depth, bool outwards)
{
	const Flame *flame = pane->state;
	int x = pane->list.x + pane->list.width;
	pen_write(&(Pen){.x = x, .y = line_of(pane, depth), .end = x + 1}, STYLE_KEY,
	          outwards == flame->inverted ? "↓" : "↑");
}

void flame_draw(Pane *pane, Area area)
{
	const Flame *flame = pane->state;
	flame_lay_out(pane, area);
	ARRAY_FOREACH (const Box, box, flame->boxes) {
		int y = line_of(pane, box->node->depth);
		if (area_contains(area, area.x, y))
			draw_box(pane, box, (Pen){.x = area.x + box->x, .y = y, .end = area.x + box->end});
	}
	uint32_t last_depth = flame->first_depth + area.height - 1;
	if (flame->first_depth > 0)
		draw_more(pane, flame->first_depth, false);
	if (last_depth < boxes_depth(flame->boxes))
		draw_more(pane, last_depth, true);
}

static const char *note_of(const Pane *pane)
{
	GraphKind kind = ((const Flame *)pane->state)->summary->query.request.kind;
	return kind >= GRAPH_STACKS ? NULL : pane->snapshot->profiles[kind].note;
}

int flame_details_height(Pane *pane, Area area)
{
	return 3 + MIN(wrapped_height(note_of(pane), area.width), 2) + advice_height(pane, area);
}

static void draw_name(const Pane *pane, const CallNode *node, Pen pen)
{
	const Frame *frame = node->frame;
	const Probe *probe = live_probe(pane, node);
	g_autofree char *place = frame ? describe_place(frame->file, 0, frame->module) : NULL;
	g_autoptr(GString) calls = g_string_new(NULL);
	if (probe)
		g_string_printf(calls, "  ● %s/s",
		                calls_per_second(pane, probe, probe->hits, probe->recent_hits).text);
	if (probe && probe->latency && probe->latency->total.count)
		g_string_append_printf(calls, ", p50 %s",
		                       units_duration(histogram_percentile(&probe->latency->total, 0.5)).text);
	if (probe)
		g_string_append_printf(calls, "; %s callers", key_for(pane->console, &flame_view, "view stacks"));
	pen_write_right(&pen, STYLE_GOOD, calls->str);
	pen_write(&pen, STYLE_STRONG, node->name);
	pen_skip(&pen, 2);
	pen_write(&pen, STYLE_PLACE, place);
	if (frame && frame->inlined)
		pen_write(&pen, STYLE_DIM, " inlined");
}

static void draw_amount(const Summary *summary, Pen *pen, const char *label, uint64_t amount,
                        const char *unit)
{
	pen_format(pen, STYLE_DIM, "%s ", label);
	pen_write(pen, STYLE_NUMBER, graph_figure(summary, amount).text);
	if (unit)
		pen_format(pen, STYLE_DIM, " %s", unit);
	pen_format(pen, STYLE_TEXT, " (%s)   ", units_share(amount, summary->total).text);
}

/* The frames between the root and this one, which may have scrolled out of sight. */
static void draw_chain(const Flame *flame, const CallNode *node, Pen pen)
{
	g_autoptr(GString) chain = g_string_new(NULL);
	for (node = node->parent; node && node->parent; node = node->parent) {
		g_autofree char *label = label_of(node);
		g_string_prepend(chain, flame->inverted ? "←" : "→");
		g_string_prepend(chain, label);
	}
	pen_write_tail(&pen, STYLE_DIM, chain->str);
}

static void draw_figures(const Pane *pane, const CallNode *node, Pen pen)
{
	const Flame *flame = pane->state;
	const Summary *summary = flame->summary;
	const GraphType *type = &graph_types[summary->query.request.kind];
	draw_amount(summary, &pen, "total", node->total, type->weight ? NULL : type->counted);
	if (!flame->inverted && node->frame)
		draw_amount(summary, &pen, "self", node->self, NULL);
	if (summary->baseline_total) {
		pen_write(&pen, STYLE_DIM, "baseline ");
		pen_format(&pen, STYLE_TEXT, "%s   ",
		           units_share(node->baseline_total, summary->baseline_total).text);
	}
	if (summary->query.request.kind == GRAPH_PROFILE && !node->parent)
		pen_format(&pen, STYLE_DIM, "at %u Hz   ", pane->snapshot->profiles[PROFILE_CPU].hz);
	if (summary->baseline_total && pen_room(&pen) >= 16) {
		pen_skip(&pen, pen_room(&pen) - 14);
		pen_paint(&pen, palette_change(-1), " less ");
		pen_skip(&pen, 1);
		pen_paint(&pen, palette_change(1), " more ");
	}
}

void flame_draw_details(Pane *pane, Area area)
{
	const Flame *flame = pane->state;
	/* The details are drawn first, and the selection may depend on the room above them. */
	flame_lay_out(pane, (Area){.width = area.width,
	                           .height = area.y - 2 - console_pane(pane->console, &flame_view)->frame.y});
	draw_chain(flame, flame->selected, area_take_line(&area));
	draw_name(pane, flame->selected, area_take_line(&area));
	draw_figures(pane, flame->selected, area_take_line(&area));
	int advised = MIN(advice_height(pane, area), area.height);
	advice_draw(pane, (Area){area.x, area.y + area.height - advised, area.width, advised});
	area.height -= advised;
	area_write(&area, STYLE_WARNING, note_of(pane));
}
