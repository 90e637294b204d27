/*
 * The instructions that stand for one inlined call or one line, within the function that they were compiled
 * into, and the places where an execution of them begins.
 */
#pragma once

#include "symbols/code/body.h"
#include "symbols/dwarf/rows.h"
#include "symbols/point.h"

/* An out-of-line function, decoded. */
typedef struct {
	Module *module;
	Dwarf_Die unit;
	Body *body;
	const Rows *rows;
	GArray *instances; /* Instance */
} Routine;

/* Where the function around an address is entered, even from a cold part. */
bool routine_entry(Module *module, uint64_t address, uint64_t *entry);
/* The one around an address; NULL if its code cannot be decoded. Only one can be in use at a time. */
Routine *routine_read(Module *module, uint64_t address);
void routine_free(Routine *routine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Routine, routine_free)

#define NO_STEP G_MAXUINT

/* Steps go by their index in the body. */
guint routine_step_at(const Routine *routine, uint64_t address);
static inline const Instruction *routine_instruction(const Routine *routine, guint step)
{
	return &body_step(routine->body, step)->instruction;
}

/* The step that this one falls through to, and the one that it jumps to; either may be NO_STEP. */
void routine_successors(const Routine *routine, guint step, guint successors[2]);

typedef struct {
	const Routine *routine;
	PlaceKind kind;      /* of its places */
	bool *members;       /* by step */
	const void *frame;   /* the DIE of the function or instance that it is a call or a line of */
	SourcePosition line; /* for a line */
	uint32_t first_line; /* for a line: where its function is declared */
} Region;

Region *region_new(const Routine *routine, PlaceKind kind);
void region_free(Region *region);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Region, region_free)

/* Makes the code of an inlined instance part of the region. */
void region_include(Region *region, Dwarf_Die *instance);

/* Adds the Place for an execution that starts at a step, where gcc may have marked it. */
void region_add_start(const Region *region, guint step, bool is_marked, GArray *places);
/* Adds the Places for gcc's marks, given how many are at each step. */
void region_add_marked_starts(const Region *region, const guint *marks, GArray *places);
/* Where the compiler marks no starts: finds them from the flow of control, and adds their Places. */
void region_add_inferred_starts(const Region *region, GArray *places);
