#include "engine/results/graph.h"

#include <math.h>

#include "engine/system/arrays.h"

const char *const graph_names[] = {
	[GRAPH_PROFILE] = "profile",
	[GRAPH_OFFCPU] = "offcpu",
	[GRAPH_LEAKS] = "leaks",
	[GRAPH_STACKS] = "stacks",
	NULL,
};

typedef struct {
	const char *name;
	const Frame *frame;
} Step;

typedef struct {
	CallTree *tree;
	const GraphRequest *request;
	bool adding_baseline;
	GHashTable *nodes_by_key;
	GHashTable *name_hashes; /* by pointer: names are few, but long and met again and again */
	GArray *steps;
} Builder;

unsigned graphs_measured(const Snapshot *snapshot)
{
	unsigned measured = 0;

	for (ProfileKind kind = 0; kind < PROFILE_KINDS; kind++)
		if (snapshot->profiles[kind].on || snapshot->profiles[kind].stacks)
			measured |= 1U << kind;
	ARRAY_FOREACH (const Probe, probe, snapshot->probes)
		if (probe->stacks || probe->measures & MEASURE_STACKS)
			measured |= 1U << GRAPH_STACKS;
	return measured;
}

uint64_t graph_amount(GraphKind kind, const Stack *stack, bool recent_only)
{
	bool weighed = kind == GRAPH_OFFCPU || kind == GRAPH_LEAKS;
	int64_t recent = weighed ? stack->recent_weight : stack->recent_count;

	if (recent_only)
		return (uint64_t)MAX(recent, 0);
	return weighed ? stack->weight : stack->count;
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15;
	return hash ^ hash >> 32;
}

static uint64_t hash_text(const char *text)
{
	uint64_t hash = 0;

	for (; *text; text++)
		hash = mix(hash + 1, (guchar)*text);
	return hash;
}

uint64_t path_chain_key(const Path *path)
{
	uint64_t key = path->incomplete != NULL;

	for (uint32_t i = 0; i < path->depth; i++)
		key = mix(mix(key, 1), hash_text(path->frames[i]->function));
	return key;
}

static uint64_t hash_name(Builder *builder, const char *name)
{
	uint64_t hash = GPOINTER_TO_SIZE(g_hash_table_lookup(builder->name_hashes, name));

	if (!hash) {
		hash = hash_text(name);
		g_hash_table_insert(builder->name_hashes, (void *)name, GSIZE_TO_POINTER(hash));
	}
	return hash;
}

static CallNode *add_node(CallTree *tree, CallNode node)
{
	CallNode *added = g_memdup2(&node, sizeof node);

	g_ptr_array_add(tree->nodes, added);
	tree->depth = MAX(tree->depth, node.depth);
	return added;
}

static CallNode *descend(Builder *builder, CallNode *parent, const Step *step)
{
	uint64_t key = mix(mix(parent->key, 1), hash_name(builder, step->name));
	CallNode *node = g_hash_table_lookup(builder->nodes_by_key, GSIZE_TO_POINTER(key));

	if (!node) {
		node = add_node(builder->tree, (CallNode){step->name, step->frame, key, .depth = parent->depth + 1,
		                                          .parent = parent});
		g_hash_table_insert(builder->nodes_by_key, GSIZE_TO_POINTER(key), node);
	}
	return node;
}

static void list_steps(GArray *steps, const Path *path, const char *marker)
{
	g_array_set_size(steps, 0);
	if (path->process)
		g_array_append_vals(steps, &(Step){path->process, NULL}, 1);
	if (path->incomplete || !path->depth)
		g_array_append_vals(steps, &(Step){"[incomplete]", NULL}, 1);
	for (uint32_t i = path->depth; i-- > 0;)
		g_array_append_vals(steps, &(Step){path->frames[i]->function, path->frames[i]}, 1);
	if (marker)
		g_array_append_vals(steps, &(Step){marker, NULL}, 1);
}

static void add_stacks(Builder *builder, const GArray *stacks, const char *marker)
{
	const GraphRequest *request = builder->request;
	GArray *steps = builder->steps;

	ARRAY_FOREACH (const Stack, stack, stacks) {
		uint64_t amount =
			graph_amount(request->kind, stack, request->recent_only && !builder->adding_baseline);
		CallNode *node = builder->tree->root;

		if (!amount)
			continue;
		list_steps(steps, stack->path, marker);
		for (guint i = 0; i < steps->len; i++)
			node = descend(builder, node,
			               &g_array_index(steps, Step, request->inverted ? steps->len - 1 - i : i));
		*(builder->adding_baseline ? &node->baseline_self : &node->self) += amount;
		for (; node; node = node->parent)
			*(builder->adding_baseline ? &node->baseline_total : &node->total) += amount;
	}
}

static void add_snapshot(Builder *builder, const Snapshot *snapshot)
{
	const GraphRequest *request = builder->request;

	if (request->kind != GRAPH_STACKS) {
		add_stacks(builder, snapshot->profiles[request->kind].stacks, NULL);
		return;
	}
	ARRAY_FOREACH (const Probe, probe, snapshot->probes) {
		/* Other points are no frame, so only their names tell their stacks apart. */
		bool is_frame = probe->kind == POINT_FUNCTION || probe->kind == POINT_KERNEL_FUNCTION;

		if (!request->spec || g_strcmp0(request->spec, probe->spec) == 0)
			add_stacks(builder, probe->stacks, is_frame || request->spec ? NULL : probe->name);
	}
}

static uint64_t count_stacks(const GArray *stacks, bool recent_only)
{
	uint64_t count = 0;

	ARRAY_FOREACH (const Stack, stack, stacks)
		count += graph_amount(GRAPH_STACKS, stack, recent_only);
	return count;
}

static uint64_t count_hits_without_stack(const Snapshot *snapshot, const GraphRequest *request)
{
	uint64_t missing = 0;

	ARRAY_FOREACH (const Probe, probe, snapshot->probes) {
		uint64_t hits = request->recent_only ? probe->recent_hits : probe->hits;

		if (probe->stacks && (!request->spec || g_strcmp0(request->spec, probe->spec) == 0))
			missing += hits - MIN(hits, count_stacks(probe->stacks, request->recent_only));
	}
	return missing;
}

uint64_t graph_amount_with_lost(const Snapshot *snapshot, const GraphRequest *request, uint64_t amount)
{
	const Losses *lost = &snapshot->lost;

	/* Hits from before stacks were switched on have none either, and are no loss. */
	if (request->kind == GRAPH_STACKS)
		return amount + (lost->stacks ? MIN(lost->stacks, count_hits_without_stack(snapshot, request)) : 0);

	/* A block whose stack was lost is listed without one. */
	if (request->kind == GRAPH_LEAKS)
		return amount;

	uint64_t kept = count_stacks(snapshot->profiles[request->kind].stacks, false);
	uint64_t unnamed =
		lost->stacks - MIN(lost->stacks, count_hits_without_stack(snapshot, &(GraphRequest){0}));
	double more = ceil((double)amount * ((double)lost->samples + (double)unnamed) / (double)MAX(kept, 1));

	return amount + (uint64_t)MIN(more, 0x1p62);
}

static int compare_names_backwards(const void *left, const void *right)
{
	const CallNode *a = *(const CallNode *const *)left;
	const CallNode *b = *(const CallNode *const *)right;

	if (a->parent != b->parent)
		return (uintptr_t)a->parent < (uintptr_t)b->parent ? -1 : 1;
	return strcmp(b->name, a->name);
}

static void link_children(const CallTree *tree)
{
	g_autofree CallNode **sorted = g_memdup2(tree->nodes->pdata, tree->nodes->len * sizeof *sorted);

	qsort(sorted + 1, tree->nodes->len - 1, sizeof *sorted, compare_names_backwards);
	for (guint i = 1; i < tree->nodes->len; i++) {
		sorted[i]->next_sibling = sorted[i]->parent->first_child;
		sorted[i]->parent->first_child = sorted[i];
	}
}

CallTree *call_tree_new(const Snapshot *snapshot, const Snapshot *baseline, const GraphRequest *request)
{
	CallTree *tree = g_new0(CallTree, 1);
	g_autoptr(GHashTable) nodes_by_key = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) name_hashes = g_hash_table_new(NULL, NULL);
	g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(Step));
	Builder builder = {tree, request, false, nodes_by_key, name_hashes, steps};

	tree->nodes = g_ptr_array_new_with_free_func(g_free);
	tree->root = add_node(tree, (CallNode){.name = "all"});
	add_snapshot(&builder, snapshot);
	builder.adding_baseline = true;
	if (baseline)
		add_snapshot(&builder, baseline);
	link_children(tree);
	return tree;
}

void call_tree_free(CallTree *tree)
{
	if (tree)
		g_ptr_array_unref(tree->nodes);
	g_free(tree);
}

static double share(uint64_t part, uint64_t whole)
{
	return whole ? (double)part / (double)whole : 0;
}

double call_node_change(const CallTree *tree, const CallNode *node)
{
	return share(node->total, tree->root->total) - share(node->baseline_total, tree->root->baseline_total);
}
