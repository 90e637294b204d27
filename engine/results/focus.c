#include "engine/results/focus.h"

#include "engine/results/snapshot.h"
#include "engine/system/arrays.h"

static bool includes(const Focus *focus, uint32_t pid, uint32_t tid, const char *name)
{
	return focus->tid ? tid == focus->tid : focus->pid ? pid == focus->pid : name == focus->name;
}

static bool includes_row(const Focus *focus, const RowKey *key)
{
	if (key->path)
		return includes(focus, key->path->pid, key->path->tid, key->path->thread);
	return !key->label || includes(focus, (uint64_t)key->item >> 32, (uint32_t)key->item, key->label);
}

static void divide(const Focus *focus, const GArray *rows, GArray *whole, GArray *part)
{
	Owner threads = profile_owner(PROFILE_THREADS);
	Owner leaks = profile_owner(PROFILE_LEAKS);

	ARRAY_FOREACH (const Row, row, rows) {
		const RowKey *key = &row->key;

		if (key->owner == threads || key->owner == leaks || key->owner == marked_leaks_owner() ||
		    key->metric == METRIC_LOST)
			g_array_append_vals(whole, row, 1);
		if (key->owner != threads || includes_row(focus, key))
			g_array_append_vals(part, row, 1);
	}
}

void focus_record(const Focus *focus, Recorder *whole, Recorder *part, Draft draft, uint64_t budget_bytes)
{
	Draft for_whole = draft_new(draft.time);
	Draft for_part = {draft.time, rows_new(), rows_new(), draft.slowest};

	divide(focus, draft.flows, for_whole.flows, for_part.flows);
	divide(focus, draft.gauges, for_whole.gauges, for_part.gauges);

	/* The first recorder would have the store release the paths that only the second is to keep. */
	G_GNUC_UNUSED g_autoptr(Interval) kept =
		interval_new((Interval){.rows = array_extend(draft.flows, draft.gauges)});

	g_array_unref(draft.gauges);
	recorder_add(part, for_part, budget_bytes / 2);
	recorder_add(whole, for_whole, budget_bytes);
}
