#include "tui/views/group_details.h"

#include "engine/export/units.h"
#include "tui/core/keymap.h"

#include <inttypes.h>

static const char *describe(const ProbeRow *row)
{
	return row->kind == ROW_GROUP  ? row->group.key->label
	       : row->kind == ROW_MORE ? "The groups that are not listed, taken together."
	                               : "Hits whose key could not be read, or that found no room. The probe's "
	                                 "own figures include them.";
}

/* As high as a point's details, so that the list stays put, unless the key needs more. */
int group_details_height(const ProbeRow *row, Area area)
{
	int usual = area.height >= 30 ? 8 : area.height >= 14 ? 3 : area.height >= 7 ? 1 : 0;
	return MAX(usual, MIN(wrapped_height(describe(row), area.width), area.height - 4));
}

void group_details_draw(const Pane *pane, const ProbeRow *row, Area area)
{
	const Group *group = &row->group;
	area_write(&area, row->kind == ROW_GROUP ? STYLE_STRONG : STYLE_TEXT, describe(row));
	g_autoptr(GString) text = g_string_new(NULL);
	g_string_printf(text, "%s hit%s, %s",
	                units_marked(units_exact(group->hits), probe_is_estimated(row->probe, false)).text,
	                group->hits == 1 ? "" : "s", units_share(group->hits, row->probe->hits).text);
	if (group->time_ns > 0 && row->probe->latency)
		g_string_append_printf(text, " · %s of the time",
		                       units_share(group->time_ns, row->probe->latency->total.sum).text);
	if (row->kind == ROW_GROUP)
		g_string_append_printf(text, " · group %zu of %u by %s", row->rank + 1, row->probe->groups->len,
		                       row->probe->by);
	area_write(&area, STYLE_GOOD, text->str);
	if (row->kind != ROW_GROUP || pane->console->viewing)
		return;
	g_string_printf(text, "%s makes it the condition; %s sorts; %s folds.",
	                key_for(pane->console, pane->view, "open"), key_for(pane->console, pane->view, "sort"),
	                key_for(pane->console, pane->view, "move left"));
	area_write(&area, STYLE_DIM, text->str);
}
