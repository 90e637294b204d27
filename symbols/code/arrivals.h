/*
 * Finds ways into the middle of a function from outside it. Assembly has them: glibc's mempcpy jumps to the
 * second instruction of memmove, so a probe there would count both.
 */
#pragma once

#include "symbols/code/body.h"

/* Whether a far jump or a pointer anywhere in the module, or a neighbour's jump, may lead to the address. */
bool arrivals_possible(const Body *body, uint64_t address);
