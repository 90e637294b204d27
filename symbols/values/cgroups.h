/* Between the id of a cgroup (version 2), which is its folder's inode, and its path, such as `/system.slice`.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

bool cgroup_find_id(const char *path, uint64_t *id);
/* Searches all cgroups. NULL if it has gone, or is outside this namespace. The caller frees it. */
char *cgroup_find_path(uint64_t id);
