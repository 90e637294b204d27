/* Reads the kernel side's counters, and sorts them by owner: a probe's id, or one of the OWNER_ constants. */
#pragma once

#include "engine/tracer.h"

typedef struct Tallies Tallies;

/* One counter with its stripes still apart. */
typedef struct {
	struct tally_key key;
	struct tally tally;
} Reading;

/* The sum of the counts of one kind. */
uint64_t readings_count(const GArray *readings, enum tally_kind kind);

Tallies *tallies_new(Tracer *tracer);
void tallies_free(Tallies *tallies);

void tallies_read(Tallies *tallies);
/* Starts every counter again from zero. */
void tallies_clear(Tallies *tallies);

/* As last read: the hits on stacks whose frames found no room in the ring. A later hit can still bring them.
 */
uint64_t tallies_unnamed_stacks(const Tallies *tallies);
/* As last read: an owner's Readings other than stacks, or NULL. */
const GArray *tallies_of(const Tallies *tallies, uint16_t owner);
/* As last read: an owner's Stacks in their fixed order, with what they gained since `former`, which may be
 * NULL. */
GArray *tallies_stacks(Tallies *tallies, uint16_t owner, const GArray *former);
