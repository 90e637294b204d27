/* Names the kernel's part of a stack, without the frames that tracing itself put there. */
#pragma once

#include <linux/types.h>

#include "engine/results/store.h"

typedef struct KernelFrames KernelFrames;

/* Nothing is read until a frame has to be named. It borrows both arguments. */
KernelFrames *kernel_frames_new(Store *store, const char *const *debug_directories);
void kernel_frames_free(KernelFrames *namer);

/* Reads the symbols now. It does not touch the store, so any thread that has `namer` to itself may. */
void kernel_frames_read(KernelFrames *namer);

/* The name of the symbol that an address is in, until the next use of `namer`; "" if there is none. */
const char *kernel_frames_symbol(KernelFrames *namer, uint64_t address);
/* Whether it is in the code that leads from a tracepoint or a probed function to a BPF program. */
bool kernel_frames_is_glue(KernelFrames *namer, uint64_t address);

/*
 * Appends Frames for addresses as the kernel gives them: the first exact, the rest return addresses. False if
 * a return probe has hidden some.
 */
bool kernel_frames_append(KernelFrames *namer, const __u64 *addresses, size_t count, GPtrArray *frames);
/* Appends NAME or NAME+0xOFFSET; for an address in no known code, the number. */
void kernel_frames_append_symbol(KernelFrames *namer, uint64_t address, GString *out);
