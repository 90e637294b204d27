#include "tui/views/summary.h"

#include "engine/export/units.h"
#include "engine/system/arrays.h"
#include "tui/core/errands.h"
#include "tui/core/narrowing.h"

/* Up to so many stacks are added up within a few milliseconds. */
#define STACKS_AT_ONCE 4000

/* The pane and the errand that makes its next summary each hold a reference. */
typedef struct {
	Summary *summary;
	bool is_done;
} Order;

static bool text_matches(const void *filter, const char *text)
{
	return filter_matches(filter, text);
}

static Summary *summary_new(const Pane *pane, const SummaryKind *kind, GraphRequest request,
                            Snapshot *baseline)
{
	Summary *summary = g_new(Summary, 1);
	*summary = (Summary){
		kind,
		.snapshot = snapshot_ref(pane->snapshot),
		.baseline = baseline ? snapshot_ref(baseline) : NULL,
		.filter = pane->filter && !kind->ignores_search ? filter_new(filter_text(pane->filter)) : NULL,
		.spec = g_strdup(request.spec),
		.through = g_strdup(request.through),
		.time_changes = pane->console->time_changes,
		.group = pane->view->group_use == SHOWS_WHOLE_PROBE ? NULL : narrowing_group(pane->console, NULL),
		.columns = pane->list.width};
	request.spec = summary->spec;
	request.folded = kind->folds && pane->console->folded;
	request.through = summary->through;
	request.search =
		(PathSearch){summary->filter ? text_matches : NULL, summary->filter, kind->searches_files};
	summary->query = query_of_snapshot(pane->snapshot, baseline, &request);
	return summary;
}

void summary_free(Summary *summary)
{
	if (!summary)
		return;
	if (summary->result)
		summary->kind->free_result(summary->result);
	query_clear(&summary->query);
	snapshot_unref(summary->snapshot);
	snapshot_unref(summary->baseline);
	filter_free(summary->filter);
	g_free(summary->spec);
	g_free(summary->through);
	g_free(summary);
}

static void compute(Summary *summary)
{
	const Query *query = &summary->query;
	ARRAY_FOREACH (const StackList, list, query->lists) {
		ARRAY_FOREACH (const Stack, stack, list->stacks) {
			Stack figures = query_figures(query, list, stack);
			uint64_t amount = graph_amount(query->request.kind, &figures, false);
			*(list->is_baseline ? &summary->baseline_total : &summary->total) += amount;
			summary->complete += list->is_baseline || stack->path->incomplete ? 0 : amount;
		}
	}
	if (summary->total)
		summary->with_lost = graph_amount_with_lost(summary->snapshot, &query->request, summary->total);
	if (query->request.folded)
		query_fold(&summary->query);
	summary->kind->compute(summary);
}

static bool is_about_the_same(const Summary *a, const Summary *b)
{
	const GraphRequest *left = &a->query.request;
	const GraphRequest *right = &b->query.request;
	return a->kind == b->kind && a->baseline == b->baseline && a->time_changes == b->time_changes &&
	       a->group == b->group && g_strcmp0(a->spec, b->spec) == 0 &&
	       g_strcmp0(a->through, b->through) == 0 && left->kind == right->kind &&
	       left->recent_only == right->recent_only && left->inverted == right->inverted &&
	       left->by_line == right->by_line && left->folded == right->folded &&
	       a->snapshot->started_ns == b->snapshot->started_ns;
}

static bool is_same_search(const Filter *a, const Filter *b)
{
	return g_strcmp0(a ? filter_text(a) : NULL, b ? filter_text(b) : NULL) == 0;
}

bool summary_has_search(const Summary *summary, const Pane *pane)
{
	return !summary->is_pending && is_same_search(summary->filter, pane->filter);
}

static bool is_the_same(const Summary *a, const Summary *b)
{
	return is_about_the_same(a, b) && query_has_same_stacks(&a->query, &b->query) &&
	       is_same_search(a->filter, b->filter) && a->snapshot->lost.stacks == b->snapshot->lost.stacks &&
	       a->snapshot->lost.samples == b->snapshot->lost.samples;
}

static bool work_on_order(void *order, G_GNUC_UNUSED GError **error)
{
	compute(((Order *)order)->summary);
	return true;
}

static void finish_order(Console *console, void *order)
{
	((Order *)order)->is_done = true;
	console_changed(console);
}

static void order_clear(void *order)
{
	summary_free(((Order *)order)->summary);
}

static void order_unref(void *order)
{
	g_rc_box_release_full(order, order_clear);
}

static void replace(Summary **summary, Summary *newer)
{
	summary_free(*summary);
	*summary = newer;
}

static bool collect_order(Summary **summary, Pane *pane)
{
	Order *order = pane->awaited;
	if (!order || !order->is_done)
		return false;
	replace(summary, g_steal_pointer(&order->summary));
	g_clear_pointer(&pane->awaited, order_unref);
	return true;
}

static void place_order(Pane *pane, Summary *summary)
{
	Order *order = g_rc_box_dup(sizeof *order, &(Order){.summary = summary});
	pane->awaited = g_rc_box_acquire(order);
	pane->release_awaited = order_unref;
	errands_start(pane->console->view_errands,
	              (Errand){"adding up", work_on_order, finish_order, order, order_unref});
}

bool summary_update(Summary **summary, Pane *pane, const SummaryKind *kind, const GraphRequest *request,
                    Snapshot *baseline)
{
	bool replaced = collect_order(summary, pane);
	Summary *wanted = summary_new(pane, kind, *request, baseline);
	if (*summary && is_the_same(*summary, wanted) && !(*summary)->is_pending) {
		summary_free(wanted);
		return replaced;
	}
	if (wanted->query.stacks <= STACKS_AT_ONCE) {
		g_clear_pointer(&pane->awaited, order_unref);
		compute(wanted);
		replace(summary, wanted);
		return true;
	}
	bool old_one_serves = *summary && is_about_the_same(*summary, wanted);
	if (pane->awaited)
		summary_free(wanted);
	else
		place_order(pane, wanted);
	if (old_one_serves)
		return replaced;

	Summary *empty = summary_new(pane, kind, *request, baseline);
	g_array_set_size(empty->query.lists, 0);
	empty->query.stacks = 0;
	empty->is_pending = true;
	compute(empty);
	replace(summary, empty);
	return true;
}

Path summary_path(const Summary *summary, const Path *path)
{
	Path shown = *path;
	shown.process = summary->query.compares ? NULL : path_process(path);
	shown.thread = summary->query.compares ? NULL : path_thread(path);
	shown.comm = NULL;
	return shown;
}

void summary_draw_completeness(const Summary *summary, Pen *pen)
{
	if (summary->total && summary->query.request.folded)
		pen_write(pen, STYLE_MATCH, " folded ");
	if (summary->total)
		pen_format(pen, summary->complete < summary->with_lost ? STYLE_WARNING : STYLE_DIM, " %s complete ",
		           units_share(summary->complete, summary->with_lost).text);
}

char *summary_explain_wait(const Summary *summary)
{
	return summary->is_pending ? g_strdup("Adding up the stacks…") : NULL;
}
