/* The engine's side of the one table of open calls, which bpf/calls.h fills. */
#pragma once

#include "engine/programs/programs.h"

typedef struct {
	uint32_t kinds; /* a bit for each enum open_kind to look at */
	bool takes_all;
	/* Otherwise a call stays while its process exists and this, unless it is NULL, says so. */
	bool (*may_end)(void *data, const struct call_key *key, const void *call);
	bool checks_processes; /* `may_end` does, so the sweep need not */
	/* Told of each call that was taken, which the kernel side will then not close. May be NULL. */
	void (*on_taken)(void *data, const struct call_key *key, const void *call);
	void *data;
} CallSweep;

/* Takes out the calls that can no longer end. */
void call_table_sweep(const Programs *programs, CallSweep sweep);
bool call_table_has(const Programs *programs, enum open_kind kind);
/* Gives a span's probe back the room that it took. */
void call_table_refund_span(const Programs *programs, const struct call *span);
/* Counts all open calls, spans and allocations as lost, for when some of their ends may have been. */
void call_table_give_up(Programs *programs);
