/* Measures what this machine's traps cost, by probing functions of probetop's own that do nothing. */
#pragma once

#include "engine/attach/site_table.h"

/* All 0 if they could not be measured. */
typedef struct {
	uint64_t emulated_ns; /* a trap on an instruction that the kernel emulates */
	uint64_t stepped_ns;  /* on one that it single-steps */
	uint64_t return_probe_ns;
	/* The latency of a call that does nothing and starts with an emulated instruction. */
	uint64_t return_probe_floor_ns;
	uint64_t return_site_floor_ns;
} Calibration;

/* Takes a few milliseconds. */
Calibration calibration_run(Programs *programs, SiteTable *sites);
