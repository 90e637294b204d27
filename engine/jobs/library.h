/* The jobs that there are: those built into the program, and the user's own, which take the place of
 * namesakes. */
#pragma once

#include "engine/jobs/job.h"

/* Every Job, by name, those with mistakes included. */
GPtrArray *jobs_list(void);
/* By its name or, with a slash, its file's path. One that has a mistake is an error. */
Job *job_find(const char *name, GError **error);
