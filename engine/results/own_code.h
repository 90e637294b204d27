/* Tells the user's own code from the kernel, the libraries and the wrappers around it. */
#pragma once

#include "engine/results/snapshot.h"

typedef enum {
	ROLE_OWN,
	ROLE_LIBRARY, /* a shared one that comes without its sources */
	ROLE_RUNTIME, /* of C, C++, Rust or Go, wherever it was linked or inlined */
	ROLE_KERNEL,
	ROLE_KERNEL_ENTRY, /* the way in, before a system call, a fault or a kernel thread's work begins */
	ROLE_SCHEDULER,    /* the way to sleep, which all waits share */
} FrameRole;

FrameRole frame_role(const Frame *frame);
/* Whether all that its function does is to start a process or a thread. */
bool frame_only_starts(const Frame *frame);
/* Whether it is interpreted, and neither of the language's own library nor of an installed package. */
bool frame_is_of_application(const Frame *frame);

/* The index of the innermost frame that the user is likely to have written; 0 if the path is empty. */
uint32_t path_first_own_frame(const Path *path, const Target *target);
