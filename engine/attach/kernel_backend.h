/* Attaches the kernel's functions, tracepoints and system calls. Nothing is loaded or read until the first
 * one is. */
#pragma once

#include "engine/attach/backend.h"
#include "engine/client/notices.h"
#include "engine/kernel/catalogue.h"
#include "engine/programs/closer.h"
#include "engine/tracee/run_state.h"

typedef struct KernelProbes KernelProbes;

typedef struct {
	Programs *programs;
	Closer *closer;
	KernelCatalogue *catalogue;
	Plans *plans;
	Store *store;
	Notices *notices;
	const RunState *run;
} KernelProbesOptions;

KernelProbes *kernel_probes_new(KernelProbesOptions options);
/* After the probes and their plans. */
void kernel_probes_free(KernelProbes *probes);

Backend kernel_backend(KernelProbes *probes);
/* As values_plan(), for the first place of one of the kernel's points and with its default values. */
ValuePlan *kernel_probes_plan(KernelProbes *probes, const Point *point, const Spec *spec, GError **error);
/* Its changes take effect at once, so it has no commit. */
Backend syscall_backend(KernelProbes *probes);

/* Call at each refresh, and just before tracing begins: accounts for the hits that the kernel ran no program
 * for. */
void kernel_probes_refresh(KernelProbes *probes);
/* Lets the kernel side tell an interrupt from the task that it has interrupted. Attaching does this by
 * itself. */
void kernel_probes_tell_interrupts(KernelProbes *probes);
