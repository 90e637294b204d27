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
/* More probes than this that are grouped alike share one table. */
#define PROBES_GROUPED_APART 3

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
	table_add(table, text_marked(page, probe, units_exact(values->count)).text,
	          text_marked(page, probe, units_signed(values->sum)).text,
	          text_marked(page, probe, rate_of_sum(page, probe, values)).text,
	          value_if_any(values, values->min).text, mean_of(values).text,
	          value_if_any(values, histogram_percentile(values, 0.5)).text,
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

static uint64_t hits_on(const Page *page, const Probe *probe)
{
	return page->recent ? probe->recent_hits : probe->hits;
}

/* A row of a table of groups. */
typedef struct {
	const Probe *probe;
	const Group *group;
	uint64_t hits;
} GroupRow;

static void add_group(Table *table, const Page *page, const GroupRow *row, uint64_t all_hits,
                      bool names_probe)
{
	g_auto(Probe) group = probe_of_group(page->snapshot, row->probe, row->group->key);
	const Histogram *times = !group.latency ? NULL
	                         : page->recent ? &group.latency->recent
	                                        : &group.latency->total;
	const Histogram *values = group.hist ? values_of(page, &group) : NULL;

	table_add(table, text_marked(page, row->probe, units_exact(row->hits)).text,
	          units_share(row->hits, all_hits).text,
	          text_marked(page, row->probe, units_rate(row->hits, text_time_of(page, row->probe))).text,
	          times ? text_marked(page, row->probe, text_duration_if_any(times, times->sum)).text : NULL,
	          times ? text_duration_if_any(times, histogram_mean(times)).text : NULL,
	          times ? text_duration_if_any(times, histogram_percentile(times, 0.99)).text : NULL,
	          times ? text_duration_if_any(times, times->max).text : NULL,
	          values ? text_marked(page, row->probe, units_signed(values->sum)).text : NULL,
	          values ? mean_of(values).text : NULL, values ? value_if_any(values, values->max).text : NULL,
	          names_probe ? row->probe->name : NULL, row->group->key->label);
}

static int compare_hits(const void *left, const void *right)
{
	return COMPARE(((const GroupRow *)right)->hits, ((const GroupRow *)left)->hits);
}

static int compare_times(const void *left, const void *right)
{
	return COMPARE(((const GroupRow *)right)->group->time_ns, ((const GroupRow *)left)->group->time_ns)
	           ?: compare_hits(left, right);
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

/* Of one probe, or of several that are grouped alike. */
static void write_table(const Page *page, const Probe *const *probes, guint count, const char *title)
{
	g_autoptr(Table) table = table_new("rrrrrrrrrrll");
	g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(GroupRow));
	guint most = page->recent ? GROUPS_EACH_INTERVAL : page->most_paths ? GROUPS_ON_A_TERMINAL : G_MAXUINT;
	const char *timed = NULL, *summed = NULL;
	uint64_t all_hits = 0, grouped = 0, unlisted_hits = 0;
	guint listed = 0, unlisted = 0;

	for (guint i = 0; i < count; i++) {
		all_hits += hits_on(page, probes[i]);
		timed = probes[i]->latency ? "" : timed;
		summed = probes[i]->hist ? "" : summed;
		ARRAY_FOREACH (const Group, group, probes[i]->groups)
			g_array_append_vals(
				rows, &(GroupRow){probes[i], group, page->recent ? group->recent_hits : group->hits}, 1);
	}
	if (all_hits == 0)
		return;
	g_array_sort(rows, timed && !page->recent ? compare_times : compare_hits);
	table_add(table, "hits", "share", "hits/s", timed ? "time" : NULL, timed ? "mean" : NULL,
	          timed ? "p99" : NULL, timed ? "max" : NULL, summed ? "sum" : NULL, summed ? "mean" : NULL,
	          summed ? "max" : NULL, count > 1 ? "probe" : NULL, probes[0]->by);
	ARRAY_FOREACH (const GroupRow, row, rows) {
		grouped += row->hits;
		if (listed < most && (row->hits || !page->recent)) {
			add_group(table, page, row, all_hits, count > 1);
			listed++;
		} else if (row->hits) {
			unlisted++;
			unlisted_hits += row->hits;
		}
	}
	fprintf(page->out, "\nGroups of %s\n", title);
	if (all_hits > grouped)
		fprintf(page->out,
		        "  Note: %" PRIu64
		        " of the hits are in no group, and even a busy key may be among them: its value "
		        "could not be read, or there was no room\n",
		        all_hits - grouped);
	table_write(table, "  ", page->out);
	if (unlisted)
		fprintf(page->out, "  ... and %u more groups, with %" PRIu64 " hits\n", unlisted, unlisted_hits);
	for (guint i = 0; !page->recent && i < listed; i++) {
		const GroupRow *row = &g_array_index(rows, GroupRow, i);

		if (i < GROUPS_IN_DETAIL || row->probe->stacks)
			write_in_detail(page, row->probe, row->group, i);
	}
}

/* The probes that ask what this one does, itself among them, in the snapshot's order. */
static GPtrArray *grouped_alike(const Page *page, const Probe *probe)
{
	GPtrArray *alike = g_ptr_array_new();

	ARRAY_FOREACH (const Probe, other, page->snapshot->probes)
		if (other->groups && other->state != PROBE_FAILED && other->kind == probe->kind &&
		    g_strcmp0(other->by, probe->by) == 0 && g_strcmp0(other->condition, probe->condition) == 0 &&
		    g_strcmp0(other->hist ? other->hist->value : NULL, probe->hist ? probe->hist->value : NULL) == 0)
			g_ptr_array_add(alike, (void *)other);
	return alike;
}

void text_write_joined_groups(const Page *page)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	ARRAY_FOREACH (const Probe, probe, page->snapshot->probes) {
		if (!probe->groups || g_hash_table_contains(seen, probe))
			continue;

		g_autoptr(GPtrArray) alike = grouped_alike(page, probe);
		g_autofree char *title = g_strdup_printf("%u probes by %s%s%s", alike->len, probe->by,
		                                         probe->condition ? " if " : "", probe->condition ?: "");

		for (guint i = 0; i < alike->len; i++)
			g_hash_table_add(seen, alike->pdata[i]);
		if (alike->len > PROBES_GROUPED_APART)
			write_table(page, (const Probe *const *)alike->pdata, alike->len, title);
	}
}

void text_write_groups(const Page *page, const Probe *probe)
{
	if (!probe->groups || !hits_on(page, probe))
		return;

	g_autoptr(GPtrArray) alike = grouped_alike(page, probe);
	g_autofree char *title = probe_title(probe);

	if (alike->len <= PROBES_GROUPED_APART)
		write_table(page, &probe, 1, title);
}
