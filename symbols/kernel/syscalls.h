/* The system calls of this processor: their numbers, their names, and their points. */
#pragma once

#include "symbols/kernel/tracepoint.h"

#define SYSCALL_PREFIX "syscall:"

/* In place of a number, for the points that take the calls which have no name. */
enum {
	SYSCALL_UNKNOWN = -1,
	SYSCALL_COMPAT = -2, /* of the 32-bit interface, whose numbers mean other calls */
};

typedef struct {
	const char *name; /* as the manual and strace have it */
	int number;
} Syscall;

/* All of them, each once, ending in one without a name. */
const Syscall *syscalls_all(void);
const Syscall *syscall_of_point(const Point *point);
bool syscall_never_returns(const Syscall *call);

/* The tracepoint whose fields are its arguments. NULL if this kernel has none, or `tracefs` is -1. */
Tracepoint *syscall_read_entry(int tracefs, const Syscall *call);

/* Those that a glob matches, or that tracefs knows by this name. With a `tracefs` they have signatures. */
PointList *syscalls_list(int tracefs, const char *pattern);
