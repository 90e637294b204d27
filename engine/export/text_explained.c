/* The explained calls of a probe, each with its sentence and its waterfall. */
#include <inttypes.h>

#include "engine/export/explanation_words.h"
#include "engine/export/table.h"
#include "engine/export/text.h"
#include "engine/export/text_parts.h"
#include "engine/export/words.h"
#include "engine/system/arrays.h"

/* On a terminal; the rest get only their sentence. */
#define CALLS_IN_FULL 3
/* A wait or a sample has its stack written out if it stands for this part of the call. */
#define NOTABLE_PART 5

static void write_split(const Explanation *explanation, FILE *out)
{
	g_autofree char *counts = explanation_counts(explanation);

	fprintf(out, "    running %s, waiting for a CPU %s, blocked %s",
	        units_duration(explanation->running_ns).text, units_duration(explanation->waiting_ns).text,
	        units_duration(explanation->blocked_ns).text);
	if (explanation->unsplit_ns)
		fprintf(out, ", not known %s", units_duration(explanation->unsplit_ns).text);
	fprintf(out, "%s%s\n", *counts ? "; " : "", counts);
}

static void add_row(Table *table, const WaterfallRow *row)
{
	const Slice *first = row->slices->pdata[0];
	g_autofree char *label = waterfall_label(row);
	g_autoptr(GString) text = g_string_new(NULL);

	g_string_printf(text, "%*s%s", 2 * (int)row->depth, "", label);
	if (first->kind == SLICE_CALL && row->slices->len == 1)
		text_append_values(text, &first->call);
	if (row->has_children && !row->is_unfolded)
		g_string_append(text, " ...");
	if (first->is_origin)
		g_string_append(text, "   <-- the error's origin");
	table_add(table, units_duration(first->start_ns).text,
	          first->kind == SLICE_SAMPLE ? NULL : units_duration(row->sum_ns).text, text->str);
}

static void write_waterfall(const SlowCall *call, FILE *out)
{
	g_autoptr(GArray) rows = waterfall_rows(call, NULL);
	g_autoptr(Table) table = table_new("rrl");

	table_add(table, "at", "took", "what");
	ARRAY_FOREACH (const WaterfallRow, row, rows)
		add_row(table, row);
	if (rows->len)
		table_write(table, "    ", out);
}

static void write_notable_stacks(const SlowCall *call, FILE *out)
{
	g_autoptr(GArray) waits = explanation_sums(call->explanation, SLICE_BLOCKED);
	g_autoptr(GArray) samples = explanation_sums(call->explanation, SLICE_SAMPLE);
	uint64_t notable_ns = call->event.duration_ns / NOTABLE_PART;

	ARRAY_FOREACH (const SliceSum, sum, waits) {
		if (sum->sum_ns >= notable_ns) {
			fprintf(out, "    blocked for %s in\n", units_duration(sum->sum_ns).text);
			text_write_path(((const Slice *)sum->slices->pdata[0])->path, NULL, out);
		}
	}
	if (samples->len && call->explanation->running_ns + call->explanation->unsplit_ns >= notable_ns) {
		const GPtrArray *most = g_array_index(samples, SliceSum, 0).slices;

		fprintf(out, "    sampled most often (%" PRIu64 ") in\n", g_array_index(samples, SliceSum, 0).count);
		text_write_path(((const Slice *)most->pdata[0])->path, NULL, out);
	}
}

static void write_call(const Page *page, const SlowCall *call, bool in_full)
{
	g_autofree char *sentence = explanation_sentence(call);
	g_autofree char *shortfalls = explanation_shortfalls(call->explanation);

	fputc('\n', page->out);
	text_write_event(page->snapshot, &call->event, page->out);
	fprintf(page->out, "    %s\n", sentence);
	if (shortfalls)
		fprintf(page->out, "    Note: %s\n", shortfalls);
	if (!in_full)
		return;
	write_split(call->explanation, page->out);
	write_waterfall(call, page->out);
	write_notable_stacks(call, page->out);
	if (call->path) {
		fputs("    called from\n", page->out);
		text_write_path(call->path, NULL, page->out);
	}
}

void text_write_explained(const Page *page, const Probe *probe)
{
	guint count = array_length(probe->explained), listed = MIN(count, page->most_paths ?: count);
	g_autofree char *title = probe_title(probe);

	if (page->recent || !probe->explained)
		return;

	uint64_t returned = probe->latency ? MAX(probe->latency->total.count, count) : count;
	g_autofree char *which = words_for_explained(listed, returned, probe_is_estimated(probe, false));

	fprintf(page->out, "\nExplained calls of %s: %s\n", title, which);
	if (probe->latency && probe->latency->unfinished)
		fprintf(page->out, "  Calls that did not return have no record: %" PRIu64 "\n",
		        probe->latency->unfinished);
	for (guint i = 0; i < listed; i++)
		write_call(page, &g_array_index(probe->explained, SlowCall, i),
		           !page->most_paths || i < CALLS_IN_FULL);
}
