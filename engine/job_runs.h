/* Fits jobs to the target, and starts them. Both give false while files are being read: ask again. */
#pragma once

#include "engine/jobs/job.h"
#include "engine/tracer.h"

/* Sets the tracer's verdicts on these Jobs. */
bool tracer_judge_jobs(Tracer *tracer, const GPtrArray *jobs);
/* All of it or, with a notice that says why, none. */
bool tracer_run_job(Tracer *tracer, const Job *job);
