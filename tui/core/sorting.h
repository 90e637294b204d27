/*
 * Sorts a pane's table by one of its columns. A view keeps its rows in its own order and gives only their
 * keys: a row's index is the view's, and its position is where the pane shows it. Figures sort largest first,
 * names alphabetically, and paths by their innermost function. Source, a path's frames, a tree of callers and
 * the list of values cannot be sorted.
 */
#pragma once

#include "tui/core/view.h"

/* More rows than this stay in the view's order, since sorting them would hold up the keys. */
#define SORTED_ROWS_MAX 50000

/* Negative if `a` is shown first. */
int sort_compare(Sort sort, SortKey a, SortKey b);
/* Puts the rows that `update` has just listed in order. */
void sorting_apply(Pane *pane);
/* Whether the user chose a column, and the rows are too many for it. */
bool sorting_is_suspended(const Pane *pane);

size_t pane_row_at(const Pane *pane, size_t position);
size_t pane_position_of(const Pane *pane, size_t row);
/* Its columns for this width, with the one that it is sorted by marked. */
Table pane_table(Pane *pane, int width);

/* Takes a column's title, "reverse", "off", or "" for the next column. */
bool sorting_choose(Pane *pane, const char *word, GError **error);
/* A click on the heading sorts by that column, or reverses it. */
void sorting_click(Pane *pane, int x);
void sorting_complete(Pane *pane, Completion *completion);
