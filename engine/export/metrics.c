#include "engine/export/metrics.h"

#include <inttypes.h>

#include "engine/export/metric_counters.h"
#include "engine/export/metric_labels.h"
#include "engine/system/arrays.h"
#include "engine/system/clock.h"

/* A series whose labels are longer counts as several, which keeps a scrape below 8 MB. */
#define LABEL_BYTES 256
/* Beside its bounds, a histogram has +Inf, a sum and a count. */
#define HISTOGRAM_EXTRAS 3

typedef struct {
	char *labels;
	Counters written;
	Counters seen; /* what the snapshot had for it then, which starts again when a rare group is dropped */
} Series;

typedef struct {
	char *label;
	GHashTable *groups; /* Series, by the key's JSON */
	GPtrArray *all;     /* the same, in the order in which they came */
	Series rest;        /* the whole probe or, if it is grouped, what is in none of those */
	bool has_histograms;
	guint left_out; /* its groups that have no series */
} ExportedProbe;

struct Metrics {
	guint room;
	GHashTable *probes;  /* ExportedProbe, by probe_id() */
	GPtrArray *in_order; /* owns them */
	GHashTable *labels;  /* of all series, since two keys may be spelt alike */
};

static void series_clear(Series *series)
{
	g_free(series->labels);
	counters_clear(&series->written);
	counters_clear(&series->seen);
}

static void series_free(void *series)
{
	series_clear(series);
	g_free(series);
}

static void exported_probe_free(void *data)
{
	ExportedProbe *probe = data;

	g_free(probe->label);
	g_hash_table_unref(probe->groups);
	g_ptr_array_unref(probe->all);
	series_clear(&probe->rest);
	g_free(probe);
}

Metrics *metrics_new(guint series_max)
{
	Metrics metrics = {series_max, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
	                   g_ptr_array_new_with_free_func(exported_probe_free),
	                   g_hash_table_new(g_str_hash, g_str_equal)};

	return g_memdup2(&metrics, sizeof(metrics));
}

void metrics_free(Metrics *metrics)
{
	if (!metrics)
		return;
	g_hash_table_unref(metrics->labels);
	g_hash_table_unref(metrics->probes);
	g_ptr_array_unref(metrics->in_order);
	g_free(metrics);
}

static bool take_room(Metrics *metrics, guint series, const char *labels)
{
	size_t needed = series * (1 + strlen(labels) / LABEL_BYTES);

	if (needed > metrics->room)
		return false;
	metrics->room -= (guint)needed;
	return true;
}

static guint count_histogram_series(const Probe *probe)
{
	return (probe->latency ? LATENCY_BOUNDS + HISTOGRAM_EXTRAS : 0) +
	       (probe->hist ? VALUE_BOUNDS + HISTOGRAM_EXTRAS : 0);
}

/* Namesakes all go by their ids, so that a name never means one probe here and another on the next host. */
static ExportedProbe *add_probe(Metrics *metrics, const Probe *probe, GHashTable *shared_names)
{
	g_autoptr(GString) label = g_string_new(NULL);
	const char *name = probe_event_name(probe);

	metric_label_append(label, "probe", name);
	if (g_hash_table_contains(shared_names, name) || g_hash_table_contains(metrics->labels, label->str))
		metric_label_append(g_string_truncate(label, 0), "probe", probe_id(probe));
	/* Its hits, its cost and its duty. */
	if (g_hash_table_contains(metrics->labels, label->str) || !take_room(metrics, 3, label->str))
		return NULL;

	ExportedProbe *exported = g_new0(ExportedProbe, 1);

	exported->label = g_strdup(label->str);
	exported->rest.labels = g_strconcat(label->str, probe->by ? ",ungrouped=\"true\"" : NULL, NULL);
	exported->groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	exported->all = g_ptr_array_new_with_free_func(series_free);
	g_hash_table_add(metrics->labels, exported->label);
	g_hash_table_insert(metrics->probes, g_strdup(probe_id(probe)), exported);
	g_ptr_array_add(metrics->in_order, exported);
	return exported;
}

static GHashTable *find_shared_names(const Snapshot *snapshot)
{
	g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
	GHashTable *shared = g_hash_table_new(g_str_hash, g_str_equal);

	ARRAY_FOREACH (const Probe, probe, snapshot->probes)
		if (!g_hash_table_add(names, (char *)probe_event_name(probe)))
			g_hash_table_add(shared, (char *)probe_event_name(probe));
	return shared;
}

/* Before any group, so that there is always a place for the hits of those that find no room. */
static guint admit_probes(Metrics *metrics, const Snapshot *snapshot)
{
	g_autoptr(GHashTable) shared_names = find_shared_names(snapshot);
	guint left_out = 0;

	ARRAY_FOREACH (const Probe, probe, snapshot->probes) {
		ExportedProbe *exported =
			g_hash_table_lookup(metrics->probes, probe_id(probe)) ?: add_probe(metrics, probe, shared_names);

		if (exported && probe->hits && !exported->has_histograms)
			exported->has_histograms =
				take_room(metrics, count_histogram_series(probe), exported->rest.labels);
		left_out += !exported || (probe->hits && !exported->has_histograms);
	}
	return left_out;
}

static Series *add_group(Metrics *metrics, ExportedProbe *exported, const Probe *probe, const GroupKey *key)
{
	guint needed = 1 + count_histogram_series(probe);

	if (!exported->has_histograms || needed > metrics->room)
		return NULL;

	g_autoptr(GString) labels = g_string_new(exported->label);

	metric_labels_append_key(labels, key);
	if (g_hash_table_contains(metrics->labels, labels->str) || !take_room(metrics, needed, labels->str))
		return NULL;

	Series *series = g_new0(Series, 1);

	series->labels = g_strdup(labels->str);
	g_hash_table_add(metrics->labels, series->labels);
	g_hash_table_insert(exported->groups, g_strdup(key->json), series);
	g_ptr_array_add(exported->all, series);
	return series;
}

/* Takes over `now`. What the series gains is also taken off `unplaced`. */
static void advance(Series *series, Counters now, Counters *unplaced)
{
	g_auto(Counters) gain = {0};

	counters_add(&gain, &now);
	if (!counters_have_fallen(&series->seen, &now))
		counters_subtract(&gain, &series->seen);
	counters_clear(&series->seen);
	series->seen = now;
	counters_add(&series->written, &gain);
	counters_subtract(unplaced, &gain);
}

static void update_probe(Metrics *metrics, ExportedProbe *exported, const Snapshot *snapshot,
                         const Probe *probe)
{
	Series whole = {.seen = exported->rest.seen};

	advance(&whole, counters_of_probe(probe), &(Counters){0});
	exported->rest.seen = whole.seen;
	exported->left_out = 0;
	ARRAY_FOREACH (const Group, group, probe->groups) {
		Series *series = g_hash_table_lookup(exported->groups, group->key->json)
		                     ?: add_group(metrics, exported, probe, group->key);

		if (series)
			advance(series, counters_of_group(snapshot, probe, group->key), &whole.written);
		exported->left_out += !series;
	}
	counters_add(&exported->rest.written, &whole.written);
	counters_clear(&whole.written);
}

static void write_heading(GString *out, const char *name, const char *type, const char *help)
{
	g_string_append_printf(out, "# HELP probetop_%s %s\n# TYPE probetop_%s %s\n", name, help, name, type);
}

static void write_hits(GString *out, const Series *series)
{
	g_string_append_printf(out, "probetop_hits_total{%s} %" PRIu64 "\n", series->labels,
	                       series->written.hits);
}

typedef struct {
	Distribution distribution;
	const char *name;
	const char *help;
	double unit;
	char bounds[BOUNDS_MAX + 1][G_ASCII_DTOSTR_BUF_SIZE];
} HistogramText;

static void write_histogram(GString *out, const HistogramText *text, const Series *series)
{
	const Buckets *buckets = series->written.buckets[text->distribution];
	uint64_t count = 0;

	for (guint i = 0; buckets && i <= distribution_bounds(text->distribution); i++) {
		count += buckets->counts[i];
		g_string_append_printf(out, "probetop_%s_bucket{%s,le=\"%s\"} %" PRIu64 "\n", text->name,
		                       series->labels, text->bounds[i], count);
	}
	if (buckets)
		g_string_append_printf(out, "probetop_%s_sum{%s} %.16g\nprobetop_%s_count{%s} %" PRIu64 "\n",
		                       text->name, series->labels, (double)buckets->sum / text->unit, text->name,
		                       series->labels, count);
}

static void write_histograms(GString *out, const Metrics *metrics, HistogramText *text)
{
	guint bounds = distribution_bounds(text->distribution);

	for (guint i = 0; i < bounds; i++)
		g_ascii_formatd(text->bounds[i], sizeof(text->bounds[i]), "%.15g",
		                (double)distribution_bound(text->distribution, i) / text->unit);
	g_strlcpy(text->bounds[bounds], "+Inf", sizeof(text->bounds[bounds]));
	write_heading(out, text->name, "histogram", text->help);
	for (guint i = 0; i < metrics->in_order->len; i++) {
		const ExportedProbe *probe = metrics->in_order->pdata[i];

		for (guint group = 0; group < probe->all->len; group++)
			write_histogram(out, text, probe->all->pdata[group]);
		if (probe->has_histograms)
			write_histogram(out, text, &probe->rest);
	}
}

static void write_counters(GString *out, const Metrics *metrics)
{
	write_heading(out, "hits_total", "counter", "Hits of each probe, by the values that it is grouped by.");
	for (guint i = 0; i < metrics->in_order->len; i++) {
		const ExportedProbe *probe = metrics->in_order->pdata[i];

		for (guint group = 0; group < probe->all->len; group++)
			write_hits(out, probe->all->pdata[group]);
		write_hits(out, &probe->rest);
	}
	write_histograms(out, metrics,
	                 &(HistogramText){DISTRIBUTION_LATENCY, "latency_seconds",
	                                  "Durations of calls and spans.", .unit = NS_PER_SECOND});
	write_histograms(out, metrics,
	                 &(HistogramText){DISTRIBUTION_VALUE, "value",
	                                  "The value that a probe keeps a histogram of.", .unit = 1});
}

static void write_probe_gauges(GString *out, const Metrics *metrics, const Snapshot *snapshot)
{
	g_autoptr(GString) duties = g_string_new(NULL);

	write_heading(out, "cost_ratio", "gauge", "What each probe costs the target, as a share of one CPU.");
	write_heading(duties, "duty_ratio", "gauge",
	              "The share of the time that each probe is on. Between 0 and 1 its figures are estimates.");
	ARRAY_FOREACH (const Probe, probe, snapshot->probes) {
		const ExportedProbe *exported = g_hash_table_lookup(metrics->probes, probe_id(probe));

		if (!exported)
			continue;
		g_string_append_printf(out, "probetop_cost_ratio{%s} %g\n", exported->label, probe->cost);
		g_string_append_printf(duties, "probetop_duty_ratio{%s} %g\n", exported->label,
		                       probe->state == PROBE_ATTACHED ? probe_duty(snapshot, probe, true) : 0);
	}
	g_string_append_len(out, duties->str, (gssize)duties->len);
}

static void write_figure(GString *out, const char *name, const char *type, const char *help, uint64_t figure)
{
	write_heading(out, name, type, help);
	g_string_append_printf(out, "probetop_%s %" PRIu64 "\n", name, figure);
}

static void write_run(GString *out, const Snapshot *snapshot, guint left_out)
{
	const Losses *lost = &snapshot->lost;
	const Target *target = &snapshot->target;
	const struct {
		const char *kind;
		uint64_t count;
	} losses[] = {{"hits", lost->hits},
	              {"stacks", lost->stacks},
	              {"events", lost->events},
	              {"calls", lost->calls},
	              {"allocations", lost->allocations},
	              {"samples", lost->samples},
	              {"children", target->missed_children}};

	write_heading(out, "lost_total", "counter", "What happened and could not be recorded.");
	for (size_t i = 0; i < G_N_ELEMENTS(losses); i++)
		g_string_append_printf(out, "probetop_lost_total{kind=\"%s\"} %" PRIu64 "\n", losses[i].kind,
		                       losses[i].count);
	write_figure(out, "left_out", "gauge", "Groups and probes that lack series, since the limit is reached.",
	             left_out);
	write_figure(out, "target_up", "gauge", "Whether there is anything to trace.",
	             target->processes > 0 || target->kind == TARGET_KERNEL || target->kind == TARGET_BINARY);
	write_figure(out, "target_restarts_total", "counter", "How often a new process has become the target.",
	             target->restarts);
}

GString *metrics_write(Metrics *metrics, const Snapshot *snapshot)
{
	GString *out = g_string_new(NULL);
	guint left_out = admit_probes(metrics, snapshot);

	ARRAY_FOREACH (const Probe, probe, snapshot->probes) {
		ExportedProbe *exported = g_hash_table_lookup(metrics->probes, probe_id(probe));

		if (exported) {
			update_probe(metrics, exported, snapshot, probe);
			left_out += exported->left_out;
		}
	}
	write_counters(out, metrics);
	write_probe_gauges(out, metrics, snapshot);
	write_run(out, snapshot, left_out);
	return out;
}
