#include "tui/views/caller_rows.h"

#define UNFOLDED_DEPTH 2

static int compare_totals(const void *left, const void *right)
{
	const CallNode *a = *(const CallNode *const *)left;
	const CallNode *b = *(const CallNode *const *)right;
	return (a->total < b->total) - (a->total > b->total);
}

/* Unfolding a node also unfolds its callers for as long as there is only one of them. */
static void add_callers(GArray *rows, GHashTable *folds, const CallNode *callee, const CallerNode *parent,
                        bool in_chain)
{
	g_autoptr(GPtrArray) callers = g_ptr_array_new();
	CHILDREN_FOREACH (caller, callee)
		g_ptr_array_add(callers, (void *)caller);
	g_ptr_array_sort(callers, compare_totals);
	for (guint i = 0; i < callers->len; i++) {
		const CallNode *caller = callers->pdata[i];
		CallerNode node = {caller->key, caller->frame, caller->total, caller->depth - 1,
		                   .has_callers = caller->self < caller->total};
		if (parent) {
			node.starts_branch = callers->len > 1 || node.depth == 1;
			node.forks = parent->forks + node.starts_branch;
			bool followed = i + 1 < callers->len && parent->forks < 64;
			node.siblings = parent->siblings | (followed ? UINT64_C(1) << parent->forks : 0);
		}
		void *choice = NULL;
		bool chosen = g_hash_table_lookup_extended(folds, &node.key, NULL, &choice);
		bool continues = chosen ? choice != NULL : in_chain && callers->len == 1;
		node.unfolded = node.has_callers && (continues || (!chosen && node.depth < UNFOLDED_DEPTH));
		g_array_append_val(rows, node);
		if (node.unfolded)
			add_callers(rows, folds, caller, &node, continues);
	}
}

GArray *caller_rows_list(const CallTree *tree, GHashTable *folds)
{
	GArray *rows = g_array_new(false, false, sizeof(CallerNode));
	add_callers(rows, folds, call_tree_root(tree), NULL, false);
	return rows;
}
