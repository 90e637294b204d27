#include "engine/results/call_tree.h"

#include "engine/system/arrays.h"

#include <math.h>

/* A node is prepared if it has more than this share of the stacks, and more than this many. */
#define PREPARED_SHARE 256
#define PREPARED_STACKS 64
#define BLOCK_NODES 512
#define ENTRIES_AHEAD 6
#define FRAMES_IN_A_CACHE_LINE 8

typedef struct {
	const Path *path;
	const char *marker;
	uint64_t amount;
	uint32_t steps;
	uint32_t last_match;   /* the depth of the last step that the search finds; 0 if there is none */
	uint32_t shared_depth; /* down to which it has the steps of its node's pivot */
	bool is_baseline;
} Entry;

typedef struct {
	CallNode shown;
	CallTree *tree;
	Entry *entries; /* of the stacks that pass through it: a part of its parent's, until its children take
	                   them */
	uint32_t count;
	bool has_pivot; /* the first of them, with which all have been compared */
	bool is_split;
	const CallNode *first_child;
} Node;

struct CallTree {
	const Query *query;
	PathKeys *keys;
	GArray *entries;
	GPtrArray *blocks; /* that hold the nodes, so that a large tree is quick to free */
	GPtrArray *nodes;  /* those that have been made; the root first */
};

static Step step_at(const CallTree *tree, const Entry *entry, uint32_t index)
{
	return query_step(tree->query, entry->path, entry->marker, index);
}

static uint64_t step_key(const CallTree *tree, Step step)
{
	return step.frame ? path_keys_frame(tree->keys, step.frame)->key : key_add_text(0, step.name);
}

static bool step_matches(const CallTree *tree, Step step)
{
	const PathSearch *search = &tree->query->request.search;

	if (step.frame)
		return path_keys_frame(tree->keys, step.frame)->matches;
	return search->matches && search->matches(search->pattern, step.name);
}

static Node *add_node(CallTree *tree, CallNode shown)
{
	if (tree->nodes->len % BLOCK_NODES == 0)
		g_ptr_array_add(tree->blocks, g_new(Node, BLOCK_NODES));

	Node *node = (Node *)tree->blocks->pdata[tree->blocks->len - 1] + tree->nodes->len % BLOCK_NODES;

	*node = (Node){shown, .tree = tree};
	g_ptr_array_add(tree->nodes, node);
	return node;
}

static void count_entry(Node *node, const Entry *entry)
{
	CallNode *shown = &node->shown;

	node->count++;
	if (entry->is_baseline) {
		shown->baseline_total += entry->amount;
		return;
	}
	shown->total += entry->amount;
	shown->self += entry->steps == shown->depth ? entry->amount : 0;
	shown->matched += entry->last_match >= MAX(shown->depth, 1) ? entry->amount : 0;
}

static void add_entries(CallTree *tree, const StackList *list)
{
	const Query *query = tree->query;

	ARRAY_FOREACH (const Stack, stack, list->stacks) {
		Stack figures = query_figures(query, list, stack);
		Entry entry = {stack->path, list->marker, graph_amount(query->request.kind, &figures, false),
		               query_count_steps(query, stack->path, list->marker), .is_baseline = list->is_baseline};

		if (!entry.amount)
			continue;
		entry.last_match = query->request.search.matches && !list->is_baseline ? entry.steps : 0;
		while (entry.last_match && !step_matches(tree, step_at(tree, &entry, entry.last_match - 1)))
			entry.last_match--;
		count_entry(tree->nodes->pdata[0], &entry);
		g_array_append_val(tree->entries, entry);
	}
}

CallTree *call_tree_new(const Query *query)
{
	CallTree *tree = g_new(CallTree, 1);

	*tree = (CallTree){query, path_keys_new(query_detail(query), query->request.search, query->stacks),
	                   g_array_sized_new(FALSE, FALSE, sizeof(Entry), query->stacks + 1),
	                   g_ptr_array_new_with_free_func(g_free), g_ptr_array_new()};

	Node *root = add_node(tree, (CallNode){.name = "all"});

	ARRAY_FOREACH (const StackList, list, query->lists)
		add_entries(tree, list);
	root->entries = (Entry *)tree->entries->data;
	return tree;
}

void call_tree_free(CallTree *tree)
{
	if (!tree)
		return;
	g_ptr_array_unref(tree->nodes);
	g_ptr_array_unref(tree->blocks);
	g_array_unref(tree->entries);
	g_free(tree->keys);
	g_free(tree);
}

const CallNode *call_tree_root(const CallTree *tree)
{
	return tree->nodes->pdata[0];
}

static bool is_same_step(const CallTree *tree, Step a, Step b)
{
	return (a.frame == b.frame && a.name == b.name) || step_key(tree, a) == step_key(tree, b);
}

/* Asks memory for so many frames from a depth on of an entry that is soon due, and for a later one's path. */
static void prefetch_ahead(const CallTree *tree, const Entry *entry, const Entry *end, uint32_t depth,
                           uint32_t frames)
{
	if (end - entry <= (ptrdiff_t)2 * ENTRIES_AHEAD)
		return;

	const Path *path = entry[ENTRIES_AHEAD].path;

	__builtin_prefetch(entry[(ptrdiff_t)2 * ENTRIES_AHEAD].path);
	__builtin_prefetch(&entry[(ptrdiff_t)2 * ENTRIES_AHEAD].path->thread);
	for (uint32_t i = depth; i < path->depth && i - depth < frames; i += FRAMES_IN_A_CACHE_LINE)
		__builtin_prefetch(&path->frames[tree->query->request.inverted ? i : path->depth - 1 - i]);
}

/*
 * Paths lie all over memory. Reading each along a pivot's, once, is far quicker than coming back to it for
 * every frame of the trunk that they share.
 */
static void compare_with_pivot(Node *node)
{
	const CallTree *tree = node->tree;
	const Entry *pivot = node->entries;

	for (Entry *entry = node->entries; entry < node->entries + node->count; entry++) {
		uint32_t depth = node->shown.depth;

		prefetch_ahead(tree, entry, node->entries + node->count, depth, pivot->steps);
		while (depth < MIN(pivot->steps, entry->steps) &&
		       is_same_step(tree, step_at(tree, pivot, depth), step_at(tree, entry, depth)))
			depth++;
		entry->shared_depth = depth;
	}
}

static Node *add_child(const Node *parent, Step step)
{
	CallTree *tree = parent->tree;

	return add_node(tree, (CallNode){step.name, step.frame, key_add(parent->shown.key, step_key(tree, step)),
	                                 .depth = parent->shown.depth + 1, .matches = step_matches(tree, step),
	                                 .parent = &parent->shown});
}

static int compare_names(const void *left, const void *right)
{
	const CallNode *a = *(const CallNode *const *)left;
	const CallNode *b = *(const CallNode *const *)right;

	return strcmp(a->name, b->name) ?: (a->key > b->key) - (a->key < b->key);
}

/* The entries that go on with the pivot stay at the front, for its child. The others are moved to `rest`. */
static Node *follow_pivot(Node *node, GArray *rest)
{
	uint32_t depth = node->shown.depth;
	Node *child =
		node->entries->steps > depth ? add_child(node, step_at(node->tree, node->entries, depth)) : NULL;

	for (const Entry *entry = node->entries; entry < node->entries + node->count; entry++) {
		if (child && entry->shared_depth > depth) {
			node->entries[child->count] = *entry;
			count_entry(child, entry);
		} else if (entry->steps > depth) {
			g_array_append_vals(rest, entry, 1);
		}
	}
	if (child) {
		child->entries = node->entries;
		child->has_pivot = true;
	}
	return child;
}

/* Makes a child for each step that they take, and gives it a part of the room from `end` on. */
static void deal_rest(Node *node, const GArray *rest, Entry *end, GPtrArray *children)
{
	g_autoptr(GHashTable) by_key = g_hash_table_new(NULL, NULL);
	g_autofree Node **owners = g_new(Node *, rest->len);
	guint first = children->len;

	for (guint i = 0; i < rest->len; i++) {
		const Entry *entry = &g_array_index(rest, Entry, i);

		prefetch_ahead(node->tree, entry, entry + (rest->len - i), node->shown.depth, 1);

		Step step = step_at(node->tree, entry, node->shown.depth);
		void *key = GSIZE_TO_POINTER(step_key(node->tree, step));

		owners[i] = g_hash_table_lookup(by_key, key);
		if (!owners[i]) {
			g_hash_table_insert(by_key, key, owners[i] = add_child(node, step));
			g_ptr_array_add(children, owners[i]);
		}
		count_entry(owners[i], entry);
	}
	for (guint i = first; i < children->len; i++) {
		Node *child = children->pdata[i];

		child->entries = end += child->count;
	}
	for (guint i = rest->len; i-- > 0;)
		*--owners[i]->entries = g_array_index(rest, Entry, i);
}

static void add_children(Node *node)
{
	g_autoptr(GArray) rest = g_array_new(FALSE, FALSE, sizeof(Entry));
	g_autoptr(GPtrArray) children = g_ptr_array_new();

	if (!node->has_pivot)
		compare_with_pivot(node);

	Node *followed = follow_pivot(node, rest);

	if (followed)
		g_ptr_array_add(children, followed);
	if (rest->len)
		deal_rest(node, rest, node->entries + (followed ? followed->count : 0), children);
	g_ptr_array_sort(children, compare_names);
	for (guint i = children->len; i-- > 0;) {
		((CallNode *)children->pdata[i])->next_sibling = node->first_child;
		node->first_child = children->pdata[i];
	}
}

const CallNode *call_node_first_child(const CallNode *node)
{
	Node *whole = (Node *)node;

	if (!whole->is_split && whole->count)
		add_children(whole);
	whole->is_split = true;
	return whole->first_child;
}

void call_tree_prepare(CallTree *tree)
{
	uint32_t many = MAX(tree->entries->len / PREPARED_SHARE, PREPARED_STACKS);

	for (guint i = 0; i < tree->nodes->len; i++)
		if (((const Node *)tree->nodes->pdata[i])->count > many)
			call_node_first_child(tree->nodes->pdata[i]);
}

static double share(uint64_t part, uint64_t whole)
{
	return whole ? (double)part / (double)whole : 0;
}

double call_node_change(const CallTree *tree, const CallNode *node)
{
	const CallNode *root = call_tree_root(tree);

	return share(node->total, root->total) - share(node->baseline_total, root->baseline_total);
}

double call_tree_largest_change(const CallTree *tree)
{
	double largest = 0;

	for (guint i = 0; i < tree->nodes->len; i++)
		largest = fmax(largest, fabs(call_node_change(tree, tree->nodes->pdata[i])));
	return largest;
}
