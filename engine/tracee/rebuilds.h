/* Follows files that are known by their paths, when a build or an upgrade puts new ones there. */
#pragma once

#include "engine/client/notices.h"
#include "engine/target/scope.h"

typedef struct Rebuilds Rebuilds;

/* Told of each new file once it has stopped changing. A new executable is the scope's by then. */
typedef void RebuildListener(void *data, Image *image);

Rebuilds *rebuilds_new(GMainContext *context, Notices *notices, Scope *scope, RebuildListener *listener,
                       void *data);
void rebuilds_free(Rebuilds *rebuilds);

/* Tells the user of the files that have been replaced. Call once the probes are in the new ones. */
void rebuilds_announce(Rebuilds *rebuilds);
