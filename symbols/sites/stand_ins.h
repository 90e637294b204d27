/*
 * Finds instructions that stand in for a return, which x86-64 must single-step: a jump shortly before it, or
 * an instruction shortly after the call. Each comes with the way to get the registers as they are at the
 * return.
 */
#pragma once

#include "symbols/code/trail.h"

typedef enum {
	STAND_IN_AFTER_CALL,
	STAND_IN_BYPASS, /* a jump that reaches such an instruction without the call */
	STAND_IN_IF_TAKEN,
	STAND_IN_UNLESS_TAKEN,
} StandInKind;

#define STAND_IN_RESTORES 10

typedef struct {
	int8_t number;
	Content from; /* in terms of the registers at the stand-in */
} Restore;

typedef struct {
	StandInKind kind;
	uint64_t address;
	bool emulated;
	TakenWhen leads_when;    /* of a jump before the return */
	uint64_t return_address; /* of the call that it follows */
	int32_t stack_offset;    /* from the stack pointer there to the one that the function was entered with */
	uint8_t restore_count;
	Restore restores[STAND_IN_RESTORES];
} StandIn;

/*
 * Appends the StandIns that are exact for some of a function's returns, and takes those out of `returns`, an
 * array of addresses.
 */
void stand_ins_before_returns(Module *module, uint64_t entry, GArray *returns, GArray *stand_ins);

/* What is read when a function returns. */
typedef struct {
	uint8_t bytes[REGISTER_COUNT]; /* how many of each register's */
	bool memory;
} ResultNeeds;

typedef struct {
	ResultNeeds result;
	bool avoids_calls; /* as SITE_AVOIDS_CALLS */
	/* Whether a jump has proved to be taken too often to carry a probe. */
	bool (*is_too_busy)(const void *data, uint64_t jump);
	const void *data;
} CallerNeeds;

/* Whether the file shows only direct calls of a function, and few enough. This decodes nothing else. */
bool stand_ins_know_callers(Module *module, uint64_t entry);
/* For such a function, the StandIns after all of its calls, with their bypasses. NULL if a call has none. */
GArray *stand_ins_after_calls(Module *module, uint64_t entry, const CallerNeeds *needs);
