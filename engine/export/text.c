#include "engine/export/text.h"

#include "engine/arrays.h"
#include "engine/export/table.h"
#include "engine/export/units.h"
#include "engine/export/words.h"

#include <inttypes.h>

#define PATHS_EACH_INTERVAL 3
#define IDLE_PROBES_EACH_INTERVAL 20

typedef struct {
	const Snapshot *snapshot;
	bool recent;
	unsigned most_paths;
	FILE *out;
} Page;

static char *place_text(const char *module, const char *file, uint32_t line)
{
	if (file && line)
		return g_strdup_printf("%s:%u", file, line);
	return g_strdup(file ?: module);
}

static void write_target(const Target *target, FILE *out)
{
	fputs(target->name ?: target_kind_words[target->kind], out);
	if (target->pid)
		fprintf(out, " (pid %u)", target->pid);
	if (target->signal)
		fprintf(out, ", ended by signal %d (%s)", target->signal, g_strsignal(target->signal));
	else if (target->exit_code >= 0)
		fprintf(out, ", exited with status %d", target->exit_code);
}

static void write_heading(const Page *page)
{
	const Snapshot *snapshot = page->snapshot;

	fputs("\n== ", page->out);
	write_target(&snapshot->target, page->out);
	if (page->recent)
		fprintf(page->out, ": the last %s, at %s\n", units_duration(snapshot->interval_ns).text,
		        units_duration(snapshot->elapsed_ns).text);
	else
		fprintf(page->out, ": totals over %s\n", units_duration(snapshot->elapsed_ns).text);
}

static char *probe_title(const Probe *probe)
{
	return g_strconcat(probe->name, probe->condition ? " if " : NULL, probe->condition, NULL);
}

static char *probe_remark(const Probe *probe)
{
	if (probe->state == PROBE_ATTACHED || probe->state == PROBE_DETACHED)
		return g_strdup(probe->note);
	return g_strconcat(probe_state_words[probe->state], probe->note ? ": " : NULL, probe->note, NULL);
}

static void write_hits(const Page *page)
{
	const Snapshot *snapshot = page->snapshot;
	g_autoptr(Table) table = table_new("rrlll");
	bool idle_left_out = page->recent && array_length(snapshot->probes) > IDLE_PROBES_EACH_INTERVAL;
	unsigned left_out = 0;

	table_add(table, "hits", "hits/s", "probe", "where");
	ARRAY_FOREACH (const Probe, probe, snapshot->probes) {
		uint64_t hits = page->recent ? probe->recent_hits : probe->hits;
		uint64_t time_ns = page->recent ? snapshot->interval_ns : snapshot->elapsed_ns;
		g_autofree char *title = probe_title(probe);
		g_autofree char *place = place_text(probe->module, probe->file, probe->line);
		g_autofree char *remark = probe_remark(probe);

		if (idle_left_out && !hits)
			left_out++;
		else
			table_add(table, units_exact(hits).text, units_rate(hits, time_ns).text, title, place, remark);
	}
	fputc('\n', page->out);
	table_write(table, "  ", page->out);
	if (left_out)
		fprintf(page->out, "  ... and %u probes with no hits\n", left_out);
}

/* The stacks that the page is about, largest first, with its figures as their count and weight. */
static GArray *stacks_on_page(const Page *page, const GArray *stacks)
{
	GArray *shown = g_array_new(FALSE, FALSE, sizeof(Stack));

	ARRAY_FOREACH (const Stack, stack, stacks) {
		Stack copy = *stack;

		if (page->recent) {
			copy.count = (uint64_t)MAX(stack->recent_count, 0);
			copy.weight = (uint64_t)MAX(stack->recent_weight, 0);
		}
		if (copy.count || copy.weight)
			g_array_append_val(shown, copy);
	}
	if (page->recent)
		stacks_sort(shown);
	return shown;
}

static void write_path(const Path *path, FILE *out)
{
	g_autoptr(Table) table = table_new("lll");

	for (uint32_t i = 0; i < path->depth; i++) {
		const Frame *frame = path->frames[i];
		g_autofree char *place = place_text(frame->module, frame->file, frame->line);

		table_add(table, frame->function, place, frame->inlined ? "(inlined)" : NULL);
	}
	table_write(table, "      ", out);
	if (path->incomplete)
		fprintf(out, "      [incomplete: %s]\n", path->incomplete);
}

static void write_stacks(const Page *page, const char *title, const GArray *all)
{
	g_autoptr(GArray) stacks = stacks_on_page(page, all);
	guint listed = MIN(stacks->len, page->most_paths ?: G_MAXUINT);
	uint64_t total = 0;
	uint64_t complete = 0;

	ARRAY_FOREACH (const Stack, stack, stacks) {
		total += stack->count;
		complete += stack->path->incomplete ? 0 : stack->count;
	}
	if (!total)
		return;

	uint64_t rest = total;

	fprintf(page->out, "\n%s: %" PRIu64 ", %s complete\n", title, total, units_share(complete, total).text);
	for (guint i = 0; i < listed; i++) {
		const Stack *stack = &g_array_index(stacks, Stack, i);

		fprintf(page->out, "\n  %" PRIu64 "  %s%s%s\n", stack->count, units_share(stack->count, total).text,
		        stack->path->process ? "  " : "", stack->path->process ?: "");
		write_path(stack->path, page->out);
		rest -= stack->count;
	}
	if (listed < stacks->len)
		fprintf(page->out, "\n  ... and %u more paths, with %s\n", stacks->len - listed,
		        units_share(rest, total).text);
}

static void write_shortfalls(const Page *page)
{
	g_auto(GStrv) sentences = words_for_shortfalls(page->snapshot);

	for (char **sentence = sentences; *sentence; sentence++)
		fprintf(page->out, "%s%s\n", sentence == sentences ? "\n" : "", *sentence);
}

static void write_page(const Page *page)
{
	write_heading(page);
	write_hits(page);
	ARRAY_FOREACH (const Probe, probe, page->snapshot->probes) {
		g_autofree char *title = g_strconcat("Stacks of ", probe->name, NULL);

		write_stacks(page, title, probe->stacks);
	}
	write_shortfalls(page);
}

void text_write_totals(const Snapshot *snapshot, unsigned most_paths, FILE *out)
{
	write_page(&(Page){snapshot, false, most_paths, out});
}

void text_write_interval(const Snapshot *snapshot, FILE *out)
{
	write_page(&(Page){snapshot, true, PATHS_EACH_INTERVAL, out});
}

void text_write_points(const GPtrArray *lists, FILE *out)
{
	g_autoptr(Table) table = table_new("llll");

	for (guint i = 0; i < lists->len; i++) {
		const PointList *list = lists->pdata[i];

		for (size_t j = 0; j < list->count; j++) {
			const Point *point = &list->points[j];
			g_autofree char *place = place_text(NULL, point->file, point->line);
			g_autofree char *obstacle = point->obstacle ? g_strdup_printf("[%s]", point->obstacle) : NULL;

			table_add(table, point->spec, place, point->signature, obstacle);
		}
	}
	table_write(table, "", out);
}
