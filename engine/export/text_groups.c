/* The values that probes are grouped by, and those that they keep a histogram of. */
#include "engine/export/table.h"
#include "engine/export/text_parts.h"
#include "engine/export/units.h"
#include "engine/results/groups.h"
#include "engine/system/arrays.h"

#include <inttypes.h>

#define GROUPS_EACH_INTERVAL 5
#define GROUPS_ON_A_TERMINAL 25
/* These many also get their histograms. */
#define GROUPS_IN_DETAIL 5

static Figure value_if_any(const Histogram *values, int64_t value)
{
	return values->count ? units_signed(value) : (Figure){"-"};
}

static Figure mean_of(const Histogram *values)
{
	Figure mean = {"-"};

	if (values->count)
		g_ascii_formatd(mean.text, sizeof(mean.text), "%.1f", (double)values->sum / (double)values->count);
	return mean;
}

static Figure rate_of_sum(const Page *page, const Probe *probe, const Histogram *values)
{
	Figure size = units_rate((uint64_t)ABS(values->sum), text_time_of(page, probe));
	Figure rate;

	g_snprintf(rate.text, sizeof(rate.text), "%s%.20s", values->sum < 0 ? "-" : "", size.text);
	return rate;
}

static const Histogram *values_of(const Page *page, const Probe *probe)
{
	return page->recent ? &probe->hist->recent : &probe->hist->total;
}

static void write_hist(const Page *page, const Probe *probe, const char *title)
{
	g_autoptr(Table) table = table_new("rrrrrrrrr");
	const Histogram *values = values_of(page, probe);
	uint64_t hits = page->recent ? probe->recent_hits : probe->hits;

	fprintf(page->out, "\nValues of %s in %s\n", probe->hist->value, title);
	table_add(table, "count", "sum", "sum/s", "min", "mean", "p50", "p90", "p99", "max");
	table_add(table, units_exact(values->count).text, units_signed(values->sum).text,
	          rate_of_sum(page, probe, values).text, value_if_any(values, values->min).text,
	          mean_of(values).text, value_if_any(values, histogram_percentile(values, 0.5)).text,
	          value_if_any(values, histogram_percentile(values, 0.9)).text,
	          value_if_any(values, histogram_percentile(values, 0.99)).text,
	          value_if_any(values, values->max).text);
	table_write(table, "  ", page->out);
	if (!page->recent && values->count) {
		fputc('\n', page->out);
		text_write_histogram(values, "count", units_signed, page->out);
	}
	if (!page->recent && hits > values->count)
		fprintf(page->out,
		        "  %" PRIu64 " hits are left out: see the probe's note, or the histogram began later\n",
		        hits - values->count);
}

void text_write_hist(const Page *page, const Probe *probe)
{
	g_autofree char *title = probe_title(probe);

	if (probe->hist && (!page->recent || probe->hist->recent.count))
		write_hist(page, probe, title);
}

static void add_group(Table *table, const Page *page, const Probe *probe, const Probe *group,
                      const char *label)
{
	uint64_t hits = page->recent ? group->recent_hits : group->hits;
	const Histogram *times = !group->latency ? NULL
	                         : page->recent  ? &group->latency->recent
	                                         : &group->latency->total;
	const Histogram *values = group->hist ? values_of(page, group) : NULL;

	table_add(table, units_exact(hits).text,
	          units_share(hits, page->recent ? probe->recent_hits : probe->hits).text,
	          units_rate(hits, text_time_of(page, probe)).text,
	          times ? text_duration_if_any(times, times->sum).text : NULL,
	          times ? text_duration_if_any(times, histogram_mean(times)).text : NULL,
	          times ? text_duration_if_any(times, histogram_percentile(times, 0.99)).text : NULL,
	          times ? text_duration_if_any(times, times->max).text : NULL,
	          values ? units_signed(values->sum).text : NULL, values ? mean_of(values).text : NULL,
	          values ? value_if_any(values, values->max).text : NULL, label);
}

static int compare_recent_hits(const void *left, const void *right)
{
	return COMPARE(((const Group *)right)->recent_hits, ((const Group *)left)->recent_hits);
}

static void write_in_detail(const Page *page, const Probe *probe, const Group *group, guint rank)
{
	g_auto(Probe) part = probe_of_group(page->snapshot, probe, group->key);
	g_autofree char *title = g_strdup_printf("%s where %s is %s", probe->name, probe->by, group->key->label);

	if (rank < GROUPS_IN_DETAIL && part.latency && part.latency->total.count) {
		fprintf(page->out, "\nLatency of %s\n", title);
		text_write_histogram(&part.latency->total, "calls", units_signed_duration, page->out);
	}
	if (rank < GROUPS_IN_DETAIL && part.hist)
		write_hist(page, &part, title);
	text_write_stacks_as(page, &part, title);
}

void text_write_groups(const Page *page, const Probe *probe)
{
	if (!probe->groups || !(page->recent ? probe->recent_hits : probe->hits))
		return;

	g_autoptr(Table) table = table_new("rrrrrrrrrrl");
	g_autoptr(GArray) groups = g_array_copy(probe->groups);
	g_autofree char *title = probe_title(probe);
	guint most = page->recent ? GROUPS_EACH_INTERVAL : page->most_paths ? GROUPS_ON_A_TERMINAL : G_MAXUINT;
	const char *timed = probe->latency ? "" : NULL;
	const char *summed = probe->hist ? "" : NULL;
	uint64_t ungrouped = page->recent ? probe->recent_hits : probe->hits;
	uint64_t unlisted_hits = 0;
	guint listed = 0;
	guint unlisted = 0;

	if (page->recent)
		g_array_sort(groups, compare_recent_hits);
	table_add(table, "hits", "share", "hits/s", timed ? "time" : NULL, timed ? "mean" : NULL,
	          timed ? "p99" : NULL, timed ? "max" : NULL, summed ? "sum" : NULL, summed ? "mean" : NULL,
	          summed ? "max" : NULL, probe->by);
	ARRAY_FOREACH (const Group, group, groups) {
		uint64_t hits = page->recent ? group->recent_hits : group->hits;

		ungrouped -= MIN(hits, ungrouped);
		if (listed < most && (hits || !page->recent)) {
			g_auto(Probe) part = probe_of_group(page->snapshot, probe, group->key);

			add_group(table, page, probe, &part, group->key->label);
			listed++;
		} else if (hits) {
			unlisted++;
			unlisted_hits += hits;
		}
	}
	fprintf(page->out, "\nGroups of %s\n", title);
	table_write(table, "  ", page->out);
	if (unlisted)
		fprintf(page->out, "  ... and %u more groups, with %" PRIu64 " hits\n", unlisted, unlisted_hits);
	if (ungrouped)
		fprintf(page->out,
		        "  %" PRIu64 " hits are in no group: there was no room, or the key could not be read\n",
		        ungrouped);
	for (guint i = 0; !page->recent && i < listed && (i < GROUPS_IN_DETAIL || probe->stacks); i++)
		write_in_detail(page, probe, &g_array_index(groups, Group, i), i);
}
