#include "engine/export/explanation_words.h"
#include "engine/export/table.h"
#include "engine/export/text_parts.h"
#include "engine/export/words.h"
#include "engine/results/own_code.h"
#include "engine/results/ranking.h"
#include "engine/results/waits.h"
#include "engine/system/arrays.h"

#include <inttypes.h>

void text_write_path(const Path *path, const bool *varying, FILE *out)
{
	g_autoptr(Table) table = table_new("lll");

	for (uint32_t i = 0; i < path->depth; i++) {
		const Frame *frame = path->frames[i];
		g_autofree char *place =
			text_place(frame->module, frame->file, varying && varying[i] ? 0 : frame->line);

		table_add(table, frame->function, place, frame->inlined ? "(inlined)" : NULL);
	}
	table_write(table, "      ", out);
	if (path->incomplete)
		fprintf(out, "      [incomplete: %s]\n", path->incomplete);
	if (path->waker) {
		fprintf(out, "    woken by %s", path->waker->thread);
		if (path->waker->tid)
			fprintf(out, " (%u)", path->waker->tid);
		fputs(" in\n", out);
		text_write_path(path->waker, NULL, out);
	}
}

static void write_amount(GraphKind kind, const Stack *stack, FILE *out)
{
	if (graph_types[kind].weight == WEIGHT_BYTES)
		fprintf(out, "%" PRIu64 " bytes in ", stack->weight);
	else if (graph_types[kind].weight == WEIGHT_VALUE)
		fprintf(out, "%" PRIu64 " in ", stack->weight);
	else if (graph_types[kind].weight == WEIGHT_NS)
		fprintf(out, "%s in ", units_duration(stack->weight).text);
	fprintf(out, "%" PRIu64, stack->count);
	if (kind != GRAPH_STACKS)
		fprintf(out, " %s", graph_types[kind].counted);
}

static void write_ranked(const Page *page, GraphKind kind, const RankedPath *ranked, uint64_t total)
{
	const Stack *sum = &ranked->sum;
	FILE *out = page->out;

	fputs("\n  ", out);
	write_amount(kind, sum, out);
	fprintf(out, "  %s", units_share(graph_amount(kind, sum, false), total).text);
	if (kind == GRAPH_LEAKS && sum->path->depth) {
		const Frame *own = sum->path->frames[path_first_own_frame(sum->path, &page->snapshot->target)];
		g_autofree char *place = text_place(own->module, own->file, own->line);

		fprintf(out, "  from %s at %s", own->function, place);
	}
	if (sum->age_ns)
		fprintf(out, "  oldest %s", units_duration(sum->age_ns).text);
	if (sum->path->process)
		fprintf(out, "  %s", path_process(sum->path));
	if (path_thread(sum->path))
		fprintf(out, "  thread %s", sum->path->thread);
	if (sum->path->lock)
		fprintf(out, "  on %s", sum->path->lock);
	if (kind == GRAPH_WAKERS && !sum->path->waker)
		fputs("  waker unknown", out);
	fputc('\n', out);
	text_write_path(sum->path, ranked->varying, out);
}

/* `graph` is the one that these stacks make up, if any. */
static void write_ranking(const Page *page, GraphKind kind, const GraphRequest *graph, const char *title,
                          const GArray *stacks)
{
	/* A leak is found by its line. */
	GraphRequest request = {kind, .recent_only = page->recent, .by_line = kind == GRAPH_LEAKS};
	g_auto(Query) query = query_of_stacks(stacks, NULL, &request);
	g_autoptr(Ranking) ranking = ranking_new(&query);
	const GArray *paths = ranking->paths;
	guint listed = MIN(paths->len, page->most_paths ?: G_MAXUINT);
	Stack all = ranking->all;
	uint64_t unlisted = ranking->total;

	if (!paths->len && kind >= GRAPH_STACKS)
		return;

	uint64_t taken = graph ? graph_amount_with_lost(page->snapshot, graph, all.count) : all.count;

	fprintf(page->out, "\n%s: ", title);
	write_amount(kind, &all, page->out);
	if (all.count)
		fprintf(page->out, ", %s complete", units_share(ranking->complete.count, taken).text);
	fputc('\n', page->out);
	for (guint i = 0; i < listed; i++) {
		write_ranked(page, kind, &g_array_index(paths, RankedPath, i), ranking->total);
		unlisted -= g_array_index(paths, RankedPath, i).amount;
	}
	if (listed < paths->len)
		fprintf(page->out, "\n  ... and %u more paths, with %s\n", paths->len - listed,
		        units_share(unlisted, ranking->total).text);
}

static void write_probe_stacks(const Page *page, const Probe *probe, const GraphRequest *graph,
                               const char *name)
{
	g_autofree char *title =
		g_strconcat("Stacks of ", name, probe_is_estimated(probe, page->recent) ? " (estimated)" : "",
	                probe->hist ? ", weighed by " : NULL, probe->hist ? probe->hist->value : NULL, NULL);

	write_ranking(page, probe->hist ? GRAPH_HIST : GRAPH_STACKS, graph, title, probe->stacks);
}

void text_write_stacks(const Page *page, const Probe *probe)
{
	g_autofree char *title = probe_title(probe);

	write_probe_stacks(page, probe,
	                   &(GraphRequest){GRAPH_STACKS, probe_id(probe), .recent_only = page->recent},
	                   probe->id ? title : probe->name);
}

void text_write_stacks_as(const Page *page, const Probe *probe, const char *name)
{
	write_probe_stacks(page, probe, NULL, name);
}

void text_write_open_spans(const Page *page, const Probe *probe)
{
	g_autofree char *name = probe_title(probe);
	g_autofree char *title = g_strconcat("Still open, of ", name, NULL);
	Page standing = *page;

	standing.recent = false;
	if (array_length(probe->open))
		write_ranking(&standing, GRAPH_STACKS, NULL, title, probe->open);
}

void text_write_blocked(const Page *page, const char *title, const GArray *stacks)
{
	if (array_length(stacks))
		write_ranking(page, GRAPH_OFFCPU, NULL, title, stacks);
}

static void write_balance(const Page *page)
{
	const Heap *heap = &page->snapshot->heap;

	fprintf(page->out, "\nHeap (%s): %" PRIu64 " allocations, %" PRIu64 " frees",
	        heap->allocator ?: "no allocator", page->recent ? heap->recent_allocations : heap->allocations,
	        page->recent ? heap->recent_frees : heap->frees);
	if (heap->older_frees && !page->recent)
		fprintf(page->out, ", and %" PRIu64 " frees of blocks older than the trace", heap->older_frees);
	fputc('\n', page->out);
}

static void write_locks(const Page *page, const GArray *stacks)
{
	g_autoptr(GArray) locks = locks_rank(page->recent ? NULL : stacks);
	g_autoptr(Table) table = table_new("rrlll");
	guint listed = MIN(locks->len, page->most_paths ?: G_MAXUINT);

	table_add(table, "waited", "waits", "lock", "mostly by", "released by");
	for (guint i = 0; i < listed; i++) {
		const Lock *lock = &g_array_index(locks, Lock, i);
		const Frame *waiter = path_landmark(lock->longest->path);
		g_autofree char *waker = waker_words(lock->longest->path->waker);

		table_add(table, units_duration(lock->sum_ns).text, units_exact(lock->count).text, lock->name,
		          waiter ? waiter->function : NULL, waker);
	}
	if (listed) {
		fprintf(page->out, "\nContended futexes: %u\n", locks->len);
		table_write(table, "  ", page->out);
	}
}

static uint64_t total_weight(const GArray *stacks)
{
	uint64_t total = 0;

	ARRAY_FOREACH (const Stack, stack, stacks)
		total = saturating_sum(total, stack->weight);
	return total;
}

/* A deadlock is there and nowhere else. */
static void write_unended(const Page *page)
{
	uint64_t blocked_ns = total_weight(page->snapshot->profiles[GRAPH_OFFCPU].stacks);
	uint64_t woken_ns = total_weight(page->snapshot->profiles[GRAPH_WAKERS].stacks);

	if (!page->recent && blocked_ns > woken_ns)
		fprintf(page->out, "\nBlocked time that has no waker, as in waits that have not ended: %s\n",
		        units_duration(blocked_ns - woken_ns).text);
}

void text_write_profiles(const Page *page)
{
	const Snapshot *snapshot = page->snapshot;
	unsigned measured = graphs_measured(snapshot);

	for (GraphKind kind = 0; kind < GRAPH_STACKS; kind++) {
		const Profile *profile = &snapshot->profiles[kind];
		g_autoptr(GString) title = g_string_new(graph_types[kind].title);

		if (!(measured & 1U << kind))
			continue;
		if (kind == GRAPH_PROFILE && profile->hz)
			g_string_append_printf(title, " at %u Hz", profile->hz);
		if (kind == GRAPH_LEAKS && page->recent)
			g_string_append(title, ", where it grew");
		if (kind == GRAPH_LEAKS)
			write_balance(page);
		if (kind == GRAPH_THREADS)
			text_write_threads(page);
		if (kind == GRAPH_WAKERS) {
			write_unended(page);
			write_locks(page, profile->stacks);
		}
		write_ranking(page, kind, &(GraphRequest){kind, .recent_only = page->recent}, title->str,
		              profile->stacks);
		if (profile->note)
			fprintf(page->out, "\nNote: %s\n", profile->note);
	}
	if (snapshot->heap.since_mark && !page->recent)
		write_ranking(page, GRAPH_LEAKS, NULL, "Outstanding memory since the mark",
		              snapshot->heap.since_mark);
}
