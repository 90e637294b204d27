/* Carries out requests to attach and detach: from specs to probes, now and in files that are loaded later. */
#pragma once

#include "engine/tracer.h"

typedef struct Requests Requests;

Requests *requests_new(Tracer *tracer);
void requests_free(Requests *requests);

/* Each gives false, having changed nothing, while files are still being read: ask again. Errors become
 * notices. */
bool requests_attach(Requests *requests, const char *const *specs, Measures measures, AttachFlags flags);
bool requests_detach(Requests *requests, const char *const *specs, Measures measures);

/* Applies earlier requests to the files that have joined the target since. False while some are being read.
 */
bool requests_catch_up(Requests *requests);
