/* What the back ends for the kernel's points share. */
#pragma once

#include "engine/attach/kernel_backend.h"
#include "engine/kernel/attachments.h"
#include "engine/kernel/syscall_hooks.h"
#include "engine/kernel/values.h"

struct KernelProbes {
	KernelProbesOptions options;
	Attachments *attachments;
	SyscallHooks *syscalls;
	GError *syscalls_refusal; /* so that a glob does not have the verifier refuse them again for each point */
	KernelBtf *btf;
	uint32_t btf_edition; /* of the catalogue, when it was opened */
	KernelFrames *names;
	uint64_t skipped;         /* the hits that the kernel has skipped since the programs were loaded */
	uint64_t skipped_tracing; /* those of them that came while a process was being traced */
	uint64_t skipped_told;    /* the number in the latest warning */
};

KernelBtf *kernel_probes_btf(KernelProbes *probes, GError **error);
/* Makes the attachments, and with them the maps and the following of the target's threads. */
bool kernel_probes_start(KernelProbes *probes, GError **error);
/* Appends the CostSites of a probe with this hook. */
void kernel_hook_list_cost_sites(union hook hook, GArray *cost_sites);
