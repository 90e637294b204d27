/* Makes a tracer's parts from the bottom up, and carries what each reports to the others that must know. */
#pragma once

#include "engine/tracer.h"

/* When nothing can be traced, it sets the obstacle and makes only the parts that need no privileges. */
void wiring_make_parts(Tracer *tracer);
void wiring_free_parts(Tracer *tracer);
