#include "engine/stacks/own_cost.h"

/* The ways into the kernel from a breakpoint, a single step and a probe's trampoline. */
static const char *const TRAPS[] = {
	"asm_exc_int3",
	"asm_exc_debug",
	"uprobe_notify_resume",
	"uprobe_handle_trampoline",
	"__x64_sys_uretprobe",
	"__x64_sys_uprobe",
	"__ia32_sys_uretprobe",
	"__ia32_sys_uprobe",
	"__do_sys_uretprobe",
	"__do_sys_uprobe",
	"el0_dbg",
	"el0_brk64",
	"el0_softstp",
	NULL,
};

/* What these run is somebody else's work, whatever they interrupt. */
static bool is_interrupt(const char *name)
{
	return g_str_has_prefix(name, "asm_sysvec_") || g_str_equal(name, "asm_common_interrupt") ||
	       g_str_equal(name, "el1h_64_irq");
}

OwnCost own_cost_find(KernelFrames *kernel, const Programs *programs, const Links *links,
                      const __u64 *addresses, uint32_t count)
{
	bool has_user_probes = !links_are_empty(links);
	OwnCost cost = {0};
	uint32_t after_interrupt = 0;

	/* A retpoline has its target in the place of a return address, and the kernel unwinds no further. */
	if (count > 1 && strstr(kernel_frames_symbol(kernel, addresses[0]), "__x86_indirect_thunk_") &&
	    (programs_own_address(programs, addresses[1]) ||
	     (has_user_probes && strstr(kernel_frames_symbol(kernel, addresses[1]), "uprobe"))))
		return (OwnCost){0, count};
	for (uint32_t i = 0; i < count; i++) {
		uint64_t address = addresses[i] - (i > after_interrupt);
		const char *name = kernel_frames_symbol(kernel, address);

		if (has_user_probes && g_strv_contains(TRAPS, name))
			return (OwnCost){after_interrupt, count};
		if (programs_own_address(programs, address) ||
		    (i > 0 && cost.end == i && kernel_frames_is_glue(kernel, address)))
			cost = (OwnCost){after_interrupt, i + 1};
		if (is_interrupt(name))
			after_interrupt = i + 1;
	}
	return cost;
}
