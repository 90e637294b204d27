/* How a measure tells the accounts of cost where it takes the target's time. */
#pragma once

#include <stdint.h>

typedef enum {
	TRAP_UNMEASURED,
	TRAP_EMULATED,
	TRAP_STEPPED,
	TRAP_RETURN_PROBE,
} Trap;

typedef enum {
	COST_AT_ENTRY,
	COST_AT_RETURN,
	COST_ON_THE_WAY,
	COST_OUTSIDE_CALLS,
} CostPart;

/* One of the places at which a probe takes the target's time. */
typedef struct {
	uint32_t source; /* COST_SOURCE() */
	Trap trap;
	CostPart part;
} CostSite;
