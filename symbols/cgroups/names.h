/*
 * The names that people know cgroups by, taken from their paths alone: `nginx.service`,
 * `docker:3f2a1b9c0d12`. A path is as /proc/PID/cgroup has it.
 */
#pragma once

#include <stdbool.h>

/*
 * The innermost container on the path or else its outermost systemd unit, followed by what the path has below
 * that. A path with neither is its own name. The caller frees it.
 */
char *cgroup_name(const char *path);
/* The path of that whole container or unit, or else the path itself. The caller frees it. */
char *cgroup_whole(const char *path);

/*
 * Whether the last part of a path is what was typed: a unit, with or without `.service`; a container by the
 * start of its id, with or without its runtime; or a Kubernetes pod as `pod:UID`.
 */
bool cgroup_answers_to(const char *path, const char *typed);
