/* Lists probe points without tracing, and so without privileges. */
#pragma once

#include "engine/engine.h"

/* A PointList of matches for each module that has any. Blocks. No match at all is an error. */
GPtrArray *listing_find(const TargetRequest *target, const char *spec, const char *const *debug_directories,
                        GError **error);
