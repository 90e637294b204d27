/* The running kernel's own file with debug information, which few machines have. Used by one thread at a
 * time. */
#pragma once

#include "symbols/kernel/kallsyms.h"
#include "symbols/module/module.h"

typedef struct {
	Module *module;
	uint64_t slide; /* the running kernel's addresses less the file's */
} Vmlinux;

/* NULL unless a file with the running kernel's build id is in one of the usual places or in the directories.
 */
Vmlinux *vmlinux_open(const Kallsyms *kallsyms, const char *const *debug_directories);
void vmlinux_close(Vmlinux *vmlinux);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Vmlinux, vmlinux_close)
