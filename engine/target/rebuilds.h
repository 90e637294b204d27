/* Follows files that are known by their paths, when a build or an upgrade puts new ones there. */
#pragma once

#include "engine/host.h"
#include "engine/target/scope.h"

typedef struct Rebuilds Rebuilds;

/* Told of each new file once it has stopped changing. A new executable is the scope's by then. */
typedef void RebuildListener(void *data, Image *image);

Rebuilds *rebuilds_new(Host *host, Scope *scope, RebuildListener *listener, void *data);
void rebuilds_free(Rebuilds *rebuilds);
