/*
 * Follows a function's first instructions along one path, and notes where each byte that they move came from.
 * That turns a location that holds a little after the entry into one that holds at the entry.
 */
#pragma once

#include "symbols/values/location.h"

/* Added to a register's number, in a location to be traced, for the value that it had at the entry. */
#define AS_AT_ENTRY 128

typedef struct Prologue Prologue;

/* Goes some way past `body`, the address at which the function's first statement begins. */
Prologue *prologue_follow(Module *module, uint64_t entry, uint64_t body, bool has_frame);
void prologue_free(Prologue *prologue);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Prologue, prologue_free)

/* Step N is the state before the Nth instruction on the path. There is always a step 0. */
guint prologue_step_count(const Prologue *prologue);
uint64_t prologue_step_address(const Prologue *prologue, guint step);
/* The step at which the first statement begins; or, if the path misses it, the first past any padding. */
guint prologue_body_step(const Prologue *prologue);
/* Whether the stack pointer has by then got the value that it keeps for the rest of the function. */
bool prologue_completes_frame(const Prologue *prologue);

/* Whether the path reads the register or stack slot that a piece is in, or is reached through, at the entry.
 */
bool prologue_reads(const Prologue *prologue, const Piece *piece);
/* The registers whose values from the entry it stores through. */
RegisterSet prologue_stores_through(const Prologue *prologue);

/* Corrects a location for a step that counts from the stack pointer of the finished frame, as LLVM's do. */
void prologue_anchor(Prologue *prologue, guint step, Location *location);

typedef struct {
	Location location;
	bool is_late; /* it rests on a statement of the body, which might as well be an assignment */
} Origin;

/*
 * Where the `size` bytes that are at `location` at some step were at the entry. A home is a location that is
 * given for the whole function, so that the bytes may arrive there later.
 */
Origin prologue_trace(Prologue *prologue, guint step, const Location *location, uint64_t size, bool is_home);
