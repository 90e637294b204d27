/* The unwind rules of Go's code, which its call-frame records give in part, and wrongly where stacks change.
 */
#pragma once

#include "symbols/code/unwind_row.h"
#include "symbols/module/module.h"

/* The row, without its address, of a function whose stack pointer has dropped by `depth` since its entry. */
UnwindRow go_frame_row(uint32_t depth);

/* Appends the Landmarks of the runtime's functions that begin a stack, or switch to another. */
void go_frames_add_landmarks(Module *module, GArray *landmarks);
