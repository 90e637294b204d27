/* The cgroups of the version 2 hierarchy. A cgroup's id is its folder's inode. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The path of the one cgroup that a path, a unit or a container's id means. The caller frees it. */
char *cgroup_resolve(const char *typed, GError **error);

bool cgroup_find_id(const char *path, uint64_t *id);
/* Searches all cgroups. NULL if it has gone, or is outside this namespace. The caller frees it. */
char *cgroup_find_path(uint64_t id);
/* The names of the units and containers that there are, escaped. */
GPtrArray *cgroup_list_names(void);
/* The uint32_t pids of the processes in a cgroup and beneath it. */
GArray *cgroup_list_processes(const char *path);
