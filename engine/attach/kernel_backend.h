/* Attaches the kernel's functions and tracepoints. Nothing is loaded or read until the first one is. */
#pragma once

#include "engine/attach/backend.h"

typedef struct KernelProbes KernelProbes;

extern const Backend KERNEL_BACKEND;

KernelProbes *kernel_probes_new(Tracer *tracer);
/* After the probes and their plans. */
void kernel_probes_free(KernelProbes *probes);

/* Call at each refresh, and just before tracing begins: accounts for the hits that the kernel ran no program
 * for. */
void kernel_probes_refresh(KernelProbes *probes);
