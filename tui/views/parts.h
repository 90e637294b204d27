/* Pieces that several views draw. */
#pragma once

#include "tui/views/view.h"

/* "dict.c:521", or else the module; NULL if neither is known. The caller frees it. */
char *describe_place(const char *file, uint32_t line, const char *module);
/* "last 2 s" or "since start", for a caption. */
void draw_window(const Pane *pane, Pen *pen);
/* For the caption of a view that follows its last row: whether it does just now. */
void draw_following(const Pane *pane, Pen *pen);
/* The count and share of a whole, and a bar, in three columns from the first on. */
void draw_share(const Row *row, size_t first_column, uint64_t count, uint64_t whole);
Style frame_style(const Frame *frame);

/* Why nothing is being measured at all, as a hint for an empty pane; NULL if that is not the cause. */
char *explain_idle(const Pane *pane);
