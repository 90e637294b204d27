#include "tui/views/estimates.h"

#include "engine/system/arrays.h"

static bool has_estimates(const Snapshot *snapshot, bool recent)
{
	ARRAY_FOREACH (const Probe, probe, snapshot->probes)
		if (probe_is_estimated(probe, recent))
			return true;
	return false;
}

Figure estimates_mark(const Pane *pane, const Probe *probe, Figure figure)
{
	bool recent = pane->console->recent_only;

	return units_marked(figure,
	                    probe ? probe_is_estimated(probe, recent) : has_estimates(pane->snapshot, recent));
}

int estimates_room(const Pane *pane)
{
	return has_estimates(pane->snapshot, false) ? 1 : 0;
}

void estimates_draw_caption(const Pane *pane, Pen *pen, const Probe *probe)
{
	bool recent = pane->console->recent_only;

	if (!probe && has_estimates(pane->snapshot, recent))
		pen_write(pen, STYLE_WARNING, " ~estimated ");
	if (probe && probe_is_estimated(probe, recent))
		pen_format(pen, STYLE_WARNING, " ~on %s ",
		           units_percent(probe_duty(pane->snapshot, probe, recent)).text);
}
