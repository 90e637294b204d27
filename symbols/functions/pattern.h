/* Compares the names of functions with what users type for them. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Prepared once for many comparisons. */
typedef struct NamePattern NamePattern;

/* Without `glob`, * and ? stand for themselves, as in `operator*`. */
NamePattern *name_pattern_new(const char *text, bool glob);
void name_pattern_free(NamePattern *pattern);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NamePattern, name_pattern_free)

/* The pattern may leave out outer scopes, template arguments and parameters. */
bool name_pattern_matches(NamePattern *pattern, const char *name);
