/* Has the kernel side add each process that enters a cgroup to the target, and take out each that leaves. */
#pragma once

#include "engine/programs/programs.h"

typedef struct CgroupWatch CgroupWatch;

/* Those that are in it already are the caller's to add. */
CgroupWatch *cgroup_watch_new(Programs *programs, const char *path, GError **error);
void cgroup_watch_free(CgroupWatch *watch);
