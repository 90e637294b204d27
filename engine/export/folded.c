#include "engine/export/graphs.h"

#include <inttypes.h>

/* The format has no way to escape its separator, which Rust's array types contain. */
static void write_chain(const CallNode *node, FILE *out)
{
	if (node->depth > 1) {
		write_chain(node->parent, out);
		fputc_unlocked(';', out);
	}
	for (const char *each = node->name; *each; each++)
		fputc_unlocked(*each == ';' ? ':' : *each, out);
}

static void list_by_name(const CallNode *node, GPtrArray *lines)
{
	if (node->self || node->baseline_self)
		g_ptr_array_add(lines, (void *)node);
	for (const CallNode *child = node->first_child; child; child = child->next_sibling)
		list_by_name(child, lines);
}

static int compare_amounts(const void *left, const void *right)
{
	const CallNode *a = *(const CallNode *const *)left;
	const CallNode *b = *(const CallNode *const *)right;

	return (a->self < b->self) - (a->self > b->self);
}

void folded_write(const Snapshot *snapshot, const Snapshot *baseline, const GraphRequest *request, FILE *out)
{
	g_autoptr(CallTree) tree = call_tree_new(snapshot, baseline, request);
	g_autoptr(GPtrArray) lines = g_ptr_array_new();

	list_by_name(tree->root, lines);
	g_ptr_array_sort(lines, compare_amounts);
	for (guint i = 0; i < lines->len; i++) {
		const CallNode *node = lines->pdata[i];

		write_chain(node, out);
		if (baseline)
			fprintf(out, " %" PRIu64, node->baseline_self);
		fprintf(out, " %" PRIu64 "\n", node->self);
	}
}
