/* How far the tracing of one target has got. The tracer writes it, and its parts only read it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
	bool has_begun;    /* hits have been allowed to count */
	bool has_measured; /* a measure has been on while the target ran */
	bool finished;
	uint64_t started_ns; /* of the results, so it moves when they are cleared */
	uint64_t refreshed_ns;
} RunState;
