#include "engine/measures/estimates.h"

#include "engine/results/scaling.h"

static void forget(Slicing *slicing)
{
	g_clear_pointer(&slicing->sample, interval_unref);
	slicing->sample_seen = slicing->unread.missed = 0;
}

/* An interval may have only the edge of a slice, or only returns. That is too little to stand alone. */
static void take_sample(Slicing *slicing, const GArray *rows, guint first)
{
	GArray *own = g_array_append_vals(rows_new(), &g_array_index(rows, Row, first), rows->len - first);
	g_autoptr(Interval) latest = interval_new((Interval){.rows = rows_sort(own)});
	g_autoptr(Interval) former = slicing->sample;
	double seen = slicing->unread.seen;
	bool stands_alone = !former || (seen > 0 && seen >= slicing->last_slice / 2);

	slicing->sample = stands_alone ? interval_ref(latest) : interval_merge(former, latest);
	slicing->sample_seen = seen + (stands_alone ? 0 : slicing->sample_seen);
}

static void add_estimate(Slicing *slicing, GArray *rows)
{
	guint first = rows->len;

	rows_add_scaled(rows, slicing->sample->rows, slicing->unread.missed / slicing->sample_seen,
	                g_random_double());
	slicing->unread.missed = 0;
	for (guint i = first, end = rows->len; i < end; i++) {
		Row row = g_array_index(rows, Row, i);

		if (row.key.metric == METRIC_HITS)
			rows_add_count(rows, (RowKey){row.key.owner, METRIC_ESTIMATED, .group = row.key.group},
			               row.cell.count);
	}
}

void estimates_add_rows(TracedProbe *probe, GArray *rows, guint first, bool is_last)
{
	Slicing *slicing = &probe->slicing;
	bool goes_on = slicing->phase != SLICE_NONE && !is_last;

	if (slicing->phase != SLICE_NONE || slicing->unread.off_ns || slicing->sample) {
		take_sample(slicing, rows, first);
		if (slicing->unread.missed > 0 && slicing->sample_seen > (goes_on ? slicing->last_slice / 4 : 0))
			add_estimate(slicing, rows);
		rows_add_count(rows, (RowKey){.owner = probe_owner(&probe->shown), .metric = METRIC_OFF_NS},
		               slicing->unread.off_ns);
	}
	slicing->unread = (Exposure){.missed = slicing->unread.missed};
	if (!goes_on)
		forget(slicing);
}

void estimates_stop(const ProbeTable *probes)
{
	const GPtrArray *all = probe_table_all(probes);

	for (guint id = 0; id < all->len; id++)
		if (all->pdata[id])
			((TracedProbe *)all->pdata[id])->slicing.missing = 0;
}

void estimates_forget(const ProbeTable *probes)
{
	const GPtrArray *all = probe_table_all(probes);

	for (guint id = 0; id < all->len; id++) {
		TracedProbe *probe = all->pdata[id];

		if (probe) {
			forget(&probe->slicing);
			probe->slicing.unread = (Exposure){0};
		}
	}
}
