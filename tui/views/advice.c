#include "tui/views/advice.h"

#include "tui/views/parts.h"

static char *describe_advice(const Snapshot *snapshot)
{
	bool is_offered = snapshot->java_pid && !snapshot->finished && snapshot->target.state != TARGET_ENDED;
	return g_strconcat(snapshot->advice, is_offered ? ", or type :jcmd" : NULL, NULL);
}

int advice_height(Pane *pane, Area area)
{
	g_autofree char *text = describe_advice(pane->snapshot);
	return wrapped_height(text, area.width);
}

void advice_draw(Pane *pane, Area area)
{
	g_autofree char *text = describe_advice(pane->snapshot);
	area_write(&area, STYLE_WARNING, text);
}
