#include "tui/views/cpu_shares.h"

#include "engine/results/own_code.h"
#include "engine/system/arrays.h"
#include "symbols/spec/interpreted.h"
#include "tui/views/summary.h"

struct CpuShares {
	Summary *summary;
	Store *store; /* that their text is in */
	const GPtrArray *catalogue;
	GHashTable *known; /* a frame's identity to its CpuShare, for all that have ever had samples */
	GPtrArray *ranked;
};

typedef struct {
	const Frame *frame;
	uint64_t total, self, height;
	bool is_of_application;
	uint64_t dispatched;      /* samples in which an interpreted library only leads to the application */
	const Stack *counted_for; /* so that a recursive function counts once in each */
} Sums;

CpuShares *cpu_shares_new(void)
{
	CpuShares *shares = g_new0(CpuShares, 1);
	shares->known = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	shares->ranked = g_ptr_array_new();
	return shares;
}

void cpu_shares_free(CpuShares *shares)
{
	if (!shares)
		return;
	summary_free(shares->summary);
	g_hash_table_unref(shares->known);
	g_ptr_array_unref(shares->ranked);
	g_clear_pointer(&shares->store, store_unref);
	g_free(shares);
}

static void add_stack(GHashTable *functions, const Stack *stack, uint64_t samples)
{
	bool has_application = false;
	for (uint32_t i = 0; samples && i < stack->path->depth; i++) {
		const Frame *frame = stack->path->frames[i];
		Sums *sums = g_hash_table_lookup(functions, frame_identity(frame));
		if (!sums)
			g_hash_table_insert(
				functions, (void *)frame_identity(frame),
				sums = g_memdup2(&(Sums){.frame = frame, .is_of_application = frame_is_of_application(frame)},
			                     sizeof *sums));
		has_application |= sums->is_of_application;
		if (sums->counted_for == stack)
			continue;
		sums->counted_for = stack;
		sums->total += samples;
		sums->self += i == 0 ? samples : 0;
		sums->height += i * samples;
		sums->dispatched += has_application && frame->language && !sums->is_of_application ? samples : 0;
	}
}

/* A store has one copy of each text, so its address tells functions apart. */
static void add_up(Summary *summary)
{
	const Query *query = &summary->query;
	summary->result = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	ARRAY_FOREACH (const StackList, list, query->lists) {
		ARRAY_FOREACH (const Stack, stack, list->stacks)
			add_stack(summary->result, stack, query_figures(query, list, stack).count);
	}
}

static const Point *find_in_list(const PointList *list, const Frame *frame)
{
	size_t low = 0;
	for (size_t high = list->count; low < high;) {
		size_t middle = (low + high) / 2;
		const Point *point = &list->points[middle];
		if ((strcmp(point->name, frame->function) ?: strcmp(point->spec, frame->spec)) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low < list->count && g_str_equal(list->points[low].spec, frame->spec) ? &list->points[low] : NULL;
}

static const Point *find_listed(const GPtrArray *catalogue, const Frame *frame)
{
	const Point *point = NULL;
	for (guint i = 0; catalogue && frame->spec && !point && i < catalogue->len; i++) {
		const PointList *list = catalogue->pdata[i];
		if (frame->kernel || g_strcmp0(list->module, frame->module) == 0)
			point = find_in_list(list, frame);
	}
	return point;
}

static CpuShare *share_new(const Frame *frame, const Target *target)
{
	const char *slash = target->path ? strrchr(target->path, '/') : NULL;
	CpuShare *share = g_new0(CpuShare, 1);
	share->frame = frame;
	share->is_own = frame->language
	                    ? frame_is_of_application(frame)
	                    : !frame->kernel && (!frame->spec ||
	                                         g_strcmp0(frame->module, slash ? slash + 1 : target->name) == 0);
	share->unlisted = (Point){.kind = frame->kernel ? POINT_KERNEL_FUNCTION : POINT_FUNCTION,
	                          .name = frame->function,
	                          .spec = frame_identity(frame),
	                          .module = frame->module};
	if (frame->language) {
		share->unlisted.file = frame->file;
		share->unlisted.line = interpreted_spec_line(share->unlisted.spec);
		share->unlisted.obstacle = INTERPRETED_OBSTACLE;
	} else if (!frame->spec) {
		share->unlisted.obstacle = "It has samples, but no probe can be put on it.";
	} else if (!frame->kernel && target->kind == TARGET_KERNEL) {
		share->unlisted.obstacle = "To probe it, make its process the target.";
	}
	return share;
}

static int compare_shares(const void *left, const void *right, void *shares)
{
	const CpuShare *a = *(const CpuShare *const *)left;
	const CpuShare *b = *(const CpuShare *const *)right;
	/* Of two with the same samples, the inner one says more about where the time goes. */
	return COMPARE(a->is_startup, b->is_startup)
	           ?: COMPARE(cpu_shares_percent(shares, b->total), cpu_shares_percent(shares, a->total))
	           ?: COMPARE(b->is_own, a->is_own)
	           ?: COMPARE(b->self, a->self)
	           ?: COMPARE(b->total, a->total)
	           ?: COMPARE(a->height, b->height) ?: strcmp(a->unlisted.spec, b->unlisted.spec);
}

static void rank(CpuShares *shares, const Target *target)
{
	for (guint i = 0; i < shares->ranked->len; i++)
		((CpuShare *)shares->ranked->pdata[i])->total = 0;
	g_ptr_array_set_size(shares->ranked, 0);
	GHashTableIter each;
	void *identity, *value;
	g_hash_table_iter_init(&each, shares->summary->result);
	while (g_hash_table_iter_next(&each, &identity, &value)) {
		const Sums *sums = value;
		CpuShare *share = g_hash_table_lookup(shares->known, identity);
		if (!share)
			g_hash_table_insert(shares->known, identity, share = share_new(sums->frame, target));
		if (!share->total)
			g_ptr_array_add(shares->ranked, share);
		share->total = sums->total;
		share->self = sums->self;
		share->is_startup = frame_only_starts(sums->frame) || 2 * sums->dispatched > sums->total;
		share->height = sums->height;
	}
	g_ptr_array_sort_with_data(shares->ranked, compare_shares, shares);
}

static void forget_point(G_GNUC_UNUSED void *identity, void *share, G_GNUC_UNUSED void *data)
{
	((CpuShare *)share)->point = NULL;
}

bool cpu_shares_update(CpuShares *shares, Pane *pane)
{
	static const SummaryKind kind = {add_up, (GDestroyNotify)g_hash_table_unref, .ignores_search = true};
	const Snapshot *snapshot = pane->snapshot;
	GraphRequest request = {GRAPH_PROFILE, .recent_only = pane->console->recent_only};
	bool is_new = summary_update(&shares->summary, pane, &kind, &request, NULL);
	bool starts_afresh = shares->summary->snapshot->store != shares->store;
	if (starts_afresh) {
		g_ptr_array_set_size(shares->ranked, 0);
		g_hash_table_remove_all(shares->known);
		g_clear_pointer(&shares->store, store_unref);
		shares->store = store_ref(shares->summary->snapshot->store);
	}
	if (is_new)
		rank(shares, &snapshot->target);
	if (snapshot->catalogue != shares->catalogue)
		g_hash_table_foreach(shares->known, forget_point, NULL);
	shares->catalogue = snapshot->catalogue;
	for (guint i = 0; i < shares->ranked->len; i++) {
		CpuShare *share = shares->ranked->pdata[i];
		share->point = share->point ?: find_listed(shares->catalogue, share->frame) ?: &share->unlisted;
	}
	return starts_afresh;
}

uint64_t cpu_shares_samples(const CpuShares *shares)
{
	return shares->summary ? shares->summary->total : 0;
}

const GPtrArray *cpu_shares_ranked(const CpuShares *shares)
{
	return shares->ranked;
}

const CpuShare *cpu_shares_find(const CpuShares *shares, const Point *point)
{
	const CpuShare *share = g_hash_table_lookup(shares->known, point->spec);
	return share && share->total ? share : NULL;
}

unsigned cpu_shares_percent(const CpuShares *shares, uint64_t samples)
{
	uint64_t whole = MAX(cpu_shares_samples(shares), 1);
	unsigned rounded = (unsigned)((double)samples * 100 / (double)whole + 0.5);
	return samples < whole ? MIN(rounded, 99) : 100;
}
