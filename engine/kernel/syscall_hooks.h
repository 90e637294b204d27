/* The table from a system call's number to its probes' hooks, and the two links that serve all of them. */
#pragma once

#include "engine/programs/programs.h"
#include "symbols/kernel/syscalls.h"

typedef struct SyscallHooks SyscallHooks;

/* Loads the programs. The maps of kernel points must exist. */
SyscallHooks *syscall_hooks_new(Programs *programs, GError **error);
void syscall_hooks_free(SyscallHooks *hooks);

/* Keeps a slot of the call for a probe, and the links open. Holds are counted. False if there is no room. */
bool syscall_hooks_hold(SyscallHooks *hooks, const Syscall *call, uint16_t probe, GError **error);
void syscall_hooks_release(SyscallHooks *hooks, const Syscall *call, uint16_t probe);
/* For a probe that holds a slot. A hook that is all zero mutes it. */
void syscall_hooks_set(SyscallHooks *hooks, const Syscall *call, uint16_t probe, union hook hook);

/* Counts as lost the hits that wait for an exit which will not be seen, once tracing has ended. */
void syscall_hooks_give_up(const SyscallHooks *hooks);
/* How often the kernel has left out the entry's program because it was running already. */
uint64_t syscall_hooks_count_skipped(const SyscallHooks *hooks);
