/* The busy target of the endurance tests, and their dice. */
#pragma once

#include "tests/support/support.h"

/* Seeded from STRESS_SEED, or else by chance; the seed is printed. */
int roll(int sides);
#define ONE_OF(...) one_of(ARGV(__VA_ARGS__))
const char *one_of(const char *const *choices);

/* Waits until the fixture `toil` completes another round. */
void toil_await_round(Child *toil);
/* Ends it, and fails unless every round gave what an untraced run gives. */
void toil_finish_unharmed(Child *toil);
