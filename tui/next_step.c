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

/* What there is to see of a probe that has hits. */
static Hint step_for_hits(const Probe *probe)
{
	if (!probe_is_live(probe) || probe->hits == 0)
		return (Hint){0};
	if (probe->measures & MEASURE_EVENTS)
		return (Hint){"view timeline", "timeline"};
	return probe->kind == POINT_FUNCTION ? (Hint){"open", "source"} : (Hint){0};
}

static Hint step_for_point(const Probe *probe)
{
	return (Hint){"toggle", probe_is_live(probe)                    ? "detach"
	                        : probe && probe->state == PROBE_PAUSED ? "resume"
	                                                                : "attach"};
}

void next_steps_list(const Console *console, Hint steps[NEXT_STEPS_MAX + 1])
{
	const Snapshot *snapshot = console->whole;
	const Probe *probe = find_probe(snapshot, console->selected_id);
	bool in_probes = console->focus->view == &probes_view;
	bool is_sampled =
		in_probes && array_length(snapshot->profiles[PROFILE_CPU].stacks) && count_probes(snapshot) == 0;
	const Hint candidates[NEXT_STEPS_MAX] = {
		console->focus->view->placement == PLACEMENT_DIALOGUE ? (Hint){0} : step_for_target(snapshot),
		in_probes ? step_for_hits(probe) : (Hint){0},
		in_probes && console->selected_id ? step_for_point(probe) : (Hint){0},
		is_sampled ? (Hint){"view flame", "flame"} : (Hint){0},
		is_sampled && !snapshot->profiles[PROFILE_OFFCPU].on ? (Hint){"offcpu", "blocked"} : (Hint){0},
		is_sampled ? (Hint){"sort", "sort"} : (Hint){0},
	};
	for (size_t i = 0; i < NEXT_STEPS_MAX; i++)
		if (candidates[i].command)
			*steps++ = candidates[i];
	*steps = (Hint){0};
}
