/*
 * Finds glibc's errno, which lies at a fixed distance from the thread pointer. The loader writes that
 * distance into a slot of the library; in a static program it is a constant. Code outside the library finds
 * it through its own slot for one of the library's functions, and the library's build id, read at each hit,
 * proves that this has led to the right file.
 *
 * The distance is taken from the code of __errno_location, and must agree with the library's thread-local
 * symbol. In a static program it comes from the symbol alone.
 */
#pragma once

#include "symbols/values/location.h"

/* What the offsets of a fetch of BUILTIN_ERRNO are. The anchor is that function, or else the site. */
typedef enum {
	ERRNO_ANCHOR_SLOT_AT, /* from the site; 0 within the library */
	ERRNO_BUILD_ID_AT,    /* from the anchor */
	ERRNO_BUILD_ID,       /* its first eight bytes */
	ERRNO_DISTANCE_AT,    /* from the anchor; 0 if the distance is a constant */
	ERRNO_DISTANCE,
} ErrnoPart;

/* For a probe at `site_address` of `module`. `libc` may be NULL. */
Piece libc_errno_locate(Module *module, uint64_t site_address, Module *libc);
