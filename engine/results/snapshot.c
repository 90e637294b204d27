#include "engine/results/snapshot.h"

#include "engine/system/arrays.h"

#include <math.h>

#include "engine/results/graph.h"

Snapshot *snapshot_new(Store *store)
{
	Snapshot *snapshot = g_atomic_rc_box_new0(Snapshot);

	snapshot->store = store_ref(store);
	snapshot->target.exit_code = -1;
	return snapshot;
}

Snapshot *snapshot_ref(Snapshot *snapshot)
{
	return g_atomic_rc_box_acquire(snapshot);
}

static void snapshot_clear(void *data)
{
	Snapshot *snapshot = data;

	g_clear_pointer(&snapshot->catalogue, g_ptr_array_unref);
	g_clear_pointer(&snapshot->probes, g_array_unref);
	g_clear_pointer(&snapshot->notices, g_array_unref);
	g_clear_pointer(&snapshot->output, g_ptr_array_unref);
	for (ProfileKind kind = 0; kind < PROFILE_KINDS; kind++)
		g_clear_pointer(&snapshot->profiles[kind].stacks, g_array_unref);
	g_clear_pointer(&snapshot->heap.since_mark, g_array_unref);
	g_clear_pointer(&snapshot->threads.list, g_array_unref);
	g_clear_pointer(&snapshot->outlines, g_array_unref);
	offers_unref(snapshot->offers);
	g_clear_pointer(&snapshot->job_verdicts, g_hash_table_unref);
	g_clear_pointer(&snapshot->history, g_ptr_array_unref);
	interval_unref(snapshot->grouped);
	interval_unref(snapshot->recent_grouped);
	timeline_free(snapshot->timeline);
	store_unref(snapshot->store);
}

void snapshot_unref(Snapshot *snapshot)
{
	if (snapshot)
		g_atomic_rc_box_release_full(snapshot, snapshot_clear);
}

static void share_pointers(GPtrArray *array)
{
	if (array)
		g_ptr_array_ref(array);
}

Snapshot *snapshot_share(const Snapshot *snapshot)
{
	Snapshot *copy = snapshot_new(snapshot->store);

	*copy = *snapshot;
	share_pointers(copy->catalogue);
	share_pointers(copy->output);
	share_pointers(copy->history);
	array_ref(copy->outlines);
	offers_ref(copy->offers);
	if (copy->job_verdicts)
		g_hash_table_ref(copy->job_verdicts);
	array_ref(copy->notices);
	array_ref(copy->heap.since_mark);
	array_ref(copy->threads.list);
	interval_ref(copy->grouped);
	interval_ref(copy->recent_grouped);
	for (ProfileKind kind = 0; kind < PROFILE_KINDS; kind++)
		array_ref(copy->profiles[kind].stacks);
	copy->timeline = NULL;
	copy->probes = probe_array_new();
	ARRAY_FOREACH (const Probe, probe, snapshot->probes) {
		Probe shared = probe_share(probe);

		g_array_append_val(copy->probes, shared);
	}
	return copy;
}

uint64_t snapshot_unix_ns(const Snapshot *snapshot, uint64_t time_ns)
{
	return snapshot->started_unix_ns ? snapshot->started_unix_ns + (time_ns - snapshot->started_ns) : 0;
}

uint64_t snapshot_wall_ns(const Snapshot *snapshot)
{
	return snapshot->runs ? history_wall_ns(snapshot->history) : 0;
}

static int compare_hosts(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

GPtrArray *snapshot_hosts(const Snapshot *snapshot)
{
	GPtrArray *hosts = g_ptr_array_new();

	for (guint i = 0; i < history_size(snapshot->history); i++) {
		const char *host = ((const Interval *)snapshot->history->pdata[i])->host;

		if (host && !g_ptr_array_find(hosts, host, NULL))
			g_ptr_array_add(hosts, (void *)host);
	}
	g_ptr_array_sort(hosts, compare_hosts);
	return hosts;
}

const char *probe_id(const Probe *probe)
{
	return probe->id ?: probe->spec;
}

const char *probe_event_name(const Probe *probe)
{
	return probe->id ?: probe->name;
}

char *probe_title(const Probe *probe)
{
	return g_strconcat(probe->name, probe->by ? " by " : "", probe->by ?: "",
	                   probe->condition ? " if " : NULL, probe->condition, NULL);
}

uint64_t probe_ungrouped_hits(const Probe *probe)
{
	uint64_t left = probe->hits;

	ARRAY_FOREACH (const Group, group, probe->groups)
		left -= MIN(group->hits, left);
	return left;
}

Owner probe_owner(const Probe *probe)
{
	return g_quark_from_string(probe_id(probe) ?: "");
}

Owner open_spans_owner(const Probe *probe)
{
	g_autofree char *name = g_strconcat(probe_id(probe), OWNER_JOINT "(open)", NULL);

	return g_quark_from_string(name);
}

Owner explained_owner(const Probe *probe)
{
	g_autofree char *name = g_strconcat(probe_id(probe), EXPLAINED_OWNER_ENDING, NULL);

	return g_quark_from_string(name);
}

Owner profile_owner(ProfileKind kind)
{
	g_autofree char *name = g_strconcat("(", graph_names[kind], ")", NULL);

	return g_quark_from_string(name);
}

Owner marked_leaks_owner(void)
{
	return g_quark_from_static_string("(leaks)" OWNER_JOINT "since the mark");
}

static void latency_free(Latency *latency)
{
	g_clear_pointer(&latency->total.buckets, g_array_unref);
	g_clear_pointer(&latency->recent.buckets, g_array_unref);
	g_clear_pointer(&latency->slowest, g_array_unref);
	g_free(latency);
}

static void hist_free(Hist *hist)
{
	g_clear_pointer(&hist->total.buckets, g_array_unref);
	g_clear_pointer(&hist->recent.buckets, g_array_unref);
	g_free(hist);
}

void probe_clear(Probe *probe)
{
	g_clear_pointer(&probe->hist, hist_free);
	g_clear_pointer(&probe->groups, g_array_unref);
	g_clear_pointer(&probe->stacks, g_array_unref);
	g_clear_pointer(&probe->open, g_array_unref);
	g_clear_pointer(&probe->explained, g_array_unref);
	g_clear_pointer(&probe->latency, latency_free);
	g_clear_pointer(&probe->by_process, g_array_unref);
	g_clear_pointer(&probe->inside, g_array_unref);
}

Probe probe_share(const Probe *probe)
{
	Probe copy = *probe;

	array_ref(copy.stacks);
	array_ref(copy.open);
	array_ref(copy.explained);
	array_ref(copy.by_process);
	array_ref(copy.inside);
	array_ref(copy.groups);
	if (copy.hist) {
		copy.hist = g_memdup2(copy.hist, sizeof *copy.hist);
		array_ref(copy.hist->total.buckets);
		array_ref(copy.hist->recent.buckets);
	}
	if (copy.latency) {
		copy.latency = g_memdup2(copy.latency, sizeof *copy.latency);
		array_ref(copy.latency->total.buckets);
		array_ref(copy.latency->recent.buckets);
		array_ref(copy.latency->slowest);
	}
	return copy;
}

GArray *probe_array_new(void)
{
	GArray *probes = g_array_new(FALSE, TRUE, sizeof(Probe));

	g_array_set_clear_func(probes, (GDestroyNotify)probe_clear);
	return probes;
}

static int compare_text(const char *a, const char *b)
{
	return a == b ? 0 : g_strcmp0(a, b);
}

static int compare_probes(const void *left, const void *right)
{
	const Probe *a = left;
	const Probe *b = right;

	return COMPARE(b->hits, a->hits) ?: compare_text(a->name, b->name) ?: compare_text(probe_id(a), probe_id(b));
}

void probes_sort(GArray *probes)
{
	if (probes)
		g_array_sort(probes, compare_probes);
}

static int compare_names(const Frame *a, const Frame *b)
{
	return compare_text(a->function, b->function);
}

static int compare_places(const Frame *a, const Frame *b)
{
	return compare_text(a->module, b->module) ?: compare_text(a->file, b->file) ?: COMPARE(a->line, b->line);
}

static int compare_frames(const Path *a, const Path *b, int (*compare)(const Frame *, const Frame *))
{
	for (uint32_t i = 0; i < a->depth && i < b->depth; i++) {
		int order = a->frames[i] == b->frames[i] ? 0 : compare(a->frames[i], b->frames[i]);

		if (order)
			return order;
	}
	return COMPARE(a->depth, b->depth);
}

static int compare_paths(const Path *a, const Path *b)
{
	int order = compare_frames(a, b, compare_names) ?: compare_frames(a, b, compare_places);

	order = order ?: compare_text(a->process, b->process) ?: compare_text(a->incomplete, b->incomplete);
	order = order ?: compare_text(a->comm, b->comm) ?: compare_text(a->thread, b->thread);
	order = order ?: COMPARE(a->tid, b->tid) ?: COMPARE(a->pid, b->pid) ?: compare_text(a->lock, b->lock);
	return order ?: a->waker && b->waker ? compare_paths(a->waker, b->waker) : COMPARE(!a->waker, !b->waker);
}

int stack_compare(const Stack *a, const Stack *b)
{
	return COMPARE(b->weight, a->weight) ?: COMPARE(b->count, a->count) ?: compare_paths(a->path, b->path);
}

GArray *stacks_new(void)
{
	return g_array_new(FALSE, FALSE, sizeof(Stack));
}

GArray *groups_new(void)
{
	return g_array_new(FALSE, FALSE, sizeof(Group));
}

void stacks_sort(GArray *stacks)
{
	if (stacks)
		g_array_sort(stacks, (GCompareFunc)stack_compare);
}

static int compare_path_addresses(const void *left, const void *right)
{
	return COMPARE((uintptr_t)((const Stack *)left)->path, (uintptr_t)((const Stack *)right)->path);
}

static void absorb_stack(void *left, const void *right)
{
	Stack *sum = left;
	const Stack *more = right;

	sum->count = saturating_sum(sum->count, more->count);
	sum->weight = saturating_sum(sum->weight, more->weight);
	sum->recent_count = saturating_sum(sum->recent_count, more->recent_count);
	sum->recent_weight = saturating_sum(sum->recent_weight, more->recent_weight);
	sum->age_ns = MAX(sum->age_ns, more->age_ns);
}

void stacks_coalesce(GArray *stacks)
{
	array_coalesce(stacks, compare_path_addresses, absorb_stack);
	stacks_sort(stacks);
}

static int compare_calls(const void *left, const void *right, void *recent)
{
	const Call *a = *(const Call *const *)left;
	const Call *b = *(const Call *const *)right;
	int order = *(bool *)recent ? COMPARE(spent_net_ns(&b->recent), spent_net_ns(&a->recent))
	                            : COMPARE(spent_net_ns(&b->total), spent_net_ns(&a->total));

	return order ?: compare_text(a->callee, b->callee);
}

GPtrArray *calls_by_time(const Level *level, bool recent)
{
	GPtrArray *calls = g_ptr_array_new();

	ARRAY_FOREACH (Call, call, level->calls)
		g_ptr_array_add(calls, call);
	g_ptr_array_sort_with_data(calls, compare_calls, &recent);
	return calls;
}

uint64_t probe_time_ns(const Snapshot *snapshot, const Probe *probe)
{
	return probe->attached_ns ?: snapshot->elapsed_ns;
}

bool probe_is_estimated(const Probe *probe, bool recent)
{
	const Estimated *part = recent ? &probe->recent_estimated : &probe->estimated;

	return part->off_ns || part->hits;
}

double probe_duty(const Snapshot *snapshot, const Probe *probe, bool recent)
{
	uint64_t time_ns = recent ? probe->recent_ns ?: snapshot->interval_ns : probe_time_ns(snapshot, probe);
	uint64_t off_ns = (recent ? probe->recent_estimated : probe->estimated).off_ns;

	return time_ns ? 1 - (double)MIN(off_ns, time_ns) / (double)time_ns : 1;
}

uint64_t probe_counted_hits(const Probe *probe, bool recent)
{
	uint64_t hits = recent ? probe->recent_hits : probe->hits;

	return hits - MIN(hits, (recent ? probe->recent_estimated : probe->estimated).hits);
}

double rate_over(uint64_t count, uint64_t time_ns)
{
	return time_ns ? (double)count * 1e9 / (double)time_ns : 0;
}

double probe_rate(const Snapshot *snapshot, const Probe *probe)
{
	return rate_over(probe->hits, probe_time_ns(snapshot, probe));
}

Histogram histogram_of(Cell numbers, RowSlice buckets)
{
	Histogram histogram = {MAX(numbers.count, 0), numbers.sum, numbers.min, numbers.max, NULL};

	ROWS_FOREACH (row, buckets) {
		if (!histogram.buckets)
			histogram.buckets = g_array_new(FALSE, FALSE, sizeof(Bucket));
		g_array_append_vals(histogram.buckets, &(Bucket){row->key.item, row->cell.max, row->cell.count}, 1);
	}
	return histogram;
}

int64_t histogram_mean(const Histogram *histogram)
{
	return histogram->count ? histogram->sum / (int64_t)histogram->count : 0;
}

int64_t histogram_percentile(const Histogram *histogram, double share)
{
	if (!histogram->count || !histogram->buckets)
		return 0;

	/* The allowance keeps 0.07 * 100, which is a hair over 7, from becoming the eighth call. */
	double rank = ceil(share * (double)histogram->count - 1e-9);
	uint64_t seen = 0;

	if (rank >= (double)histogram->count)
		return histogram->max;
	if (rank <= 1)
		return histogram->min;
	for (guint i = 0; i < histogram->buckets->len; i++) {
		const Bucket *bucket = &g_array_index(histogram->buckets, Bucket, i);

		seen += bucket->count;
		if ((double)seen >= rank) {
			int64_t middle =
				(int64_t)((uint64_t)bucket->low + ((uint64_t)bucket->high - (uint64_t)bucket->low) / 2);

			return CLAMP(middle, histogram->min, histogram->max);
		}
	}
	return histogram->max;
}
