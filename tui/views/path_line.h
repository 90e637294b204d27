/* A call path on one line, from the outermost function to the innermost. */
#pragma once

#include "engine/results/store.h"
#include "tui/screen/filter.h"

typedef struct {
	const Filter *filter; /* whose matches are picked out; or NULL */
	const char *ending;   /* follows the innermost function; or NULL */
	bool with_lines;
	int shift; /* columns to scroll towards the outermost function */
} PathLine;

/* What does not fit is cut from the outer end. The options may be NULL. */
void path_line_draw(Pen *pen, const Path *path, const PathLine *options);
/* The function without its parameters, and with the line if that is wanted. The caller frees it. */
char *frame_label(const Frame *frame, bool with_line);
