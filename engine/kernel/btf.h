/* What the kernel and its modules say about their own functions and types. Used by one thread at a time. */
#pragma once

#include "symbols/point.h"
#include "symbols/values/type.h"

typedef struct KernelBtf KernelBtf;

/* NULL on a kernel without BTF. All that it hands out lasts as long as it does. */
KernelBtf *kernel_btf_open(void);
void kernel_btf_close(KernelBtf *btf);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KernelBtf, kernel_btf_close)

typedef struct {
	GArray *parameters; /* Member; the caller releases the array */
	Type *result;       /* NULL for void */
	bool is_variadic;
} Prototype;

/* These two are false for a function that is not described, or that cannot be told from a namesake. */
bool kernel_btf_prototype(KernelBtf *btf, const Point *function, Prototype *prototype);
/* Sets the point's signature and parameters, which last until the next call. */
bool kernel_btf_declare(KernelBtf *btf, Point *function);

/* From a spelling such as `const struct iovec *` or `pid_t`. NULL if it is not known. */
Type *kernel_btf_type_spelt(KernelBtf *btf, const char *spelling);
/* As a ValueScope's find_type(), among the kernel's types and those of a module, which may be NULL. */
Type *kernel_btf_type_named(KernelBtf *btf, const char *module, const char *name, GPtrArray *known);

/* How far a CPU's preemption count is from its run queue; 0 if it keeps none there. */
int64_t kernel_btf_preempt_count_offset(const KernelBtf *btf);
