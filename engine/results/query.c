#include "engine/results/query.h"

#include "engine/results/baseline.h"
#include "engine/system/arrays.h"

static Query query_new(const GraphRequest *request)
{
	return (Query){*request, .lists = g_array_new(FALSE, FALSE, sizeof(StackList))};
}

static void add_list(Query *query, StackList list)
{
	if (!array_length(list.stacks))
		return;
	g_array_append_val(query->lists, list);
	query->stacks += list.stacks->len;
	query->compares |= list.is_baseline;
}

Query query_of_stacks(const GArray *stacks, const GArray *baseline, const GraphRequest *request)
{
	Query query = query_new(request);

	add_list(&query, (StackList){.stacks = stacks});
	add_list(&query, (StackList){baseline, .is_baseline = true});
	return query;
}

static void add_probes(Query *query, const Snapshot *snapshot, const Snapshot *baseline)
{
	const char *spec = query->request.spec;

	ARRAY_FOREACH (const Probe, probe, snapshot->probes) {
		/* Other points are no frame, so only their names tell their stacks apart. */
		bool is_frame = probe->kind == POINT_FUNCTION || probe->kind == POINT_KERNEL_FUNCTION;
		bool wanted = (probe->stacks || probe->measures & MEASURE_STACKS) &&
		              (!spec || g_strcmp0(spec, probe_id(probe)) == 0) &&
		              (query->request.kind != GRAPH_HIST || probe->hist);
		const Probe *source = !wanted ? NULL : baseline ? baseline_probe(baseline, probe) : probe;

		if (source)
			add_list(query, (StackList){source->stacks, probe->name, is_frame || spec ? NULL : probe->name,
			                            .is_baseline = baseline != NULL});
	}
}

Query query_of_snapshot(const Snapshot *snapshot, const Snapshot *baseline, const GraphRequest *request)
{
	GraphKind kind = request->kind;

	if (kind < GRAPH_STACKS) {
		const GArray *marked = kind == GRAPH_LEAKS && request->since_mark ? snapshot->heap.since_mark : NULL;

		return query_of_stacks(marked ?: snapshot->profiles[kind].stacks,
		                       baseline ? baseline->profiles[kind].stacks : NULL, request);
	}

	Query query = query_new(request);

	add_probes(&query, snapshot, NULL);
	if (baseline)
		add_probes(&query, snapshot, baseline);
	return query;
}

void query_clear(Query *query)
{
	ARRAY_FOREACH (const StackList, list, query->lists)
		if (list->unfolded)
			g_array_unref((GArray *)list->stacks);
	g_clear_pointer(&query->lists, g_array_unref);
	g_clear_pointer(&query->folder, folder_free);
}

void query_fold(Query *query)
{
	const char *identity = query->request.through ?: query->request.spec;

	query->folder = folder_new(&(FoldOptions){query->request.search, identity,
	                                          graph_types[query->request.kind].weight == WEIGHT_NS});
	ARRAY_FOREACH (StackList, list, query->lists) {
		GArray *folded = g_array_sized_new(FALSE, FALSE, sizeof(Stack), list->stacks->len);

		array_extend(folded, list->stacks);
		ARRAY_FOREACH (Stack, stack, folded)
			stack->path = folder_fold(query->folder, stack->path);
		list->unfolded = list->stacks;
		list->stacks = folded;
	}
}

const Path *query_whole_path(const Query *query, const Path *path)
{
	return query->folder ? path_before_folding(path) : path;
}

static const GArray *source_of(const Query *query, guint index)
{
	const StackList *list = &g_array_index(query->lists, StackList, index);

	return list->unfolded ?: list->stacks;
}

bool query_has_same_stacks(const Query *left, const Query *right)
{
	bool same = left->lists->len == right->lists->len;

	for (guint i = 0; same && i < left->lists->len; i++)
		same = source_of(left, i) == source_of(right, i);
	return same;
}

PathDetail query_detail(const Query *query)
{
	PathDetail lines = query->request.by_line ? DETAIL_LINE : 0;

	if (query->compares)
		return lines;
	return lines | DETAIL_PROCESS | (query->request.names_only ? 0 : DETAIL_ORIGIN);
}

static bool passes_through(const Path *path, const char *identity)
{
	for (uint32_t i = 0; i < path->depth; i++)
		if (g_str_equal(frame_identity(path->frames[i]), identity))
			return true;
	return false;
}

Stack query_figures(const Query *query, const StackList *list, const Stack *stack)
{
	Stack figures = *stack;

	if (query->request.through &&
	    !passes_through(query_whole_path(query, stack->path), query->request.through))
		return (Stack){.path = stack->path};
	if (query->request.recent_only && !list->is_baseline) {
		figures.count = (uint64_t)MAX(stack->recent_count, 0);
		figures.weight = (uint64_t)MAX(stack->recent_weight, 0);
	}
	return figures;
}

static bool shows_process(const Query *query, const Path *path)
{
	return path->process && !query->compares && !query->request.frames_only;
}

static bool shows_thread(const Query *query, const Path *path)
{
	return path_thread(path) && !query->compares && !query->request.frames_only;
}

static bool shows_incomplete(const Query *query, const Path *path)
{
	return (path->incomplete || !path->depth) && !query->request.frames_only;
}

static bool shows_lock(const Query *query, const Path *path)
{
	return path->lock && !query->compares;
}

/* The lock, a divider, the waker's frames from the innermost, and its thread. */
static uint32_t count_waker_steps(const Query *query, const Path *path)
{
	if (query->request.kind != GRAPH_WAKERS)
		return 0;
	return shows_lock(query, path) + 1 + (path->waker ? path->waker->depth + 1 : 0);
}

static Step waker_step(const Query *query, const Path *path, uint32_t index)
{
	const Path *waker = path->waker;

	if (shows_lock(query, path) && index-- == 0)
		return (Step){path->lock, NULL};
	if (index-- == 0 || !waker)
		return (Step){waker ? "[woken by]" : "[waker unknown]", NULL};
	return index < waker->depth ? (Step){waker->frames[index]->function, waker->frames[index]}
	                            : (Step){waker->thread, NULL};
}

uint32_t query_count_steps(const Query *query, const Path *path, const char *marker)
{
	return shows_process(query, path) + shows_thread(query, path) + shows_incomplete(query, path) +
	       path->depth + count_waker_steps(query, path) + (marker != NULL);
}

Step query_step(const Query *query, const Path *path, const char *marker, uint32_t index)
{
	if (query->request.inverted)
		index = query_count_steps(query, path, marker) - 1 - index;
	if (shows_process(query, path) && index-- == 0)
		return (Step){path_process(path), NULL};
	if (shows_thread(query, path) && index-- == 0)
		return (Step){path->thread, NULL};
	if (shows_incomplete(query, path) && index-- == 0)
		return (Step){"[incomplete]", NULL};
	if (index >= path->depth)
		return marker ? (Step){marker, NULL} : waker_step(query, path, index - path->depth);

	const Frame *frame = path->frames[path->depth - 1 - index];

	return (Step){frame->function, frame};
}
