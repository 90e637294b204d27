#include "engine/export/table.h"
#include "engine/export/text_parts.h"
#include "engine/export/words.h"
#include "engine/results/own_code.h"
#include "engine/system/arrays.h"

#include <inttypes.h>

/* Paths through the same functions, added up. */
typedef struct {
	Stack sum;
	bool *varying; /* for each frame, whether the paths pass different lines there */
} Chain;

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
}

static guint chain_hash(const void *path)
{
	return (guint)path_chain_key(path);
}

static gboolean same_chain(const void *left, const void *right)
{
	const Path *a = left;
	const Path *b = right;
	bool same = a->depth == b->depth && a->incomplete == b->incomplete && a->process == b->process;

	for (uint32_t i = 0; same && i < a->depth; i++)
		same = a->frames[i]->function == b->frames[i]->function && a->frames[i]->spec == b->frames[i]->spec;
	return same;
}

static void chain_free(void *chain)
{
	g_free(((Chain *)chain)->varying);
	g_free(chain);
}

static int compare_chains(const void *left, const void *right)
{
	return stack_compare(&(*(const Chain *const *)left)->sum, &(*(const Chain *const *)right)->sum);
}

/* The Chains that the page is about, largest first. A leak is found by its line, so leaks stay apart. */
static GPtrArray *list_chains(const Page *page, GraphKind kind, const GArray *stacks)
{
	GPtrArray *chains = g_ptr_array_new_with_free_func(chain_free);
	bool is_leaks = kind == GRAPH_LEAKS;
	g_autoptr(GHashTable) by_path =
		g_hash_table_new(is_leaks ? NULL : chain_hash, is_leaks ? NULL : same_chain);

	ARRAY_FOREACH (const Stack, stack, stacks) {
		const Path *path = stack->path;

		if (page->recent && !graph_amount(kind, stack, true))
			continue;

		Chain *chain = g_hash_table_lookup(by_path, path);

		if (!chain) {
			chain = g_memdup2(&(Chain){{path, .age_ns = stack->age_ns}, g_new0(bool, path->depth)},
			                  sizeof *chain);
			g_ptr_array_add(chains, chain);
			g_hash_table_insert(by_path, (void *)path, chain);
		}
		chain->sum.count += page->recent ? (uint64_t)MAX(stack->recent_count, 0) : stack->count;
		chain->sum.weight += page->recent ? (uint64_t)MAX(stack->recent_weight, 0) : stack->weight;
		for (uint32_t i = 0; i < path->depth; i++)
			chain->varying[i] |= path->frames[i] != chain->sum.path->frames[i];
	}
	g_ptr_array_sort(chains, compare_chains);
	return chains;
}

static void write_amount(GraphKind kind, const Stack *stack, FILE *out)
{
	if (kind == GRAPH_LEAKS)
		fprintf(out, "%" PRIu64 " bytes in ", stack->weight);
	else if (kind == GRAPH_OFFCPU)
		fprintf(out, "%s in ", units_duration(stack->weight).text);
	fprintf(out, "%" PRIu64, stack->count);
	if (kind != GRAPH_STACKS)
		fprintf(out, " %s", graph_words[kind].counted);
}

static void write_chain(const Page *page, GraphKind kind, const Chain *chain, uint64_t total)
{
	const Stack *sum = &chain->sum;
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
		fprintf(out, "  %s", sum->path->process);
	fputc('\n', out);
	text_write_path(sum->path, chain->varying, out);
}

/* `graph` is the one that these stacks make up, if any. */
static void write_chains(const Page *page, GraphKind kind, const GraphRequest *graph, const char *title,
                         const GArray *stacks)
{
	g_autoptr(GPtrArray) chains = list_chains(page, kind, stacks);
	guint listed = MIN(chains->len, page->most_paths ?: G_MAXUINT);
	Stack all = {0};
	uint64_t complete = 0;
	uint64_t unlisted = 0;

	for (guint i = 0; i < chains->len; i++) {
		const Stack *sum = &((const Chain *)chains->pdata[i])->sum;

		all.count += sum->count;
		all.weight += sum->weight;
		complete += sum->path->incomplete ? 0 : sum->count;
		unlisted += i < listed ? 0 : graph_amount(kind, sum, false);
	}
	if (!chains->len && kind == GRAPH_STACKS)
		return;

	uint64_t total = graph_amount(kind, &all, false);
	uint64_t taken = graph ? graph_amount_with_lost(page->snapshot, graph, all.count) : all.count;

	fprintf(page->out, "\n%s: ", title);
	write_amount(kind, &all, page->out);
	if (all.count)
		fprintf(page->out, ", %s complete", units_share(complete, taken).text);
	fputc('\n', page->out);
	for (guint i = 0; i < listed; i++)
		write_chain(page, kind, chains->pdata[i], total);
	if (listed < chains->len)
		fprintf(page->out, "\n  ... and %u more paths, with %s\n", chains->len - listed,
		        units_share(unlisted, total).text);
}

void text_write_stacks(const Page *page, const Probe *probe)
{
	g_autofree char *title = g_strconcat("Stacks of ", probe->name, NULL);

	write_chains(page, GRAPH_STACKS, &(GraphRequest){GRAPH_STACKS, probe->spec, .recent_only = page->recent},
	             title, probe->stacks);
}

void text_write_blocked(const Page *page, const char *title, const GArray *stacks)
{
	if (array_length(stacks))
		write_chains(page, GRAPH_OFFCPU, NULL, title, stacks);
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

void text_write_profiles(const Page *page)
{
	const Snapshot *snapshot = page->snapshot;
	unsigned measured = graphs_measured(snapshot);

	for (GraphKind kind = 0; kind < GRAPH_STACKS; kind++) {
		const Profile *profile = &snapshot->profiles[kind];
		g_autoptr(GString) title = g_string_new(graph_words[kind].title);

		if (!(measured & 1U << kind))
			continue;
		if (kind == GRAPH_PROFILE && profile->hz)
			g_string_append_printf(title, " at %u Hz", profile->hz);
		if (kind == GRAPH_LEAKS && page->recent)
			g_string_append(title, ", where it grew");
		if (kind == GRAPH_LEAKS)
			write_balance(page);
		write_chains(page, kind, &(GraphRequest){kind, .recent_only = page->recent}, title->str,
		             profile->stacks);
		if (profile->note)
			fprintf(page->out, "\nNote: %s\n", profile->note);
	}
	if (snapshot->heap.since_mark && !page->recent)
		write_chains(page, GRAPH_LEAKS, NULL, "Outstanding memory since the mark", snapshot->heap.since_mark);
}
