#include "engine/export/graphs.h"
#include "engine/results/ranking.h"
#include "engine/system/arrays.h"

#include <inttypes.h>

static uint32_t count_steps(const Query *query, const RankedPath *line)
{
	return query_count_steps(query, line->sum.path, line->marker);
}

static const char *name_at(const Query *query, const RankedPath *line, uint32_t index)
{
	return query_step(query, line->sum.path, line->marker, index).name;
}

/* The format has no way to escape its separator, which Rust's array types contain. */
static void write_chain(const Query *query, const RankedPath *line, FILE *out)
{
	for (uint32_t i = 0; i < count_steps(query, line); i++) {
		if (i > 0)
			fputc_unlocked(';', out);
		for (const char *each = name_at(query, line, i); *each; each++)
			fputc_unlocked(*each == ';' ? ':' : *each, out);
	}
}

/* Largest first, and then as the lines read. */
static int compare_lines(const void *left, const void *right, void *query)
{
	const RankedPath *a = left;
	const RankedPath *b = right;
	int order = (a->amount < b->amount) - (a->amount > b->amount);
	uint32_t a_steps = count_steps(query, a);
	uint32_t b_steps = count_steps(query, b);

	for (uint32_t i = 0; !order && i < MIN(a_steps, b_steps); i++)
		order = strcmp(name_at(query, a, i), name_at(query, b, i));
	return order ?: (a_steps > b_steps) - (a_steps < b_steps);
}

void folded_write(const Snapshot *snapshot, const Snapshot *baseline, const GraphRequest *request, FILE *out)
{
	g_auto(Query) query = query_of_snapshot(snapshot, baseline, request);

	query.request.names_only = true;

	g_autoptr(Ranking) ranking = ranking_new(&query);

	g_array_sort_with_data(ranking->paths, compare_lines, &query);
	ARRAY_FOREACH (const RankedPath, line, ranking->paths) {
		if (!line->amount && !line->baseline_amount)
			continue;
		write_chain(&query, line, out);
		if (baseline)
			fprintf(out, " %" PRIu64, line->baseline_amount);
		fprintf(out, " %" PRIu64 "\n", line->amount);
	}
}
