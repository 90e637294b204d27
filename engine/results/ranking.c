#include "engine/results/ranking.h"

#include "engine/system/arrays.h"

/* The element of an array that has this key, appended as zeros if there is none yet. */
static guint place_of(GArray *array, GHashTable *places, uint64_t key)
{
	guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, GSIZE_TO_POINTER(key)));

	if (!place) {
		place = g_array_set_size(array, array->len + 1)->len;
		g_hash_table_insert(places, GSIZE_TO_POINTER(key), GUINT_TO_POINTER(place));
	}
	return place - 1;
}

static void add_figures(Stack *sum, const Stack *more)
{
	sum->count += more->count;
	sum->weight += more->weight;
	sum->recent_count += more->recent_count;
	sum->recent_weight += more->recent_weight;
	sum->age_ns = MAX(sum->age_ns, more->age_ns);
}

static void merge_path(RankedPath *ranked, const Stack *stack, uint64_t amount)
{
	const Path *path = stack->path;

	if (ranked->merged++ == 1)
		ranked->varying = g_new0(bool, path->depth);
	for (uint32_t i = 0; ranked->varying && i < MIN(path->depth, ranked->sum.path->depth); i++)
		ranked->varying[i] |= path->frames[i] != ranked->sum.path->frames[i];
	add_figures(&ranked->sum, stack);
	ranked->amount += amount;
	if (amount > ranked->path_amount) {
		ranked->sum.path = path;
		ranked->path_amount = amount;
	}
}

static void add_list(Ranking *ranking, GHashTable *places, PathKeys *keys, const Query *query,
                     const StackList *list)
{
	ARRAY_FOREACH (const Stack, stack, list->stacks) {
		Stack figures = query_figures(query, list, stack);
		uint64_t amount = graph_amount(query->request.kind, &figures, false);
		bool matches;

		if (!amount && (query->request.recent_only || !figures.count))
			continue;
		*(list->is_baseline ? &ranking->baseline_total : &ranking->total) += amount;
		if (!list->is_baseline)
			add_figures(&ranking->all, &figures);
		if (!list->is_baseline && !stack->path->incomplete)
			add_figures(&ranking->complete, &figures);

		uint64_t key = key_add_text(path_keys_path(keys, stack->path, &matches), list->marker);

		if (!matches)
			continue;

		guint place = place_of(ranking->paths, places, key);
		RankedPath *ranked = &g_array_index(ranking->paths, RankedPath, place);

		if (!ranked->sum.path)
			*ranked = (RankedPath){key, {.path = stack->path}, .marker = list->marker};
		if (list->is_baseline)
			ranked->baseline_amount += amount;
		else
			merge_path(ranked, &figures, amount);
	}
}

static int compare_paths(const void *left, const void *right)
{
	const RankedPath *a = left;
	const RankedPath *b = right;

	if (!a->merged && !b->merged && a->baseline_amount != b->baseline_amount)
		return a->baseline_amount < b->baseline_amount ? 1 : -1;
	if (a->amount != b->amount)
		return a->amount < b->amount ? 1 : -1;
	return stack_compare(&a->sum, &b->sum);
}

static void ranked_path_clear(void *ranked)
{
	g_free(((RankedPath *)ranked)->varying);
}

Ranking *ranking_new(const Query *query)
{
	Ranking *ranking = g_new0(Ranking, 1);
	g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
	g_autoptr(PathKeys) keys = path_keys_new(query_detail(query), query->request.search, query->stacks);

	ranking->paths = g_array_new(FALSE, TRUE, sizeof(RankedPath));
	g_array_set_clear_func(ranking->paths, ranked_path_clear);
	ARRAY_FOREACH (const StackList, list, query->lists)
		add_list(ranking, places, keys, query, list);
	g_array_sort(ranking->paths, compare_paths);
	return ranking;
}

void ranking_free(Ranking *ranking)
{
	if (ranking)
		g_array_unref(ranking->paths);
	g_free(ranking);
}

typedef struct {
	GArray *functions;
	GHashTable *places;
	PathKeys *keys;
	GArray *counted_for; /* size_t, beside each function: the last stack that its total has */
	size_t stack;
} FunctionSums;

static void add_functions(FunctionSums *sums, const Path *path, uint64_t amount, bool is_baseline)
{
	sums->stack++;
	for (uint32_t i = 0; amount && i < path->depth; i++) {
		uint64_t key = path_keys_frame(sums->keys, path->frames[i])->key;
		guint place = place_of(sums->functions, sums->places, key);
		RankedFunction *function = &g_array_index(sums->functions, RankedFunction, place);

		if (!function->frame) {
			*function = (RankedFunction){key, .frame = path->frames[i]};
			g_array_set_size(sums->counted_for, place + 1);
		}
		if (i == 0)
			*(is_baseline ? &function->baseline_self : &function->self) += amount;
		if (g_array_index(sums->counted_for, size_t, place) != sums->stack)
			*(is_baseline ? &function->baseline_total : &function->total) += amount;
		g_array_index(sums->counted_for, size_t, place) = sums->stack;
	}
}

GArray *ranking_of_functions(const Query *query)
{
	g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
	g_autoptr(PathKeys) keys = path_keys_new(query_detail(query), (PathSearch){0}, query->stacks);
	g_autoptr(GArray) counted_for = g_array_new(FALSE, TRUE, sizeof(size_t));
	FunctionSums sums = {g_array_new(FALSE, TRUE, sizeof(RankedFunction)), places, keys, counted_for, 0};

	ARRAY_FOREACH (const StackList, list, query->lists) {
		ARRAY_FOREACH (const Stack, stack, list->stacks) {
			Stack figures = query_figures(query, list, stack);

			add_functions(&sums, stack->path, graph_amount(query->request.kind, &figures, false),
			              list->is_baseline);
		}
	}
	ranking_sort_functions(sums.functions, false);
	return sums.functions;
}

static int compare_functions(const void *left, const void *right, void *by_total)
{
	const RankedFunction *a = left;
	const RankedFunction *b = right;

	if (!by_total && a->self != b->self)
		return a->self < b->self ? 1 : -1;
	if (a->total != b->total)
		return a->total < b->total ? 1 : -1;
	return strcmp(a->frame->function, b->frame->function);
}

void ranking_sort_functions(GArray *functions, bool by_total)
{
	g_array_sort_with_data(functions, compare_functions, GINT_TO_POINTER(by_total));
}
