/* Call-frame information: as compact rows for the kernel's unwinder, and in full for stack copies. */
#pragma once

#include "symbols/code/unwind_row.h"
#include "symbols/module/module.h"

/* UnwindRows by address, equal neighbours merged, gaps and the end marked UNWIND_NONE. May be empty. */
GArray *unwind_rows_build(Module *module);

/* Whether the row for an address is other than UNWIND_NONE. */
bool unwind_has_rule(Module *module, uint64_t address);
/* Whether, in code without a rule, the frame pointer is known to lead to the direct caller. */
bool unwind_keeps_frame_pointer(Module *module, uint64_t address);

#define UNWIND_REGISTERS 32

/* One frame's registers, by DWARF number. */
typedef struct {
	uint64_t values[UNWIND_REGISTERS];
	uint32_t known; /* a bit for each */
	uint64_t pc;
	bool pc_is_exact; /* not a return address: the first frame, or one that a signal interrupted */
} UnwindState;

typedef bool UnwindRead(void *context, uint64_t address, uint64_t *word);

typedef enum {
	STEP_DONE,
	STEP_OUTERMOST,
	STEP_NO_RULE,    /* no information, and the frame pointer leads nowhere */
	STEP_UNREADABLE, /* `read` refused */
} UnwindStep;

/* Turns a frame's state into its caller's. Without a module or a rule it follows the frame pointer. */
UnwindStep unwind_step(Module *module, uint64_t bias, UnwindState *state, UnwindRead *read, void *context);
