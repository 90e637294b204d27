#include "engine/results/slowest.h"

#include "engine/system/arrays.h"

static int compare_calls(const void *left, const void *right)
{
	const Event *a = &(*(const SlowCall *const *)left)->event;
	const Event *b = &(*(const SlowCall *const *)right)->event;

	return COMPARE(b->duration_ns, a->duration_ns) ?: COMPARE(a->time_ns, b->time_ns);
}

/* An owner of 0 stands for any. */
static void add_calls(SlowestCalls *slowest, const GArray *calls, Owner owner, const GroupKey *group)
{
	guint count = 0;

	ARRAY_FOREACH (const SlowCall, call, calls) {
		if (owner && call->owner != owner)
			continue;
		if (++count == SLOW_CALLS_KEPT)
			slowest->unsure_ns = MAX(slowest->unsure_ns, call->event.duration_ns);
		if (!group || g_strcmp0(call->event.group, group->json) == 0)
			g_ptr_array_add(slowest->calls, (void *)call);
	}
}

SlowestCalls slowest_calls(const Snapshot *snapshot, const Probe *probe, const GroupKey *group, guint most)
{
	SlowestCalls slowest = {g_ptr_array_new(), 0};

	if (!probe || !probe->latency)
		return slowest;

	Owner owner = probe_owner(probe);

	for (guint i = 0; i < history_size(snapshot->history); i++)
		add_calls(&slowest, ((const Interval *)snapshot->history->pdata[i])->slowest, owner, group);
	if (!slowest.calls->len)
		add_calls(&slowest, probe->latency->slowest, 0, NULL);
	g_ptr_array_sort(slowest.calls, compare_calls);
	g_ptr_array_set_size(slowest.calls, (int)MIN(slowest.calls->len, most));
	return slowest;
}
