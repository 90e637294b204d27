/* Turns the frame words of a stack into a Path. */
#pragma once

#include "engine/tracer.h"

typedef struct Namer Namer;

Namer *namer_new(Tracer *tracer);
void namer_free(Namer *namer);

/* Call while the process is still there, since its map of names may go with it. */
void namer_expect_generated_code(Namer *namer, uint32_t pid);
const Path *namer_path(Namer *namer, const struct stack_record *stack);
