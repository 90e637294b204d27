/* Turns the frame words of a stack into a Path. */
#pragma once

#include "engine/tracer.h"

typedef struct Namer Namer;

Namer *namer_new(Tracer *tracer);
void namer_free(Namer *namer);

const Path *namer_path(Namer *namer, const struct stack_record *stack);
