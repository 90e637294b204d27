#include "tui/views/ranking.h"

#include "engine/results/baseline.h"
#include "engine/system/arrays.h"
#include "tui/core/view.h"

#define CACHE_SLOTS 4096
#define UNFOLDED_DEPTH 2

/* Paths share few frames, so hashing and searching each frame's text once is most of the work. */
typedef struct {
	const RankingRequest *request;
	struct {
		const Frame *frame;
		uint64_t key;
		bool matches;
	} slots[CACHE_SLOTS];
} FrameCache;

static uint64_t frame_key(const Frame *frame, bool by_line)
{
	uint64_t key = key_add_text(key_add_text(key_add_text(0, frame->function), frame->module), frame->spec);
	return by_line ? key_add(key_add_text(key, frame->file), frame->line) : key;
}

/* False if the filter hides the path. */
static bool key_path(FrameCache *cache, const Path *path, uint64_t *key)
{
	const Filter *filter = cache->request->filter;
	bool matches = filter_matches(filter, path->process);
	*key = key_add_text(key_add_text(*key, path->incomplete), path->process);
	for (uint32_t i = 0; i < path->depth; i++) {
		const Frame *frame = path->frames[i];
		typeof(&cache->slots[0]) slot = &cache->slots[key_add(0, (uintptr_t)frame) % CACHE_SLOTS];
		if (slot->frame != frame) {
			slot->frame = frame;
			/* A rebuilt program may have another name, and so other specs. */
			slot->key = cache->request->baseline ? key_add_text(0, frame->function)
			                                     : frame_key(frame, cache->request->by_line);
			slot->matches = filter_matches(filter, frame->function) || filter_matches(filter, frame->file);
		}
		*key = key_add(*key, slot->key);
		matches |= slot->matches;
	}
	return matches;
}

/* The row that the probe's path belongs to, made if need be; NULL if the filter hides it. */
static RankedPath *row_for(Ranking *ranking, GHashTable *places, FrameCache *cache, const Probe *probe,
                           const Path *path)
{
	bool is_innermost = probe->kind == POINT_FUNCTION || probe->kind == POINT_KERNEL_FUNCTION;
	const char *name = cache->request->spec || is_innermost ? NULL : probe->name;
	uint64_t key = key_add_text(0, name);
	if (!key_path(cache, path, &key))
		return NULL;
	size_t place = GPOINTER_TO_SIZE(g_hash_table_lookup(places, GSIZE_TO_POINTER(key)));
	if (place == 0) {
		g_array_append_vals(ranking->paths, &(RankedPath){key, path, .probe = name}, 1);
		place = ranking->paths->len;
		g_hash_table_insert(places, GSIZE_TO_POINTER(key), GSIZE_TO_POINTER(place));
	}
	return &g_array_index(ranking->paths, RankedPath, place - 1);
}

static void add_stacks(Ranking *ranking, GHashTable *places, FrameCache *cache, const Probe *probe)
{
	ARRAY_FOREACH (const Stack, stack, probe->stacks) {
		uint64_t count = graph_amount(GRAPH_STACKS, stack, cache->request->recent_only);
		ranking->total += count;
		ranking->complete += stack->path->incomplete ? 0 : count;
		RankedPath *ranked = count ? row_for(ranking, places, cache, probe, stack->path) : NULL;
		if (!ranked)
			continue;
		ranked->count += count;
		ranked->merged++;
		if (count > ranked->path_count) {
			ranked->path = stack->path;
			ranked->path_count = count;
		}
	}
}

static void add_baseline(Ranking *ranking, GHashTable *places, FrameCache *cache, const Probe *probe)
{
	const Probe *former = cache->request->baseline ? baseline_probe(cache->request->baseline, probe) : NULL;
	ARRAY_FOREACH (const Stack, stack, former && probe->stacks ? former->stacks : NULL) {
		ranking->baseline_total += stack->count;
		RankedPath *ranked = row_for(ranking, places, cache, former, stack->path);
		if (ranked)
			ranked->baseline_count += stack->count;
	}
}

static int compare_ranked(const void *left, const void *right)
{
	const RankedPath *a = left, *b = right;
	return (a->count < b->count) - (a->count > b->count);
}

void ranking_build(Ranking *ranking, const Snapshot *snapshot, const RankingRequest *request)
{
	ranking_clear(ranking);
	ranking->paths = g_array_new(false, false, sizeof(RankedPath));
	g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
	g_autofree FrameCache *cache = g_new0(FrameCache, 1);
	cache->request = request;
	ARRAY_FOREACH (const Probe, probe, snapshot->probes) {
		if (request->spec && !g_str_equal(request->spec, probe->spec))
			continue;
		add_stacks(ranking, places, cache, probe);
		add_baseline(ranking, places, cache, probe);
	}
	ranking->with_lost = graph_amount_with_lost(
		snapshot, &(GraphRequest){GRAPH_STACKS, request->spec, .recent_only = request->recent_only},
		ranking->total);
	/* The sort is stable, so ties keep the snapshot's order, which is by name. */
	g_array_sort(ranking->paths, compare_ranked);
}

void ranking_clear(Ranking *ranking)
{
	g_clear_pointer(&ranking->paths, g_array_unref);
	*ranking = (Ranking){0};
}

typedef struct {
	CallerNode node;
	GPtrArray *paths; /* the RankedPaths that go on beyond it */
} Branch;

typedef struct {
	GArray *nodes;
	bool by_line;
	GHashTable *folds;
} Tree;

static void branch_free(void *branch)
{
	g_ptr_array_unref(((Branch *)branch)->paths);
	g_free(branch);
}

static int compare_branches(const void *left, const void *right)
{
	const Branch *a = *(Branch *const *)left, *b = *(Branch *const *)right;
	if (a->node.count != b->node.count)
		return a->node.count < b->node.count ? 1 : -1;
	return strcmp(a->node.frame->function, b->node.frame->function);
}

static GPtrArray *split_by_frame(const Tree *tree, const GPtrArray *paths, uint64_t parent, uint32_t depth)
{
	GPtrArray *branches = g_ptr_array_new_with_free_func(branch_free);
	g_autoptr(GHashTable) by_key = g_hash_table_new(g_int64_hash, g_int64_equal);
	for (guint i = 0; i < paths->len; i++) {
		const RankedPath *ranked = paths->pdata[i];
		const Frame *frame = ranked->path->frames[depth];
		uint64_t key = key_add(parent, frame_key(frame, tree->by_line));
		Branch *branch = g_hash_table_lookup(by_key, &key);
		if (!branch) {
			branch = g_memdup2(&(Branch){{.key = key, .frame = frame, .depth = depth}, g_ptr_array_new()},
			                   sizeof(Branch));
			g_ptr_array_add(branches, branch);
			g_hash_table_insert(by_key, &branch->node.key, branch);
		}
		branch->node.count += ranked->count;
		if (ranked->path->depth > depth + 1)
			g_ptr_array_add(branch->paths, (void *)ranked);
	}
	g_ptr_array_sort(branches, compare_branches);
	return branches;
}

/* Unfolding a node also unfolds its callers for as long as there is only one of them. */
static void add_callers(const Tree *tree, const GPtrArray *paths, const CallerNode *parent, bool in_chain)
{
	g_autoptr(GPtrArray) branches =
		split_by_frame(tree, paths, parent ? parent->key : 0, parent ? parent->depth + 1 : 0);
	for (guint i = 0; i < branches->len; i++) {
		Branch *branch = branches->pdata[i];
		CallerNode *node = &branch->node;
		if (parent) {
			node->starts_branch = branches->len > 1 || node->depth == 1;
			node->forks = parent->forks + node->starts_branch;
			bool followed = i + 1 < branches->len && parent->forks < 64;
			node->siblings = parent->siblings | (followed ? UINT64_C(1) << parent->forks : 0);
		}
		void *choice = NULL;
		bool chosen = g_hash_table_lookup_extended(tree->folds, &node->key, NULL, &choice);
		bool continues = chosen ? choice != NULL : in_chain && branches->len == 1;
		node->has_callers = branch->paths->len > 0;
		node->unfolded = node->has_callers && (continues || (!chosen && node->depth < UNFOLDED_DEPTH));
		g_array_append_val(tree->nodes, *node);
		if (node->unfolded)
			add_callers(tree, branch->paths, node, continues);
	}
}

GArray *ranking_tree(const Ranking *ranking, bool by_line, GHashTable *folds)
{
	Tree tree = {g_array_new(false, false, sizeof(CallerNode)), by_line, folds};
	g_autoptr(GPtrArray) paths = g_ptr_array_new();
	ARRAY_FOREACH (RankedPath, ranked, ranking->paths) {
		if (ranked->path->depth > 0)
			g_ptr_array_add(paths, ranked);
	}
	add_callers(&tree, paths, NULL, false);
	return tree.nodes;
}
