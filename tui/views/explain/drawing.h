/* Draws an explained call: the lines that sum it up, and its waterfall. */
#pragma once

#include "engine/results/waterfall.h"
#include "tui/core/view.h"

/* How many lines explained_draw_summary() takes. */
int explained_summary_height(const SlowCall *call, int width);
/* Its sentence, the split of its time, and what it does not cover. It takes those lines off the area. */
void explained_draw_summary(Area *area, const SlowCall *call);
/* A bar with a colour for each of running, waiting and blocked. */
void explained_draw_split(Pen pen, const SlowCall *call);

void waterfall_set_columns(Table *table);
void waterfall_draw_row(const TableRow *line, const SlowCall *call, const WaterfallRow *row,
                        const Filter *filter);
/* The heading and the first rows, which keep to what is long or leads to the error if not all of them fit. */
void waterfall_draw_preview(Area area, const SlowCall *call);

/* Shows a call's waterfall in a pane's place. */
void waterfall_view_open(Pane *parent, const SlowCall *call);
