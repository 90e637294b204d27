/*
 * The instructions of one function, found by following its control flow: through switch tables, into its
 * fragments and exception handlers, and into code that it shares with a neighbour. Data among the code is
 * left out.
 */
#pragma once

#include "symbols/module/module.h"
#include "symbols/processor/processor.h"

typedef enum {
	ROUTE_WITHIN,  /* a jump or branch stays in the body */
	ROUTE_DIRECT,  /* to the function at the instruction's target */
	ROUTE_LINKAGE, /* to another function, through `slot` */
	ROUTE_POINTER, /* to wherever a pointer says */
	ROUTE_UNKNOWN, /* to a computed address */
} Route;

typedef struct {
	Instruction instruction;
	Route route;   /* of a call, branch or jump */
	uint64_t slot; /* for ROUTE_LINKAGE */
} Step;

typedef struct {
	Module *module;
	uint64_t entry;
	GArray *steps;    /* Step, by address */
	GArray *run_into; /* uint64_t starts of the functions that it stops at, for want of a jump to them */
	GArray *parts;    /* the stretches of code that they lie in */
	bool incomplete;  /* some path leads into bytes that cannot be decoded, or the function is too large */
	bool meets_data;  /* it is the former */
	bool may_lack_fragments; /* it has many without names, and a jump that may lead to more */
	bool has_unknown_labels; /* a jump may land anywhere in it */
} Body;

Body *body_read(Module *module, uint64_t entry);

/* The same, but it ends wherever it would go on into what `is_function` takes for another function. */
typedef bool FunctionTest(Module *module, uint64_t address);
Body *body_read_until(Module *module, uint64_t entry, FunctionTest *is_function);

void body_free(Body *body);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Body, body_free)

static inline const Step *body_step(const Body *body, guint index)
{
	return &g_array_index(body->steps, Step, index);
}

/* The instruction that starts at an address; NULL if none does, or if another one covers that byte too. */
const Step *body_step_at(const Body *body, uint64_t address);

static inline const Step *body_step_after(const Body *body, const Step *step)
{
	return body_step_at(body, step->instruction.address + step->instruction.length);
}

/* Whether an address is any byte of one of its instructions. */
bool body_covers(const Body *body, uint64_t address);

/* Whether the function's own code jumps there directly, or else through a table or a label's address. */
bool body_jumps_to(const Body *body, uint64_t address);
bool body_dispatches_to(const Body *body, uint64_t address);
