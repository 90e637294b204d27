/* Finds the nodes of a call tree, making no more of it than lies on the way. */
#include "engine/results/call_tree.h"

#include "engine/system/arrays.h"

GArray *call_node_address(const CallNode *node)
{
	GArray *address = g_array_set_size(g_array_new(FALSE, FALSE, sizeof(uint64_t)), node->depth);

	for (; node->parent; node = node->parent)
		g_array_index(address, uint64_t, node->depth - 1) = node->key;
	return address;
}

const CallNode *call_tree_find(const CallTree *tree, const GArray *address)
{
	const CallNode *node = address ? call_tree_root(tree) : NULL;

	for (guint depth = 0; node && depth < address->len; depth++) {
		node = call_node_first_child(node);
		while (node && node->key != g_array_index(address, uint64_t, depth))
			node = node->next_sibling;
	}
	return node && node->total ? node : NULL;
}

const CallNode *call_node_main_match(const CallNode *node)
{
	while (node->matched && !node->matches) {
		const CallNode *most = call_node_first_child(node);

		CHILDREN_FOREACH (child, node)
			most = child->matched > most->matched ? child : most;
		node = most;
	}
	return node->matched ? node : NULL;
}

/* Among a node and the siblings after it. */
static const CallNode *first_with_match(const CallNode *node)
{
	while (node && !node->matched)
		node = node->next_sibling;
	return node;
}

/* Among the children that come before `end`, which may be NULL. */
static const CallNode *last_with_match(const CallNode *parent, const CallNode *end)
{
	const CallNode *last = NULL;

	for (const CallNode *child = call_node_first_child(parent); child != end; child = child->next_sibling)
		last = child->matched ? child : last;
	return last;
}

/* These two walk the nodes that lead to a match, and pass the root between the last and the first. */
static const CallNode *step_forwards(const CallNode *node)
{
	const CallNode *next = first_with_match(call_node_first_child(node));

	for (; !next && node->parent; node = node->parent)
		next = first_with_match(node->next_sibling);
	return next ?: node;
}

static const CallNode *step_backwards(const CallNode *node)
{
	const CallNode *former = node->parent ? last_with_match(node->parent, node) : node;

	if (!former)
		return node->parent;
	for (const CallNode *child; (child = last_with_match(former, NULL));)
		former = child;
	return former;
}

const CallNode *call_node_next_match(const CallNode *node, bool backwards)
{
	const CallNode *root = node;

	while (root->parent)
		root = root->parent;
	if (!root->matched)
		return NULL;
	do
		node = backwards ? step_backwards(node) : step_forwards(node);
	while (!node->matches || !node->matched);
	return node;
}
