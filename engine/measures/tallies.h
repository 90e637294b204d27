/*
 * Drains the kernel side's counters. They are kept under an epoch, and each refresh begins a new one, so what
 * is read is what has happened since the last. An id is a probe's, or one of the OWNER_ constants.
 */
#pragma once

#include "engine/measures/groups.h"
#include "engine/stacks/stack_table.h"

typedef struct Tallies Tallies;

/* What one stripe of one counter has gained. */
typedef struct {
	struct tally_key key;
	struct tally tally;
	KnownStack *stack; /* for TALLY_STACK */
} Reading;

Tallies *tallies_new(Programs *programs, StackTable *stacks, GroupTable *groups, Store *store);
void tallies_free(Tallies *tallies);

/* Ends the epoch. tallies_read() then takes what was counted in it. */
void tallies_begin_epoch(Tallies *tallies);
void tallies_read(Tallies *tallies);
/* Adds one to a counter, as the kernel side would have. The next reading has it. */
void tallies_count(Tallies *tallies, uint16_t id, uint64_t group, enum tally_kind kind);
/* Drops all that has been counted. */
void tallies_clear(Tallies *tallies);

/* Since the last clear: the hits on stacks whose frames found no room in the ring. A hit soon after can still
 * bring them. */
uint64_t tallies_unnamed_stacks(const Tallies *tallies);
/* As last read: the Readings under an id, or NULL. */
const GArray *tallies_of(const Tallies *tallies, uint16_t id);
/* Appends those as an owner's rows, and as its groups'. With a probe, stacks are cut to its function. */
void tallies_add_rows(const Tallies *tallies, uint16_t id, Owner owner, const Probe *probe, GArray *rows);
