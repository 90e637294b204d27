#include "engine/export/table.h"
#include "engine/export/text.h"
#include "engine/export/text_parts.h"
#include "engine/export/units.h"
#include "engine/results/event_values.h"
#include "engine/results/groups.h"
#include "engine/system/arrays.h"

#include <inttypes.h>

#define BAR_WIDTH 40
#define POWERS_OF_TWO 64
#define SLOWEST_LISTED 3

void text_append_values(GString *text, const Event *event)
{
	EventValues values = event_values(event);
	const char *result = NULL;

	g_string_append_c(text, '(');
	for (EventValue value; event_values_next(&values, &value);) {
		if (value.is_result)
			result = value.decoded;
		else
			g_string_append(
				g_string_append_c(
					g_string_append(g_string_append(text, values.index > 1 ? ", " : ""), value.name), '='),
				value.decoded);
	}
	g_string_append_c(text, ')');
	if (result)
		g_string_append(g_string_append(text, " = "), result);
}

void text_write_event(const Snapshot *snapshot, const Event *event, FILE *out)
{
	double seconds = (double)(int64_t)(event->time_ns - snapshot->started_ns) / 1e9;
	g_autoptr(GString) values = g_string_new(NULL);

	text_append_values(values, event);
	fprintf(out, "%11.6f  %-15s %7u  cpu%-2u  %s%s", seconds, event->comm, event->tid, event->cpu,
	        event->probe, values->str);
	if (event->kind == EVENT_RETURNED)
		fprintf(out, "  <%s>", units_duration(event->duration_ns).text);
	else if (event->kind != EVENT_INSTANT)
		fputs(event->kind == EVENT_UNFINISHED ? "  <unfinished>" : "  <entry not seen>", out);
	fputc('\n', out);
}

/* Zero has the middle row, and each power of two one on either side. */
static int row_of(const Bucket *bucket)
{
	int64_t nearest = bucket->high < 0 ? bucket->high : bucket->low;
	int bits = nearest ? (int)g_bit_storage((gulong)ABS(nearest)) : 0;

	return POWERS_OF_TWO + (nearest < 0 ? -bits : bits);
}

static int64_t start_of_row(int row)
{
	int bits = MIN(ABS(row - POWERS_OF_TWO), 63);

	return row < POWERS_OF_TWO ? -(int64_t)((UINT64_C(1) << bits) - 1) : bits ? INT64_C(1) << (bits - 1) : 0;
}

void text_write_histogram(const Histogram *histogram, const char *counted, Figure (*spell)(int64_t),
                          FILE *out)
{
	g_autoptr(Table) table = table_new("rrrl");
	uint64_t counts[2 * POWERS_OF_TWO] = {0};
	int first = G_N_ELEMENTS(counts);
	int last = 0;
	uint64_t most = 1;

	ARRAY_FOREACH (const Bucket, bucket, histogram->buckets) {
		int row = row_of(bucket);

		counts[row] += bucket->count;
		most = MAX(most, counts[row]);
		first = MIN(first, row);
		last = MAX(last, row);
	}
	table_add(table, "from", counted, "share");
	for (int row = first; row <= last; row++) {
		g_autofree char *bar = g_strnfill((gsize)((double)counts[row] / (double)most * BAR_WIDTH + 0.5), '#');

		table_add(table, spell(start_of_row(row)).text, units_exact(counts[row]).text,
		          units_share(counts[row], histogram->count).text, bar);
	}
	table_write(table, "  ", out);
}

static void write_details(const Page *page, const Probe *probe)
{
	const Latency *latency = probe->latency;
	g_autoptr(GHashTable) labels = probe_group_labels(probe);
	g_autofree char *title = probe_title(probe);

	fprintf(page->out, "\nLatency of %s", probe->id ? title : probe->name);
	if (latency->floor_ns)
		fprintf(page->out, " (a call that does nothing would measure %s)",
		        units_duration(latency->floor_ns).text);
	fputc('\n', page->out);
	if (latency->cut_short)
		fprintf(page->out,
		        "  ~%" PRIu64 " long calls are left out: they outlasted the wait after their slice\n",
		        latency->cut_short);
	text_write_histogram(&latency->total, text_marked(page, probe, (Figure){"calls"}).text,
	                     units_signed_duration, page->out);
	for (guint i = 0;
	     !array_length(probe->explained) && i < MIN(array_length(latency->slowest), SLOWEST_LISTED); i++) {
		const SlowCall *call = &g_array_index(latency->slowest, SlowCall, i);
		const char *label = g_hash_table_lookup(labels, call->event.group ?: "");

		fputs(i ? "" : "\nIts slowest calls\n", page->out);
		text_write_event(page->snapshot, &call->event, page->out);
		if (label)
			fprintf(page->out, "    where %s is %s\n", probe->by, label);
		if (call->path)
			text_write_path(call->path, NULL, page->out);
	}
}

Figure text_duration_if_any(const Histogram *histogram, int64_t ns)
{
	return histogram->count ? units_signed_duration(ns) : (Figure){"-"};
}

static void add_row(Table *table, const Page *page, const Probe *probe)
{
	const Histogram *times = page->recent ? &probe->latency->recent : &probe->latency->total;
	g_autofree char *title = probe_title(probe);

	table_add(table, text_marked(page, probe, units_exact(times->count)).text,
	          text_duration_if_any(times, times->min).text,
	          text_duration_if_any(times, histogram_mean(times)).text,
	          text_duration_if_any(times, histogram_percentile(times, 0.5)).text,
	          text_duration_if_any(times, histogram_percentile(times, 0.9)).text,
	          text_duration_if_any(times, histogram_percentile(times, 0.99)).text,
	          text_duration_if_any(times, times->max).text,
	          text_marked(page, probe, text_duration_if_any(times, times->sum)).text,
	          units_exact(probe->latency->unfinished).text, probe->id ? title : probe->name);
}

void text_write_latencies(const Page *page)
{
	g_autoptr(Table) table = table_new("rrrrrrrrrl");
	bool has_rows = false;

	table_add(table, "calls", "min", "mean", "p50", "p90", "p99", "max", "total", "unfinished", "function");
	ARRAY_FOREACH (const Probe, probe, page->snapshot->probes) {
		if (!probe->latency || (page->recent ? !probe->latency->recent.count
		                                     : text_leaves_out(page, probe) && !probe->latency->unfinished))
			continue;
		add_row(table, page, probe);
		has_rows = true;
	}
	if (!has_rows)
		return;
	fputc('\n', page->out);
	table_write(table, "  ", page->out);
	ARRAY_FOREACH (const Probe, probe, page->snapshot->probes)
		if (!page->recent && probe->latency && probe->latency->total.count)
			write_details(page, probe);
}
