/* Finds where a file calls functions of the C library, and with which constant arguments. */
#pragma once

#include "symbols/module/module.h"

#define CALL_ARGUMENTS 6

typedef struct {
	const char *symbol; /* owned by the module; NULL if the callee has no name */
	uint64_t target;    /* 0 unless the callee is in the same file */
	uint8_t constants;  /* a bit for each argument that is known */
	uint64_t arguments[CALL_ARGUMENTS];
} LibraryCall;

/* Whether this is the shared C library, which offers these functions to others. */
bool library_is_libc(Module *module);
/* Whether a file imports one of these functions or, as a static program does, has it built in. */
bool library_is_used(Module *module, const char *const *symbols);

/* The uint64_t starts of the functions that seem to call one of these. */
GArray *library_find_callers(Module *module, const char *const *symbols);
/* A LibraryCall for each call and tail jump of the function that starts at an address. */
GArray *library_calls_in(Module *module, uint64_t function);

/* Whether it calls that function under any of its usual names, such as mmap64 and __memcpy_chk. */
bool library_call_is(const LibraryCall *call, const char *symbol);
/* Whether an argument, counted from 0, is a constant with all of these bits. */
bool library_call_has_flags(const LibraryCall *call, int argument, uint64_t flags);
