#include "engine/export/text.h"

#include "engine/export/table.h"
#include "engine/export/text_parts.h"
#include "engine/export/words.h"
#include "engine/system/arrays.h"

#define PATHS_EACH_INTERVAL 3
/* Beyond so many probes, those without hits are not listed, but for a few that have something to say. */
#define PROBES_ALL_LISTED 20
#define IDLE_REMARKS_LISTED 5
#define BENEATH_LISTED 10

char *text_place(const char *module, const char *file, uint32_t line)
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

static void write_time_and_hosts(const Page *page)
{
	const Snapshot *snapshot = page->snapshot;
	g_autoptr(GPtrArray) hosts = snapshot_hosts(snapshot);
	TimeRange time = history_extent(snapshot->history);

	fprintf(page->out, "   %s from %s", snapshot->is_range ? "the range" : "merged runs",
	        units_date_and_time(snapshot_unix_ns(snapshot, time.from_ns)).text);
	fprintf(page->out, " to %s", units_date_and_time(snapshot_unix_ns(snapshot, time.to_ns)).text);
	for (guint i = 0; i < hosts->len; i++)
		fprintf(page->out, "%s %s", i ? "," : " on", (const char *)hosts->pdata[i]);
	fputc('\n', page->out);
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
	if (snapshot->is_range || snapshot_wall_ns(snapshot))
		write_time_and_hosts(page);
}

uint64_t text_time_of(const Page *page, const Probe *probe)
{
	return page->recent ? probe->recent_ns ?: page->snapshot->interval_ns
	                    : probe_time_ns(page->snapshot, probe);
}

bool text_leaves_out(const Page *page, const Probe *probe)
{
	return array_length(page->snapshot->probes) > PROBES_ALL_LISTED &&
	       !(page->recent ? probe->recent_hits : probe->hits);
}

Figure text_marked(const Page *page, const Probe *probe, Figure figure)
{
	return units_marked(figure, probe_is_estimated(probe, page->recent));
}

static char *probe_remark(const Page *page, const Probe *probe)
{
	bool is_well = probe->state == PROBE_ATTACHED || probe->state == PROBE_DETACHED;

	if (is_well && probe_is_estimated(probe, page->recent))
		return g_strconcat("on ", units_percent(probe_duty(page->snapshot, probe, page->recent)).text,
		                   " of the time", probe->note ? "; " : NULL, probe->note, NULL);
	if (is_well)
		return g_strdup(probe->note);
	return g_strconcat(probe_state_words[probe->state], probe->note ? ": " : NULL, probe->note, NULL);
}

static void write_hits(const Page *page)
{
	const Snapshot *snapshot = page->snapshot;
	g_autoptr(Table) table = table_new("rrrrlll");
	bool has_costs = false;
	uint64_t wall_ns = snapshot_wall_ns(snapshot);
	unsigned left_out = 0, failed = 0, remarks = 0, beneath = 0;

	ARRAY_FOREACH (const Probe, probe, snapshot->probes)
		has_costs |= probe->cost_ns > 0;
	table_add(table, "hits", "hits/s", wall_ns ? "total/s" : NULL, has_costs ? "cost" : NULL, "probe",
	          "where");
	ARRAY_FOREACH (const Probe, probe, snapshot->probes) {
		uint64_t hits = page->recent ? probe->recent_hits : probe->hits;
		uint64_t time_ns = text_time_of(page, probe);
		Figure cost = units_percent((double)probe_counted_hits(probe, page->recent) * (double)probe->cost_ns /
		                            (double)MAX(time_ns, 1));
		g_autofree char *title = probe_title(probe);
		g_autofree char *place = text_place(probe->module, probe->file, probe->line);
		g_autofree char *remark = probe_remark(page, probe);

		/* A remark may say why there are no hits. */
		bool is_remarkable = !page->recent && remark && probe->state != PROBE_FAILED;

		if (text_leaves_out(page, probe) && !(is_remarkable && remarks++ < IDLE_REMARKS_LISTED))
			*(probe->state == PROBE_FAILED ? &failed : &left_out) += 1;
		else if (probe->measures != (MEASURE_COUNT | MEASURE_CALLS) || ++beneath <= BENEATH_LISTED)
			table_add(table, text_marked(page, probe, units_exact(hits)).text,
			          text_marked(page, probe, units_rate(hits, time_ns)).text,
			          wall_ns ? text_marked(page, probe, units_rate(hits, wall_ns)).text : NULL,
			          probe->cost_ns ? cost.text : NULL, title, place, remark);
	}
	fputc('\n', page->out);
	table_write(table, "  ", page->out);
	if (beneath > BENEATH_LISTED)
		fprintf(page->out, "  ... and %u more that are recorded beneath explained calls\n",
		        beneath - BENEATH_LISTED);
	if (left_out)
		fprintf(page->out, "  ... and %u probes with no hits\n", left_out);
	if (failed)
		fprintf(page->out, "  ... and %u probes that could not be attached\n", failed);
}

static void write_hits_by_process(const Page *page, const Probe *probe)
{
	g_autoptr(Table) table = table_new("rrl");

	ARRAY_FOREACH (const ProcessHits, group, probe->by_process)
		table_add(table, units_marked(units_exact(group->hits), probe_is_estimated(probe, false)).text,
		          units_share(group->hits, probe->hits).text, group->process);
	fprintf(page->out, "\nHits of %s by process%s\n", probe->name, page->recent ? ", since the start" : "");
	table_write(table, "  ", page->out);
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
	if (array_length(page->snapshot->probes))
		write_hits(page);
	text_write_latencies(page);
	text_write_joined_groups(page);
	ARRAY_FOREACH (const Probe, probe, page->snapshot->probes) {
		if (!page->recent && text_leaves_out(page, probe) && !probe->inside)
			continue;
		if (array_length(probe->by_process))
			write_hits_by_process(page, probe);
		text_write_hist(page, probe);
		text_write_explained(page, probe);
		text_write_inside(page, probe);
		text_write_stacks(page, probe);
		text_write_open_spans(page, probe);
		text_write_groups(page, probe);
	}
	text_write_profiles(page);
	if (page->baseline)
		text_write_changes(page);
	write_shortfalls(page);
}

void text_write_totals(const Snapshot *snapshot, const Snapshot *baseline, unsigned most_paths, FILE *out)
{
	write_page(&(Page){snapshot, baseline, false, most_paths, out});
}

void text_write_interval(const Snapshot *snapshot, FILE *out)
{
	write_page(&(Page){snapshot, NULL, true, PATHS_EACH_INTERVAL, out});
}

void text_write_points(const GPtrArray *lists, FILE *out)
{
	g_autoptr(Table) table = table_new("llll");

	for (guint i = 0; i < lists->len; i++) {
		const PointList *list = lists->pdata[i];

		for (size_t j = 0; j < list->count; j++) {
			const Point *point = &list->points[j];
			g_autofree char *place = text_place(NULL, point->file, point->line);
			g_autofree char *obstacle = point->obstacle ? g_strdup_printf("[%s]", point->obstacle) : NULL;

			table_add(table, point->spec, place, point->signature, obstacle);
		}
	}
	table_write(table, "", out);
}
