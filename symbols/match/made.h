/* Points that are in no list until a spec asks for them. Each adds to `out`, or explains why it cannot. */
#pragma once

#include "symbols/module/module.h"
#include "symbols/spec/spec.h"

bool address_point_add(PointList *out, Module *module, uint64_t address, GError **error);
bool line_points_add(PointList *out, Module *module, const char *file, uint32_t line, GError **error);
