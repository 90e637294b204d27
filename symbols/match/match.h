/* Finds the points that a spec means. */
#pragma once

#include "symbols/module/module.h"
#include "symbols/spec/spec.h"

/* Whether a spec's module part (`libc`, `libc.so.6`, `./a.out`) means the file at this path. */
bool match_module(const char *wanted, const char *path);

/*
 * The matching points of one module, ignoring the spec's module part; an exact name costs one look-up.
 * Lines and addresses are made on demand from `module`. The result keeps `list` alive and may be empty.
 * NULL, with an error, when the spec is about this module but wrong: a line with no code, an address
 * inside an instruction.
 */
PointList *match_points(const Spec *spec, PointList *list, Module *module, GError **error);

/* The sentence for a spec that matched nothing in these PointLists: near names, or a stripped file's advice.
 */
char *match_explain_miss(const Spec *spec, const GPtrArray *lists);
