/* What a tracer says and does about runtimes that generate code. For the files in this folder. */
#pragma once

#include "engine/tracer.h"

/* Puts the most pressing advice in a snapshot. */
void tracer_publish_advice(const Tracer *tracer, Snapshot *snapshot);
/* Makes a warning of all the advice that still stands. */
void tracer_warn_of_advice(const Tracer *tracer);
/* Starts jcmd for a Java process. A notice says how it went. */
void tracer_run_jcmd(Tracer *tracer, uint32_t pid);
