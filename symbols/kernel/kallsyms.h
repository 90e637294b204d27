/* The names of the running kernel's code, its modules' included. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define KALLSYMS_PATH "/proc/kallsyms"
/* What the kernel itself goes by, among its modules. */
#define KERNEL_MODULE "kernel"

typedef struct {
	uint64_t address; /* 0 for a user from whom addresses are hidden */
	const char *name;
	const char *module; /* interned */
} KernelSymbol;

/* Immutable. Code that is thrown away after booting is in it too. */
typedef struct {
	const KernelSymbol *symbols; /* by address; of several names for one, the usual one is first */
	size_t count;
	char *text;
} Kallsyms;

/* Empty if the file cannot be read. */
Kallsyms *kallsyms_read(const char *path);
void kallsyms_free(Kallsyms *kallsyms);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Kallsyms, kallsyms_free)

/* NULL for an address in no known code. */
const KernelSymbol *kallsyms_at(const Kallsyms *kallsyms, uint64_t address);
/* 0 if there is none. */
uint64_t kallsyms_address_of(const Kallsyms *kallsyms, const char *name);

/* Whether the code was generated at run time: a BPF program or a trampoline. */
bool kernel_symbol_is_generated(const KernelSymbol *symbol);
/* The function that a symbol is a clone or a part of, as `name` is of `name.isra.0`. The caller frees it. */
char *kernel_function_name(const char *symbol);
/* `ordinal` is 0 for a function without namesakes. The caller frees it. */
char *kernel_function_spec(const char *module, const char *name, uint32_t ordinal);

/* Changes when a module is loaded or unloaded. */
uint64_t kernel_modules_stamp(void);
/* Differs each time that the module is loaded; 0 while it is not. */
uint64_t kernel_module_stamp(const char *module);
