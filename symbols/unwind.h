/* Call-frame information: as compact rows for the kernel's unwinder, and in full for stack copies. */
#pragma once

#include "symbols/module.h"

typedef enum {
	UNWIND_NONE,      /* no information covers this code */
	UNWIND_FROM_SP,   /* the frame address is the stack pointer plus cfa_offset */
	UNWIND_FROM_FP,   /* or the frame pointer plus cfa_offset */
	UNWIND_PLT,       /* x86-64 stubs: sp + 8, and 8 more once (pc & 15) >= cfa_offset */
	UNWIND_SIGNAL,    /* the kernel's signal frame is at the stack pointer */
	UNWIND_OUTERMOST, /* a thread's first frame */
	UNWIND_RARE,      /* only unwind_step() can follow it */
	UNWIND_LARGE,     /* as UNWIND_FROM_SP, but the saved registers' offsets count from sp - 8 */
	/*
	 * Go has called C. At sp + fp_offset is the goroutine, and at sp + return_offset how far below the top of
	 * its stack the frame is; without a goroutine, the frame's own address. cfa_offset is the frame's depth.
	 */
	UNWIND_GOROUTINE,
} UnwindKind;

/* Holds from its address to the next row's. */
typedef struct {
	uint32_t address;
	int32_t cfa_offset;
	int16_t fp_offset; /* of the caller's frame pointer from the frame address; 0: still in its register */
	int16_t return_offset; /* of the return address, likewise; 0: in the link register */
	uint8_t kind;          /* UnwindKind */
} UnwindRow;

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
