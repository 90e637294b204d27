/* Finds the implementation that an indirect function (an IFUNC, such as strlen) stands for in the target. */
#pragma once

#include "engine/attach/placement.h"

/* Appends the uint64_t addresses, in the same file, that calls go to in place of a resolver's. */
bool indirect_resolve(const Placement *placement, Image *image, uint64_t resolver, GArray *addresses,
                      GError **error);

/* A point's Places, with a PLACE_ENTRY for each implementation instead of each PLACE_RESOLVER. */
GArray *indirect_resolve_places(const Placement *placement, Image *image, const Point *point, GError **error);

/* A note for a point whose implementations serve another name too; otherwise NULL. The caller frees it. */
char *indirect_caveat(Image *image, const Point *point);
