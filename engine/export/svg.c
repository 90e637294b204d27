#include "engine/export/graphs.h"
#include "engine/export/words.h"
#include "engine/results/call_tree.h"
#include "engine/results/ranking.h"
#include "engine/system/arrays.h"

#include <inttypes.h>
#include <math.h>

#define ROW 17
#define TOP 92
#define BOTTOM 12
/* Browsers slow to a crawl beyond this many frames; the narrowest are left out. */
#define MOST_FRAMES 20000

__asm__(".pushsection .rodata\n"
        "flame_script: .incbin \"engine/export/flame.js\"\n"
        ".byte 0\n"
        ".popsection");
extern const char flame_script[] __attribute__((visibility("hidden")));

static const char style[] = "text, input { font: 12px sans-serif; fill: #222 }\n"
							"#heading { font-size: 17px }\n"
							".note { fill: #666 }\n"
							".frame, #reset { cursor: pointer }\n"
							".frame rect { stroke: #fdfcf8; stroke-width: 1px }\n"
							".frame:hover rect { stroke: #222 }\n"
							".match rect { fill: #d98cf0 }\n"
							".above { opacity: 0.55 }\n"
							".hidden, .narrow text { display: none }\n";

typedef struct {
	const Query *query;
	const CallTree *tree;
	const GraphRequest *request;
	bool compared;
	uint64_t narrowest;
	uint32_t depth;
	bool leaves_out;
	double largest_change;
	FILE *out;
} Flame;

/* Like fprintf, with every argument escaped. */
G_GNUC_PRINTF(2, 3) static void put(const Flame *flame, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *markup = g_markup_vprintf_escaped(format, arguments);
	va_end(arguments);
	fputs(markup, flame->out);
}

static int compare_totals(const void *left, const void *right, G_GNUC_UNUSED void *data)
{
	const CallNode *a = left;
	const CallNode *b = right;

	return (a->total < b->total) - (a->total > b->total);
}

/* Goes through the frames from the widest down, until there are too many. */
static uint64_t find_narrowest(const CallNode *root)
{
	g_autoptr(GSequence) waiting = g_sequence_new(NULL);

	g_sequence_append(waiting, (void *)root);
	for (guint taken = 0; !g_sequence_is_empty(waiting); taken++) {
		const CallNode *widest = g_sequence_get(g_sequence_get_begin_iter(waiting));

		if (taken == MOST_FRAMES)
			return MIN(widest->total + 1, root->total);
		g_sequence_remove(g_sequence_get_begin_iter(waiting));
		CHILDREN_FOREACH (child, widest)
			if (child->total)
				g_sequence_insert_sorted(waiting, (void *)child, compare_totals, NULL);
	}
	return 1;
}

static void measure(Flame *flame, const CallNode *node)
{
	if (node->total < flame->narrowest) {
		flame->leaves_out |= node->total > 0;
		return;
	}
	flame->depth = MAX(flame->depth, node->depth);
	flame->largest_change = fmax(flame->largest_change, fabs(call_node_change(flame->tree, node)));
	CHILDREN_FOREACH (child, node)
		measure(flame, child);
}

typedef struct {
	unsigned hue;
	unsigned saturation;
	unsigned lightness;
} Colour;

static Colour colour_of(const Flame *flame, const CallNode *node)
{
	static const unsigned hues[TINTS] = {
		[TINT_YELLOW] = 18, [TINT_RED] = 8, [TINT_BLUE] = 195, [TINT_GREEN] = 95};
	guint hash = g_str_hash(node->name) * 2654435761U >> 16;

	if (flame->compared) {
		double change = call_node_change(flame->tree, node) / fmax(flame->largest_change, 0.01);

		return (Colour){change > 0 ? 4 : 215, fabs(change) < 0.01 ? 0 : 85,
		                (unsigned)(90 - 28 * fabs(change))};
	}
	if (!node->frame)
		return (Colour){0, 0, 84};
	if (node->frame->kernel)
		return (Colour){160 + hash % 16, 40, 66 + hash / 32 % 10};
	return (Colour){hues[graph_types[flame->request->kind].tint] + hash % 32, 78, 64 + hash / 32 % 12};
}

static void write_tooltip(const Flame *flame, const CallNode *node)
{
	const GraphType *type = &graph_types[flame->request->kind];
	const CallNode *root = call_tree_root(flame->tree);

	put(flame, "<title>%s (%s%s%s, %s", node->name, words_for_amount(flame->request->kind, node->total).text,
	    type->weight ? "" : " ", type->weight ? "" : type->counted,
	    units_share(node->total, root->total).text);
	if (flame->compared)
		put(flame, "; %s in the baseline", units_share(node->baseline_total, root->baseline_total).text);
	fputs(")</title>", flame->out);
}

/* Each frame is a viewport of its own, which clips its label at any width. */
static void write_frames(const Flame *flame, const CallNode *node, uint64_t start)
{
	double whole = (double)call_tree_root(flame->tree)->total;
	uint32_t row = flame->request->inverted ? node->depth : flame->depth - node->depth;

	if (node->total < flame->narrowest)
		return;

	Colour colour = colour_of(flame, node);

	fprintf(flame->out,
	        "<svg class=\"frame\" x=\"%.4f%%\" y=\"%u\" width=\"%.4f%%\" height=\"%d\" data-depth=\"%u\" "
	        "data-start=\"%" PRIu64 "\" data-size=\"%" PRIu64 "\">",
	        100 * (double)start / whole, row * ROW, 100 * (double)node->total / whole, ROW, node->depth,
	        start, node->total);
	write_tooltip(flame, node);
	put(flame,
	    "<rect width=\"100%%\" height=\"100%%\" fill=\"hsl(%u,%u%%,%u%%)\"/><text x=\"4\" "
	    "y=\"13\">%s</text></svg>\n",
	    colour.hue, colour.saturation, colour.lightness, node->name);
	CHILDREN_FOREACH (child, node) {
		write_frames(flame, child, start);
		start += child->total;
	}
}

/* The share of the baseline that lay in paths which are no longer taken. */
static Figure share_gone(const Query *query)
{
	g_autoptr(Ranking) ranking = ranking_new(query);
	uint64_t gone = 0;

	ARRAY_FOREACH (const RankedPath, ranked, ranking->paths)
		gone += ranked->amount ? 0 : ranked->baseline_amount;
	return units_share(gone, ranking->baseline_total);
}

static void write_notes(const Flame *flame, const Snapshot *snapshot)
{
	const GraphRequest *request = flame->request;
	const char *note = request->kind >= GRAPH_STACKS ? NULL : snapshot->profiles[request->kind].note;
	g_auto(GStrv) shortfalls = words_for_shortfalls(snapshot);

	put(flame, "<text class=\"note\" x=\"1%%\" y=\"66\">%s Over %s.",
	    call_tree_root(flame->tree)->total ? "Click to zoom, / to search, Esc to reset."
	                                       : "Nothing was recorded.",
	    units_duration(request->recent_only ? snapshot->interval_ns : snapshot->elapsed_ns).text);
	if (flame->compared)
		put(flame,
		    " Red has a larger share than in the baseline, blue a smaller; paths with %s of it are gone.",
		    share_gone(flame->query).text);
	if (flame->leaves_out)
		put(flame, " The narrowest frames are not drawn: those under %s.",
		    words_for_amount(request->kind, flame->narrowest).text);
	for (char **sentence = shortfalls; *sentence; sentence++)
		put(flame, " %s", *sentence);
	put(flame, " %s</text>\n", note ?: "");
}

static void write_bar(const Flame *flame, const Snapshot *snapshot)
{
	const GraphRequest *request = flame->request;

	put(flame, "<g id=\"bar\"><rect width=\"100%%\" height=\"%d\" fill=\"#fdfcf8\"/>\n"
	    "<text id=\"heading\" x=\"1%%\" y=\"22\">%s: %s</text>\n", TOP, graph_types[request->kind].title,
	    request->spec ?: snapshot->target.name ?: "");
	write_notes(flame, snapshot);
	fputs("<foreignObject x=\"1%\" y=\"28\" width=\"220\" height=\"26\">"
	      "<input xmlns=\"http://www.w3.org/1999/xhtml\" id=\"search\" placeholder=\"search\" size=\"26\"/>"
	      "</foreignObject>\n"
	      "<text id=\"matched\" x=\"1%\" dx=\"225\" y=\"45\"/>\n"
	      "<text id=\"reset\" class=\"hidden\" x=\"99%\" y=\"45\" text-anchor=\"end\">reset zoom</text>\n"
	      "<text id=\"details\" x=\"1%\" y=\"84\"/></g>\n",
	      flame->out);
}

void svg_write(const Snapshot *snapshot, const Snapshot *baseline, const GraphRequest *request, FILE *out)
{
	g_auto(Query) query = query_of_snapshot(snapshot, baseline, request);
	g_autoptr(CallTree) tree = call_tree_new(&query);
	const CallNode *root = call_tree_root(tree);
	Flame flame = {.query = &query,
	               .tree = tree,
	               .narrowest = find_narrowest(root),
	               .request = request,
	               .compared = baseline != NULL,
	               .out = out};

	measure(&flame, root);

	unsigned rows_height = (flame.depth + 1) * ROW;

	fprintf(out,
	        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
	        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"100%%\" height=\"%u\">\n"
	        "<style>\n%s</style>\n"
	        "<rect width=\"100%%\" height=\"100%%\" fill=\"#fdfcf8\"/>\n"
	        "<svg x=\"1%%\" y=\"%d\" width=\"98%%\" height=\"%u\">\n",
	        TOP + rows_height + BOTTOM, style, TOP, rows_height);
	write_frames(&flame, root, 0);
	fputs("</svg>\n", out);
	write_bar(&flame, snapshot);
	fprintf(out, "<script><![CDATA[\n%s]]></script>\n</svg>\n", flame_script);
}
