#include "engine/results/merge.h"

#include "engine/results/figures.h"
#include "engine/system/arrays.h"
#include "symbols/error.h"

#define MOST_WARNINGS 500
/* Two runs on one host read the same clock, unless it was restarted or set between them. */
#define SAME_CLOCK_NS 1000000000

/* Sums stop at the largest number that a file can hold. */
static void add(uint64_t *sum, uint64_t more)
{
	*sum = MIN(*sum + more, INT64_MAX);
}

/* Only whether such an array exists matters here, since it is filled afterwards. */
static void unite(GArray **sum, GArray *more)
{
	*sum = *sum ?: array_ref(more);
}

static Level *find_level(GArray *levels, uint32_t parent, const Level *like)
{
	ARRAY_FOREACH (Level, level, levels)
		if (level->parent == parent &&
		    (!parent || (level->call_address == like->call_address && level->spec == like->spec)))
			return level;
	return NULL;
}

/* Each run numbered its levels for itself, so they are matched by the chain that leads to them. */
static void unite_levels(GArray *sum, const GArray *more)
{
	g_autoptr(GHashTable) new_ids = g_hash_table_new(NULL, NULL);

	ARRAY_FOREACH (const Level, level, more) {
		uint32_t parent = GPOINTER_TO_UINT(g_hash_table_lookup(new_ids, GUINT_TO_POINTER(level->parent)));
		Level *ours = find_level(sum, parent, level);

		g_hash_table_insert(new_ids, GUINT_TO_POINTER(level->id),
		                    GUINT_TO_POINTER(ours ? ours->id : sum->len + 1));
		if (ours) {
			ours->calls = ours->calls ? array_extend(ours->calls, level->calls) : array_ref(level->calls);
			calls_coalesce(ours->calls);
			unite(&ours->blocked, level->blocked);
		} else {
			Level shared = level_share(level);

			shared.id = sum->len + 1;
			shared.parent = parent;
			g_array_append_val(sum, shared);
		}
	}
}

/* The mean over the hits of both. */
static uint64_t mean_cost(const Probe *a, const Probe *b)
{
	double a_hits = (double)probe_counted_hits(a, false);
	double b_hits = (double)probe_counted_hits(b, false);
	double mean = ((double)a->cost_ns * a_hits + (double)b->cost_ns * b_hits) / MAX(a_hits + b_hits, 1);

	return a->cost_ns && b->cost_ns ? (uint64_t)MIN(mean + 0.5, 0x1p62) : 0;
}

static const char *note_of_both(Store *store, const Probe *a, const Probe *b)
{
	if (a->state == PROBE_FAILED || b->state == PROBE_FAILED)
		return a->state == b->state ? a->note : store_text(store, "not every run could attach it");
	if (a->condition != b->condition)
		return store_text(store, "the merged runs had different conditions");
	if (a->by != b->by)
		return store_text(store, "the merged runs were grouped by different values");
	if (a->hist && b->hist && a->hist->value != b->hist->value)
		return store_text(store, "the merged runs kept histograms of different values");
	if (a->measures != b->measures)
		return store_text(store, "not every run had every measure");
	return a->note ?: b->note;
}

static void unite_probes(Store *store, Probe *sum, Probe *more)
{
	sum->note = note_of_both(store, sum, more);
	if (sum->state == PROBE_FAILED)
		sum->state = more->state;
	sum->measures |= more->measures;
	sum->cost_ns = mean_cost(sum, more);
	sum->cost = MAX(sum->cost, more->cost);
	unite(&sum->stacks, more->stacks);
	unite(&sum->open, more->open);
	unite(&sum->explained, more->explained);
	unite(&sum->groups, more->groups);
	sum->by = sum->by ?: more->by;
	sum->hist = sum->hist ?: g_steal_pointer(&more->hist);
	if (!sum->latency) {
		sum->latency = g_steal_pointer(&more->latency);
	} else if (more->latency) {
		sum->latency->floor_ns = MAX(sum->latency->floor_ns, more->latency->floor_ns);
		/* The runs' intervals do not line up. */
		memset(sum->latency->trend_ns, 0, sizeof(sum->latency->trend_ns));
	}
	if (sum->inside || more->inside) {
		g_autoptr(GArray) ours = sum->inside;

		sum->inside = levels_new();
		unite_levels(sum->inside, ours);
		unite_levels(sum->inside, more->inside);
	}
}

static void unite_probe_lists(Snapshot *sum, Snapshot *more)
{
	g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
	g_autoptr(GArray) ours = sum->probes;

	sum->probes = probe_array_new();
	for (GArray **list = (GArray *[]){ours, more->probes, NULL}; *list; list++) {
		ARRAY_FOREACH (Probe, probe, *list) {
			guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, probe_id(probe)));

			if (place) {
				unite_probes(sum->store, &g_array_index(sum->probes, Probe, place - 1), probe);
			} else {
				Probe shared = probe_share(probe);

				place = g_array_append_val(sum->probes, shared)->len;
				g_hash_table_insert(places, (void *)probe_id(probe), GUINT_TO_POINTER(place));
			}
		}
	}
}

static void unite_profiles(Snapshot *sum, const Snapshot *more)
{
	for (ProfileKind kind = 0; kind < PROFILE_KINDS; kind++) {
		Profile *ours = &sum->profiles[kind];
		const Profile *theirs = &more->profiles[kind];

		if (!ours->stacks) {
			ours->hz = theirs->hz;
		} else if (theirs->stacks && ours->hz != theirs->hz) {
			ours->hz = 0;
			ours->note = store_text(sum->store, "the merged runs sampled at different rates");
		}
		ours->on |= theirs->on;
		ours->note = ours->note ?: theirs->note;
		unite(&ours->stacks, theirs->stacks);
	}
	sum->heap.allocator = sum->heap.allocator ?: more->heap.allocator;
	sum->heap.marked_ns = sum->heap.marked_ns ?: more->heap.marked_ns;
	unite(&sum->heap.since_mark, more->heap.since_mark);
}

static void merge_targets(Store *store, Target *sum, const Target *more)
{
	if (sum->name != more->name)
		sum->name = store_text(store, "several targets");
	sum->command = sum->command == more->command ? sum->command : NULL;
	sum->pid = sum->pid == more->pid ? sum->pid : 0;
	sum->exit_code = sum->exit_code == more->exit_code ? sum->exit_code : -1;
	sum->signal = sum->signal == more->signal ? sum->signal : 0;
	sum->processes += more->processes;
	sum->threads += more->threads;
	add(&sum->children, more->children);
	add(&sum->missed_children, more->missed_children);
	add(&sum->unobserved_ns, more->unobserved_ns);
}

static void merge_timelines(Snapshot *sum, const Snapshot *more)
{
	g_autoptr(GPtrArray) ours = timeline_sorted(sum->timeline);
	g_autoptr(GPtrArray) theirs = timeline_sorted(more->timeline);
	uint64_t evicted = timeline_evicted(sum->timeline);

	add(&evicted, timeline_evicted(more->timeline));

	TimelineLog *log = timeline_log_new_after(evicted);

	for (guint i = 0, j = 0; i < ours->len || j < theirs->len;) {
		const Event *a = i < ours->len ? ours->pdata[i] : NULL;
		const Event *b = j < theirs->len ? theirs->pdata[j] : NULL;

		timeline_log_append(log,
		                    a && (!b || a->time_ns <= b->time_ns) ? ours->pdata[i++] : theirs->pdata[j++]);
	}
	timeline_free(sum->timeline);
	sum->timeline = timeline_log_close(log);
}

static void shift_slow_calls(GArray *calls, uint64_t by_ns)
{
	ARRAY_FOREACH (SlowCall, call, calls)
		add(&call->event.time_ns, by_ns);
}

static void shift_times(Snapshot *results, uint64_t by_ns)
{
	add(&results->started_ns, by_ns);
	add(&results->heap.marked_ns, results->heap.marked_ns ? by_ns : 0);
	for (size_t i = 0; i < timeline_length(results->timeline); i++)
		add(&((Event *)timeline_at(results->timeline, i))->time_ns, by_ns);
	ARRAY_FOREACH (const Probe, probe, results->probes) {
		shift_slow_calls(probe->latency ? probe->latency->slowest : NULL, by_ns);
		shift_slow_calls(probe->explained, by_ns);
	}
	for (guint i = 0; i < history_size(results->history); i++) {
		Interval *interval = results->history->pdata[i];

		add(&interval->time.from_ns, by_ns);
		add(&interval->time.to_ns, by_ns);
		shift_slow_calls(interval->slowest, by_ns);
	}
}

/* The clock that started first is kept, so that no time becomes negative. */
static void share_a_clock(Snapshot *a, Snapshot *b)
{
	__int128 ahead_ns =
		((__int128)b->started_unix_ns - b->started_ns) - ((__int128)a->started_unix_ns - a->started_ns);
	uint64_t apart_ns = (uint64_t)MIN(ABS(ahead_ns), INT64_MAX);

	if (a->started_unix_ns && b->started_unix_ns &&
	    (a->host != b->host || !a->host || apart_ns > SAME_CLOCK_NS))
		shift_times(ahead_ns > 0 ? b : a, apart_ns);
}

static void merge_times(Snapshot *sum, const Snapshot *more)
{
	g_autoptr(GPtrArray) ours = sum->history;

	sum->history = ours && more->history ? history_join(ours, more->history) : NULL;
	if (!ours != !more->history)
		results_add_warning(sum, "not every merged run has a history, so there is none for their sum");
	sum->host = sum->host == more->host ? sum->host : NULL;
	sum->started_ns = MIN(sum->started_ns, more->started_ns);
	sum->started_unix_ns = MIN(sum->started_unix_ns, more->started_unix_ns);
	sum->runs = MAX(sum->runs, 1) + MAX(more->runs, 1);
	sum->is_basic |= more->is_basic;
	sum->is_range |= more->is_range;
	add(&sum->elapsed_ns, more->elapsed_ns);
	add(&sum->interval_ns, more->interval_ns);
}

static void fill(Snapshot *results, const Interval *total, const Interval *recent)
{
	g_autoptr(Totals) totals = totals_new();

	totals_add(totals, total, recent);
	figures_fill_probes(results->probes, totals, NULL);
	figures_fill_run(results, totals);
}

static void take_rows(Snapshot *results, GPtrArray *totals, GPtrArray *recents)
{
	Interval *total;
	Interval *recent;

	ARRAY_FOREACH (Probe, probe, results->probes)
		probe->attached_ns = probe_time_ns(results, probe);
	figures_to_rows(results, &total, &recent);
	g_ptr_array_add(totals, total);
	g_ptr_array_add(recents, recent);
}

void results_add_warning(Snapshot *results, const char *text)
{
	Notice warning = {.serial = array_length(results->notices) + 1,
	                  .level = NOTICE_WARNING,
	                  .text = store_text(results->store, text)};

	ARRAY_FOREACH (const Notice, notice, results->notices)
		if (notice->text == warning.text)
			return;
	if (!results->notices)
		results->notices = g_array_new(FALSE, FALSE, sizeof(Notice));
	if (results->notices->len < MOST_WARNINGS)
		g_array_append_val(results->notices, warning);
}

void results_merge(Snapshot *sum, Snapshot *more)
{
	g_autoptr(GPtrArray) totals = history_new();
	g_autoptr(GPtrArray) recents = history_new();

	share_a_clock(sum, more);
	take_rows(sum, totals, recents);
	take_rows(more, totals, recents);
	merge_targets(sum->store, &sum->target, &more->target);
	unite_probe_lists(sum, more);
	unite_profiles(sum, more);
	merge_timelines(sum, more);
	ARRAY_FOREACH (const Notice, notice, more->notices)
		results_add_warning(sum, notice->text);
	if (sum->narrowed_to != more->narrowed_to)
		sum->narrowed_to = store_text(sum->store, "different threads in each run");
	merge_times(sum, more);
	g_ptr_array_extend_and_steal(sum->output, g_steal_pointer(&more->output));
	add(&sum->output_dropped, more->output_dropped);

	g_autoptr(Interval) total = history_sum(totals);
	g_autoptr(Interval) recent = history_sum(recents);

	fill(sum, total, recent);
}

typedef struct {
	Store *store;
	const char *host;
} Labelling;

static const char *label_with_host(const Labelling *labelling, const char *process)
{
	g_autofree char *prefix = g_strconcat(labelling->host, ": ", NULL);
	g_autofree char *both = g_strconcat(prefix, process, NULL);

	if (!process || process == labelling->host)
		return labelling->host;
	return g_str_has_prefix(process, prefix) ? process : store_text(labelling->store, both);
}

static bool label_row(Row *row, void *data)
{
	const Labelling *labelling = data;

	if (row->key.metric == METRIC_HITS ||
	    (row->key.owner == profile_owner(PROFILE_THREADS) && row->key.label))
		row->key.label = label_with_host(labelling, row->key.label);
	if (row->key.path) {
		Path path = *row->key.path;

		path.process = label_with_host(labelling, path.process);
		path.comm = path.comm ? label_with_host(labelling, path.comm) : NULL;
		row->key.path = store_path(labelling->store, &path);
	}
	return true;
}

bool results_group_by_host(Snapshot *results, GError **error)
{
	if (!results->history)
		return refuse(error, ERROR_NOT_FOUND,
		              "These results do not say which host they came from; sessions of probetop 0.1 do not.");
	for (guint i = 0; i < results->history->len; i++) {
		g_autoptr(Interval) plain = results->history->pdata[i];
		Labelling labelling = {results->store, plain->host ?: store_text(results->store, "unknown host")};

		results->history->pdata[i] = interval_rewrite(plain, label_row, &labelling);
	}

	g_autoptr(Interval) total = history_sum(results->history);

	results->interval_ns = results->elapsed_ns;
	fill(results, total, total);
	return true;
}
