#include "tui/next_step.h"

#include "engine/results/threads.h"
#include "engine/system/arrays.h"
#include "tui/views/views.h"

/* Below this share of one CPU, a target's time goes into waiting, which CPU samples do not show. */
#define IDLE_CPU 0.1

static Hint step_for_target(const Snapshot *snapshot)
{
	const Target *target = &snapshot->target;
	Load load = threads_load(snapshot, true);
	if (target->state == TARGET_HELD)
		return (Hint){"run", "start"};
	if (target->state == TARGET_ENDED && target->kind == TARGET_COMMAND)
		return (Hint){"run", "run again"};
	if (target->state == TARGET_ENDED || target->state == TARGET_FAILED)
		return (Hint){"target", "target"};
	if (load.is_known && load.cpu < IDLE_CPU && !snapshot->profiles[PROFILE_OFFCPU].stacks &&
	    count_probes(snapshot) == 0)
		return (Hint){"offcpu", "where it blocks"};
	return (Hint){0};
}

/* What there is to see of the selected point, now that it has been measured or before it is. */
static Hint step_for_point(const Console *console)
{
	const Probe *probe = find_probe(console->whole, console->selected_id);
	if (probe && probe->state == PROBE_PAUSED)
		return (Hint){"toggle", "resume"};
	if (!probe_is_live(probe))
		return console->selected_id ? (Hint){"toggle", "attach"} : (Hint){0};
	if (probe->hits && probe->measures & MEASURE_EVENTS)
		return (Hint){"view timeline", "timeline"};
	if (probe->hits && probe->kind == POINT_FUNCTION)
		return (Hint){"open", "source"};
	return (Hint){"toggle", "detach"};
}

void next_steps_list(const Console *console, Hint steps[NEXT_STEPS_MAX + 1])
{
	const Snapshot *snapshot = console->whole;
	bool in_probes = console->focus->view == &probes_view;
	bool is_sampled =
		in_probes && array_length(snapshot->profiles[PROFILE_CPU].stacks) && count_probes(snapshot) == 0;
	const Hint candidates[NEXT_STEPS_MAX] = {
		console->focus->view->placement == PLACEMENT_DIALOGUE ? (Hint){0} : step_for_target(snapshot),
		in_probes ? step_for_point(console) : (Hint){0},
		is_sampled ? (Hint){"view flame", "flame"} : (Hint){0},
		is_sampled ? (Hint){"sort", "sort"} : (Hint){0},
	};
	for (size_t i = 0; i < NEXT_STEPS_MAX; i++)
		if (candidates[i].command)
			*steps++ = candidates[i];
	*steps = (Hint){0};
}
