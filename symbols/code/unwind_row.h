/* How to find the caller's frame at an address, in the compact form that the kernel's unwinder follows. */
#pragma once

#include <stdint.h>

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
