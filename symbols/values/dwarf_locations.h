/* Translates DWARF's location expressions into Locations. */
#pragma once

#include "symbols/values/location.h"

#include <elfutils/libdw.h>

typedef struct {
	Module *module;
	Dwarf_Die function; /* the out-of-line one, which has the frame */
	uint64_t address;
	uint64_t site_address;
	bool at_entry;   /* of that function, where no frame is set up yet */
	bool first_view; /* of several states at this address, take the earliest: before any statement has run */
	bool is_for_tracing; /* back to the entry: the frame's address and entry values are given AS_AT_ENTRY */
} Whereabouts;

Location dwarf_locate(const Whereabouts *where, Dwarf_Die *variable);
/* The stack pointer as it was before the call, as a register and an offset. */
Piece dwarf_frame_address(const Whereabouts *where);
/* Whether its list of locations has an entry for the address. */
bool dwarf_is_located(const Whereabouts *where, Dwarf_Die *variable);
/* Whether it has no such list, so that whatever is said of it holds for the whole function. */
bool dwarf_has_home(Dwarf_Die *variable);

/* Whether a variable stays in the frame throughout, as all do in unoptimised code. */
bool dwarf_lives_in_frame(Dwarf_Die *variable);
