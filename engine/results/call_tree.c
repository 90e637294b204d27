#include "engine/results/call_tree.h"

#include "engine/system/arrays.h"

#include <math.h>

/* A node is prepared if it has more than this share of the stacks, and more than this many. */
#define PREPARED_SHARE 256
#define PREPARED_STACKS 64

typedef struct {
	const Path *path;
	const char *marker;
	uint64_t amount;
	uint32_t steps;
	uint32_t last_match; /* the depth of the last step that the search finds; 0 if there is none */
	bool is_baseline;
} Entry;

typedef struct {
	CallNode shown;
	CallTree *tree;
	Entry *entries; /* of the stacks that pass through it: a part of its parent's */
	uint32_t count;
	uint32_t shared_depth; /* they are known to have the same steps down to here */
	bool is_split;
	const CallNode *first_child;
} Node;

struct CallTree {
	const Query *query;
	PathKeys *keys;
	GArray *entries;
	GPtrArray *nodes; /* those that have been made; the root first */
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
	Node *node = g_memdup2(&(Node){shown, .tree = tree}, sizeof *node);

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
		Entry entry = {stack->path,
		               list->marker,
		               graph_amount(query->request.kind, &figures, false),
		               query_count_steps(query, stack->path, list->marker),
		               0,
		               list->is_baseline};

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
	                   g_ptr_array_new_with_free_func(g_free)};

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

/* Reading along each path once is far quicker than coming back to it for every frame of a long trunk. */
static uint32_t find_shared_depth(const Node *node)
{
	const CallTree *tree = node->tree;
	const Entry *first = node->entries;
	uint32_t shared = first->steps;

	for (const Entry *entry = first + 1; entry < first + node->count && shared > node->shown.depth; entry++) {
		uint32_t depth = node->shown.depth;

		while (depth < MIN(shared, entry->steps) &&
		       is_same_step(tree, step_at(tree, first, depth), step_at(tree, entry, depth)))
			depth++;
		shared = depth;
	}
	return shared;
}

static Node *add_child(const Node *parent, Step step)
{
	CallTree *tree = parent->tree;

	return add_node(tree, (CallNode){step.name, step.frame, key_add(parent->shown.key, step_key(tree, step)),
	                                 .depth = parent->shown.depth + 1, .matches = step_matches(tree, step),
	                                 .parent = &parent->shown});
}

static void add_only_child(Node *node)
{
	Node *child = add_child(node, step_at(node->tree, node->entries, node->shown.depth));

	child->entries = node->entries;
	child->shared_depth = node->shared_depth;
	for (uint32_t i = 0; i < node->count; i++)
		count_entry(child, &node->entries[i]);
	node->first_child = &child->shown;
}

static int compare_names(const void *left, const void *right)
{
	const CallNode *a = *(const CallNode *const *)left;
	const CallNode *b = *(const CallNode *const *)right;

	return strcmp(a->name, b->name) ?: (a->key > b->key) - (a->key < b->key);
}

/* Each child gets a part of the node's entries, and those that end at the node come last. */
static void deal_entries(Node *node, GPtrArray *children, Node *const *owners)
{
	g_autofree Entry *entries = g_memdup2(node->entries, node->count * sizeof *entries);
	Entry *end = node->entries;

	g_ptr_array_sort(children, compare_names);
	for (guint i = 0; i < children->len; i++) {
		Node *child = children->pdata[i];

		child->entries = end += child->count;
		child->shown.next_sibling = i + 1 < children->len ? children->pdata[i + 1] : NULL;
	}
	for (uint32_t i = node->count; i-- > 0;)
		*(owners[i] ? --owners[i]->entries : end++) = entries[i];
	node->first_child = children->len ? children->pdata[0] : NULL;
}

static void add_children(Node *node)
{
	g_autoptr(GHashTable) by_key = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) children = g_ptr_array_new();
	g_autofree Node **owners = g_new0(Node *, node->count);

	for (uint32_t i = 0; i < node->count; i++) {
		if (node->entries[i].steps == node->shown.depth)
			continue;

		Step step = step_at(node->tree, &node->entries[i], node->shown.depth);
		void *key = GSIZE_TO_POINTER(step_key(node->tree, step));

		owners[i] = g_hash_table_lookup(by_key, key);
		if (!owners[i]) {
			g_hash_table_insert(by_key, key, owners[i] = add_child(node, step));
			g_ptr_array_add(children, owners[i]);
		}
		count_entry(owners[i], &node->entries[i]);
	}
	deal_entries(node, children, owners);
}

const CallNode *call_node_first_child(const CallNode *shown)
{
	Node *node = (Node *)shown;

	if (node->is_split || !node->count)
		return node->first_child;
	node->is_split = true;
	if (node->shared_depth <= shown->depth)
		node->shared_depth = find_shared_depth(node);
	if (node->shared_depth > shown->depth)
		add_only_child(node);
	else
		add_children(node);
	return node->first_child;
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
