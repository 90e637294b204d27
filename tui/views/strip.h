/* The history strip under the header: how busy the selected probe or measure was over time. */
#pragma once

#include "engine/results/activity.h"
#include "tui/core/view.h"

typedef struct Strip Strip;

Strip *strip_new(void);
void strip_free(Strip *strip);

/* What the strip is about just now, until the next call. NULL, with the reason, if it has no periods. */
const Activity *strip_activity(Console *console, GError **error);

/* Takes its lines off the top of the area; none if nothing is measured or the screen is too low. */
void strip_draw(Console *console, Area *area);
/* Shows the time that was clicked on. False if the click was not on the strip. */
bool strip_click(Console *console, int x, int y);
