/* A candidate site, and what has happened on the straight way to it from the place. */
#pragma once

#include "symbols/code/body.h"
#include "symbols/sites/sites.h"

typedef struct {
	const Body *body;
	const Step *step;
	bool is_entry;
	Site site;
	Trail trail;
	RegisterSet sure_pointers; /* they hold the address of a global, so following them is safe */
	bool frame_changed;
	bool return_touched;
} Approach;

/* Its step is NULL if no instruction starts there. */
Approach approach_from(const Body *body, uint64_t address, bool is_entry);
/* Moves past one instruction without asking where it may jump. */
bool approach_step_over(Approach *approach);
/* Moves to the next instruction, if that runs exactly when this one does, the function's own loops aside. */
bool approach_advance(Approach *approach, bool into_loops);
