/* The places where a module's debug files may be, in the order in which they are tried. */
#pragma once

#include "symbols/module/module.h"

typedef struct DebugPaths DebugPaths;

/* An empty list. The module must outlive it. */
DebugPaths *debug_paths_new(const Module *module);
void debug_paths_free(DebugPaths *paths);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DebugPaths, debug_paths_free)

void debug_paths_add_by_build_id(DebugPaths *paths, const uint8_t *build_id, size_t length);
/* The places where gdb looks for a file of this name, and the top of each debug directory. */
void debug_paths_add_by_name(DebugPaths *paths, const char *name);
/* For the file that the debug file at `owner` refers to by this path, which may be relative. */
void debug_paths_add_shared(DebugPaths *paths, const char *owner, const char *name);
void debug_paths_put_first(DebugPaths *paths, const char *path);

size_t debug_paths_count(const DebugPaths *paths);
/* -1 if there is no regular file at that place. The caller frees `path`, either way. */
int debug_paths_open(const DebugPaths *paths, size_t index, char **path);
