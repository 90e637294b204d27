/* What the user searches a pane for: a part of a text, in either case, or a glob for all of it. */
#pragma once

#include "tui/screen/pen.h"

typedef struct Filter Filter;

Filter *filter_new(const char *text);
void filter_free(Filter *filter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Filter, filter_free)

const char *filter_text(const Filter *filter);
/* A NULL filter matches everything, and a NULL text nothing else. */
bool filter_matches(const Filter *filter, const char *text);

/* Writes a text with what the filter, which may be NULL, matched in it picked out. */
void filter_write(const Filter *filter, Pen *pen, Style style, const char *text);

bool is_glob(const char *text);
/* Whether all of the text up to `end` matches a pattern with *, ? and [a-z]. */
bool filter_glob_match(const char *pattern, const char *text, const char *end);
