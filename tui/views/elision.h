/*
 * Fits call paths on one line each, leaving out what they share and keeping where they differ. A template's
 * arguments become `<…>` unless they tell rows apart, and a function that calls itself three or more deep
 * becomes `walk×12`. Parameters, file or line are added where rows differ only in those.
 */
#pragma once

#include "engine/results/path_key.h"
#include "tui/screen/pen.h"

typedef struct {
	Path path;
	const char *ending; /* follows the innermost function; or NULL */
	uint32_t focus;     /* the frame that matters most; those that it calls show only where paths differ */
} ListedPath;

typedef struct {
	PathDetail detail; /* what tells the paths apart */
	bool with_lines;   /* on every frame, and not only where the line is the difference */
	int columns;
	int shift;           /* above 0, paths are whole, and scrolled by so much towards their outer end */
	size_t first_number; /* of the first path, for those that only a number can tell apart */
} ElisionOptions;

typedef struct {
	char *text;
	Style style;
} Piece;

/* For each path, a GArray of the Pieces of its line. Given room for a number, no two lines are the same. */
GPtrArray *elide_paths(const ListedPath *paths, size_t count, const ElisionOptions *options);
