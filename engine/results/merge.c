#include "engine/results/merge.h"

#include "engine/system/arrays.h"

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define MOST_WARNINGS 500

/* Sums stop at the largest number that a file can hold. */
static void add(uint64_t *sum, uint64_t more)
{
	*sum = MIN(*sum + more, INT64_MAX);
}

static void add_signed(int64_t *sum, int64_t more)
{
	if (__builtin_add_overflow(*sum, more, sum))
		*sum = more > 0 ? INT64_MAX : -INT64_MAX;
}

/* Sorts the array by `identity`, and has `absorb` add each element to the first of its equals. */
static void coalesce(GArray *array, GCompareFunc identity, void (*absorb)(void *sum, const void *more))
{
	if (!array_length(array))
		return;

	size_t size = g_array_get_element_size(array);
	guint kept = 1;

	g_array_sort(array, identity);
	for (guint i = 1; i < array->len; i++) {
		char *last = array->data + (kept - 1) * size;
		const char *next = array->data + i * size;

		if (identity(last, next) == 0)
			absorb(last, next);
		else
			memmove(array->data + kept++ * size, next, size);
	}
	g_array_set_size(array, kept);
}

static void append(GArray **sum, GArray **more)
{
	if (!*sum)
		*sum = g_steal_pointer(more);
	else if (*more)
		g_array_append_vals(*sum, (*more)->data, (*more)->len);
}

static int compare_paths(const void *left, const void *right)
{
	return COMPARE((uintptr_t)((const Stack *)left)->path, (uintptr_t)((const Stack *)right)->path);
}

static void absorb_stack(void *left, const void *right)
{
	Stack *sum = left;
	const Stack *more = right;

	add(&sum->count, more->count);
	add(&sum->weight, more->weight);
	add_signed(&sum->recent_count, more->recent_count);
	add_signed(&sum->recent_weight, more->recent_weight);
	sum->age_ns = MAX(sum->age_ns, more->age_ns);
}

void stacks_coalesce(GArray *stacks)
{
	coalesce(stacks, compare_paths, absorb_stack);
	stacks_sort(stacks);
}

static void merge_stacks(GArray **sum, GArray **more)
{
	append(sum, more);
	stacks_coalesce(*sum);
}

static int compare_ranges(const void *left, const void *right)
{
	const Bucket *a = left;
	const Bucket *b = right;

	return COMPARE(a->low_ns, b->low_ns) ?: COMPARE(a->high_ns, b->high_ns);
}

static void absorb_bucket(void *sum, const void *more)
{
	add(&((Bucket *)sum)->count, ((const Bucket *)more)->count);
}

void buckets_coalesce(GArray *buckets)
{
	coalesce(buckets, compare_ranges, absorb_bucket);
}

static void merge_histograms(Histogram *sum, Histogram *more)
{
	if (!more->count)
		return;
	sum->min_ns = sum->count ? MIN(sum->min_ns, more->min_ns) : more->min_ns;
	sum->max_ns = MAX(sum->max_ns, more->max_ns);
	add(&sum->count, more->count);
	add(&sum->sum_ns, more->sum_ns);
	append(&sum->buckets, &more->buckets);
	buckets_coalesce(sum->buckets);
}

static int compare_slowness(const void *left, const void *right)
{
	return COMPARE(((const SlowCall *)right)->event.duration_ns, ((const SlowCall *)left)->event.duration_ns);
}

static void merge_latencies(Latency *sum, Latency *more)
{
	/* Further down, a call that one run did not keep could be missing. */
	guint slowest = MAX(array_length(sum->slowest), array_length(more->slowest));

	merge_histograms(&sum->total, &more->total);
	merge_histograms(&sum->recent, &more->recent);
	add(&sum->unfinished, more->unfinished);
	sum->floor_ns = MAX(sum->floor_ns, more->floor_ns);
	memset(sum->trend_ns, 0, sizeof sum->trend_ns); /* the runs' intervals do not line up */
	append(&sum->slowest, &more->slowest);
	if (sum->slowest) {
		g_array_sort(sum->slowest, compare_slowness);
		g_array_set_size(sum->slowest, slowest);
	}
}

static int compare_processes(const void *left, const void *right)
{
	return strcmp(((const ProcessHits *)left)->process, ((const ProcessHits *)right)->process);
}

static int compare_process_hits(const void *left, const void *right)
{
	return COMPARE(((const ProcessHits *)right)->hits, ((const ProcessHits *)left)->hits);
}

static void absorb_process(void *sum, const void *more)
{
	add(&((ProcessHits *)sum)->hits, ((const ProcessHits *)more)->hits);
}

static int compare_calls(const void *left, const void *right)
{
	const Call *a = left;
	const Call *b = right;

	return COMPARE(a->address, b->address) ?: strcmp(a->callee, b->callee);
}

static void absorb_call(void *sum, const void *more)
{
	spent_add(&((Call *)sum)->total, &((const Call *)more)->total);
}

void calls_coalesce(GArray *calls)
{
	coalesce(calls, compare_calls, absorb_call);
}

static Level *find_level(GArray *levels, uint32_t parent, const Level *like)
{
	ARRAY_FOREACH (Level, level, levels)
		if (level->parent == parent &&
		    (!parent || (level->call_address == like->call_address && level->spec == like->spec)))
			return level;
	return NULL;
}

static void renumber_levels(GArray *levels)
{
	g_autoptr(GHashTable) new_ids = g_hash_table_new(NULL, NULL);
	uint32_t count = 0;

	ARRAY_FOREACH (Level, level, levels) {
		level->parent = GPOINTER_TO_UINT(g_hash_table_lookup(new_ids, GUINT_TO_POINTER(level->parent)));
		g_hash_table_insert(new_ids, GUINT_TO_POINTER(level->id), GUINT_TO_POINTER(++count));
		level->id = count;
	}
}

/* Each run numbered its levels for itself, so they are matched by the chain that leads to them. */
static void merge_levels(GArray *sum, GArray *more)
{
	g_autoptr(GHashTable) new_ids = g_hash_table_new(NULL, NULL);

	renumber_levels(sum);
	ARRAY_FOREACH (Level, level, more) {
		uint32_t parent = GPOINTER_TO_UINT(g_hash_table_lookup(new_ids, GUINT_TO_POINTER(level->parent)));
		Level *ours = find_level(sum, parent, level);

		g_hash_table_insert(new_ids, GUINT_TO_POINTER(level->id),
		                    GUINT_TO_POINTER(ours ? ours->id : sum->len + 1));
		if (ours) {
			spent_add(&ours->self, &level->self);
			append(&ours->calls, &level->calls);
			calls_coalesce(ours->calls);
			merge_stacks(&ours->blocked, &level->blocked);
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
	double hits = (double)a->hits + (double)b->hits;
	double mean =
		((double)a->cost_ns * (double)a->hits + (double)b->cost_ns * (double)b->hits) / MAX(hits, 1);

	return a->cost_ns && b->cost_ns ? (uint64_t)MIN(mean + 0.5, 0x1p62) : 0;
}

static void merge_probes(Store *store, Probe *sum, Probe *more)
{
	if (more->state == PROBE_FAILED || sum->state == PROBE_FAILED)
		sum->note =
			sum->state == more->state ? sum->note : store_text(store, "not every run could attach it");
	else if (sum->condition != more->condition)
		sum->note = store_text(store, "the merged runs had different conditions");
	else if (sum->measures != more->measures)
		sum->note = store_text(store, "not every run had every measure");
	else
		sum->note = sum->note ?: more->note;
	if (sum->state == PROBE_FAILED)
		sum->state = more->state;
	sum->measures |= more->measures;
	sum->cost_ns = mean_cost(sum, more);
	sum->cost = MAX(sum->cost, more->cost);
	add(&sum->attached_ns, more->attached_ns);
	add(&sum->hits, more->hits);
	add(&sum->recent_hits, more->recent_hits);
	merge_stacks(&sum->stacks, &more->stacks);
	if (!sum->latency)
		sum->latency = g_steal_pointer(&more->latency);
	else if (more->latency)
		merge_latencies(sum->latency, more->latency);
	if (!sum->inside)
		sum->inside = g_steal_pointer(&more->inside);
	else
		merge_levels(sum->inside, more->inside);
	append(&sum->by_process, &more->by_process);
	coalesce(sum->by_process, compare_processes, absorb_process);
	if (sum->by_process)
		g_array_sort(sum->by_process, compare_process_hits);
}

static void merge_probe_lists(Snapshot *sum, Snapshot *more)
{
	g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);

	ARRAY_FOREACH (Probe, probe, sum->probes)
		probe->attached_ns = probe_time_ns(sum, probe);
	for (guint i = 0; i < sum->probes->len; i++)
		g_hash_table_insert(places, (void *)g_array_index(sum->probes, Probe, i).spec,
		                    GUINT_TO_POINTER(i + 1));
	ARRAY_FOREACH (Probe, probe, more->probes) {
		guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, probe->spec));

		probe->attached_ns = probe_time_ns(more, probe);
		if (place) {
			merge_probes(sum->store, &g_array_index(sum->probes, Probe, place - 1), probe);
		} else {
			Probe shared = probe_share(probe);

			g_array_append_val(sum->probes, shared);
		}
	}
	probes_sort(sum->probes);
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
	sum->timeline = timeline_log_view(log);
	timeline_log_free(log);
}

static void merge_profiles(Snapshot *sum, Snapshot *more)
{
	for (ProfileKind kind = 0; kind < PROFILE_KINDS; kind++) {
		Profile *ours = &sum->profiles[kind];
		Profile *theirs = &more->profiles[kind];

		if (!ours->stacks) {
			ours->hz = theirs->hz;
		} else if (theirs->stacks && ours->hz != theirs->hz) {
			ours->hz = 0;
			ours->note = store_text(sum->store, "the merged runs sampled at different rates");
		}
		ours->on |= theirs->on;
		ours->note = ours->note ?: theirs->note;
		merge_stacks(&ours->stacks, &theirs->stacks);
	}
}

static void merge_heaps(Heap *sum, Heap *more)
{
	sum->allocator = sum->allocator ?: more->allocator;
	sum->marked_ns = sum->marked_ns ?: more->marked_ns;
	add(&sum->allocations, more->allocations);
	add(&sum->frees, more->frees);
	add(&sum->older_frees, more->older_frees);
	add(&sum->recent_allocations, more->recent_allocations);
	add(&sum->recent_frees, more->recent_frees);
	add_signed(&sum->recent_bytes, more->recent_bytes);
	merge_stacks(&sum->since_mark, &more->since_mark);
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

static void merge_losses(Losses *sum, const Losses *more)
{
	add(&sum->hits, more->hits);
	add(&sum->stacks, more->stacks);
	add(&sum->events, more->events);
	add(&sum->calls, more->calls);
	add(&sum->allocations, more->allocations);
	add(&sum->samples, more->samples);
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
	merge_targets(sum->store, &sum->target, &more->target);
	merge_probe_lists(sum, more);
	sum->started_ns = MIN(sum->started_ns, more->started_ns);
	add(&sum->elapsed_ns, more->elapsed_ns);
	add(&sum->interval_ns, more->interval_ns);
	merge_timelines(sum, more);
	merge_profiles(sum, more);
	merge_heaps(&sum->heap, &more->heap);
	merge_losses(&sum->lost, &more->lost);
	ARRAY_FOREACH (const Notice, notice, more->notices)
		results_add_warning(sum, notice->text);
	g_ptr_array_extend_and_steal(sum->output, g_steal_pointer(&more->output));
	add(&sum->output_dropped, more->output_dropped);
}
