#include "engine/results/cause.h"

#include "engine/results/waits.h"
#include "engine/system/arrays.h"

static uint64_t weight_of(const Slice *slice)
{
	return slice->kind == SLICE_SAMPLE ? slice_count(slice) : slice->duration_ns;
}

/* The frame so many from the outermost or, with `by_name`, its function; NULL beyond the innermost. */
static const void *step_of(const Slice *slice, uint32_t level, bool by_name)
{
	const Path *path = slice->path;
	const Frame *frame = level < path->depth ? path->frames[path->depth - 1 - level] : NULL;

	return frame && by_name ? (const void *)frame->function : frame;
}

/* Keeps the slices that take the step which most of the weight takes, by a majority vote. Gives their weight.
 */
static uint64_t keep_majority(GPtrArray *slices, uint32_t level, bool by_name)
{
	const void *leader = NULL;
	uint64_t lead = 0, kept = 0;

	for (guint i = 0; i < slices->len; i++) {
		const void *step = step_of(slices->pdata[i], level, by_name);
		uint64_t weight = weight_of(slices->pdata[i]);

		if (step != leader && weight > lead) {
			leader = step;
			lead = weight - lead;
		} else {
			lead = step == leader ? lead + weight : lead - weight;
		}
	}
	for (guint i = slices->len; i-- > 0;) {
		if (leader && step_of(slices->pdata[i], level, by_name) == leader)
			kept += weight_of(slices->pdata[i]);
		else
			g_ptr_array_remove_index_fast(slices, i);
	}
	return kept;
}

const Slice *slices_longest(const GPtrArray *slices)
{
	const Slice *longest = NULL;

	for (guint i = 0; i < slices->len; i++) {
		const Slice *slice = slices->pdata[i];

		if (!longest || (COMPARE(!slice->summed, !longest->summed)
		                     ?: COMPARE(slice->duration_ns, longest->duration_ns)) > 0)
			longest = slice;
	}
	return longest;
}

/* Goes down the stacks for as long as two thirds of their weight stay together. It uses the array up. */
static void find_shared_function(GPtrArray *slices, uint64_t total, Cause *cause)
{
	cause->slice = slices_longest(slices);
	for (uint32_t level = 0; slices->len > 0; level++) {
		uint64_t weight = keep_majority(slices, level, true);

		if (slices->len == 0 || weight < total - total / 3)
			break;

		const Frame *frame = step_of(slices->pdata[0], level, false);
		bool is_all_kernel = ((const Frame *)step_of(slices->pdata[0], 0, false))->kernel;

		if (frame_is_landmark(frame) ||
		    (is_all_kernel && frame == path_landmark(((const Slice *)slices->pdata[0])->path))) {
			cause->under = frame;
			cause->slice = slices_longest(slices);
		}
		keep_majority(slices, level, false);
	}
}

/* By whichever way they came to that function. */
static uint64_t weight_beneath(const GPtrArray *slices, const Frame *frame)
{
	uint64_t weight = 0;

	for (guint i = 0; i < slices->len; i++) {
		const Slice *slice = slices->pdata[i];
		uint32_t level = 0;

		while (level < slice->path->depth && step_of(slice, level, true) != frame->function)
			level++;
		weight += level < slice->path->depth ? weight_of(slice) : 0;
	}
	return weight;
}

static Cause cause_of_running(const Explanation *explanation)
{
	Cause cause = {CAUSE_RUNNING, .ns = explanation->running_ns};
	g_autoptr(GPtrArray) samples = g_ptr_array_new();

	ARRAY_FOREACH (Slice, slice, explanation->slices) {
		if (slice->kind == SLICE_SAMPLE) {
			g_ptr_array_add(samples, slice);
			cause.all_samples += slice_count(slice);
		}
	}

	g_autoptr(GPtrArray) all = g_ptr_array_copy(samples, NULL, NULL);

	find_shared_function(samples, cause.all_samples, &cause);
	cause.samples = cause.under ? (guint)weight_beneath(all, cause.under) : 0;
	cause.slice = NULL;
	return cause;
}

/* What is waited in or, for a CPU, behind. */
static const char *subject_of(const Slice *slice)
{
	return slice->kind == SLICE_BLOCKED ? wait_name(slice->path) : slice->name ?: "";
}

/* The waits of one kind for the one thing that took longest. */
static uint64_t list_longest_waits(const Explanation *explanation, SliceKind kind, GPtrArray *waits)
{
	g_autoptr(GArray) sums = explanation_sums(explanation, kind);
	g_autoptr(GHashTable) times = g_hash_table_new(g_str_hash, g_str_equal);
	const char *longest = NULL;
	uint64_t longest_ns = 0;

	ARRAY_FOREACH (const SliceSum, sum, sums) {
		const char *subject = subject_of(sum->slices->pdata[0]);
		uint64_t ns = GPOINTER_TO_SIZE(g_hash_table_lookup(times, subject)) + sum->sum_ns;

		g_hash_table_insert(times, (char *)subject, GSIZE_TO_POINTER(ns));
		if (ns > longest_ns) {
			longest = subject;
			longest_ns = ns;
		}
	}
	ARRAY_FOREACH (const SliceSum, sum, sums)
		if (g_strcmp0(subject_of(sum->slices->pdata[0]), longest) == 0)
			g_ptr_array_extend(waits, sum->slices, NULL, NULL);
	return longest_ns;
}

Cause explanation_cause(const Explanation *explanation)
{
	uint64_t most_ns = MAX(MAX(explanation->running_ns, explanation->unsplit_ns),
	                       MAX(explanation->waiting_ns, explanation->blocked_ns));
	g_autoptr(GPtrArray) waits = g_ptr_array_new();
	Cause cause = {.ns = most_ns};

	if (most_ns == explanation->unsplit_ns && most_ns) {
		cause = cause_of_running(explanation);
		cause.kind = CAUSE_UNSPLIT;
		cause.ns = most_ns;
	} else if (most_ns == explanation->running_ns) {
		cause = cause_of_running(explanation);
	} else if (most_ns == explanation->waiting_ns) {
		cause.kind = CAUSE_WAITING;
		cause.ns = list_longest_waits(explanation, SLICE_WAITING, waits) ?: most_ns;
		cause.slice = slices_longest(waits);
	} else {
		cause.kind = CAUSE_BLOCKED;

		uint64_t total_ns = list_longest_waits(explanation, SLICE_BLOCKED, waits);
		g_autoptr(GPtrArray) all = g_ptr_array_copy(waits, NULL, NULL);

		find_shared_function(waits, total_ns, &cause);
		cause.ns = (cause.under ? weight_beneath(all, cause.under) : total_ns) ?: most_ns;
	}
	return cause;
}
