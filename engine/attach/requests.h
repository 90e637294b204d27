/* Carries out requests to attach and detach: from specs to probes, now and in files that are loaded later. */
#pragma once

#include "engine/attach/probe_table.h"
#include "engine/client/notices.h"
#include "engine/client/options.h"
#include "engine/kernel/catalogue.h"

typedef struct Requests Requests;

typedef struct {
	ProbeTable *probes;
	Scope *scope;
	const KernelCatalogue *kernel;
	const Target *target;
	const RunState *run;
	Store *store;
	Notices *notices;
	bool browsing;
	/* Told that probes have been attached or detached; `are_first` if none was attached before. */
	void (*on_change)(void *data, bool are_first);
	void *data;
} RequestsOptions;

Requests *requests_new(RequestsOptions options);
void requests_free(Requests *requests);

/* Each gives false, having changed nothing, while files are still being read: ask again. Errors become
 * notices. */
bool requests_attach(Requests *requests, const char *const *specs, Measures measures, AttachFlags flags,
                     const char *probe_id);
bool requests_detach(Requests *requests, const char *const *specs, Measures measures);

void requests_detach_probe(Requests *requests, const char *probe_id, Measures measures);
/* Applies earlier requests to the files that have joined the target since. False while some are being read.
 */
bool requests_catch_up(Requests *requests);
