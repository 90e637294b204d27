/* Reads the static markers that <sys/sdt.h> leaves in a file's notes. */
#pragma once

#include "symbols/module/module.h"
#include "symbols/point.h"

/* Adds a point for each marker, with all its sites. A detailed list gets their source lines too. */
void markers_add(PointList *list, Module *module, const char *obstacle);
