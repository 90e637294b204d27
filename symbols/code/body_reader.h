/* What the files that read a Body share. */
#pragma once

#include "symbols/code/body.h"

#define BODY_BYTES_MAX (8 << 20)

typedef enum {
	MARK_START = 1 << 0,
	MARK_INTERIOR = 1 << 1,
	MARK_JUMPED_TO = 1 << 2,
	MARK_DISPATCHED_TO = 1 << 3,
	MARK_FOLLOWED = 1 << 4,
} Mark;

typedef enum {
	PART_MAIN,
	PART_FRAGMENT,
	PART_BORROWED, /* another function's code, or code of unknown extent: only what is reached counts */
} PartKind;

typedef struct {
	uint64_t start;
	uint64_t end;
	PartKind kind;
	const uint8_t *bytes;
	uint8_t *marks; /* Marks, for each byte */
} Part;

typedef struct {
	Body *body;
	GArray *pending;           /* addresses still to be walked from */
	FunctionTest *is_function; /* or NULL */
	guint parts_with_handlers; /* so many have had their exception handlers queued */
	size_t bytes;
	size_t table_entries;
	bool calls;
} Reader;

/* body.c follows direct jumps. */
Part *body_part_of(const Body *body, uint64_t address);
Mark body_marks_at(const Body *body, uint64_t address);
void body_set_mark(const Body *body, uint64_t address, Mark mark);
Step *body_find_step(const Body *body, uint64_t address);
/* Whether decoding straight on from the nearest known instruction arrives exactly at the address. */
bool body_lines_up(const Body *body, uint64_t start, uint64_t address);
/* Whether an indirect jump has this route. */
bool body_has_route(const Body *body, Route wanted);
/* Whether another function starts there, and the body is to end at such. */
bool reader_stops_at(const Reader *reader, uint64_t address);
/* Makes an address part of the body, to be walked from. */
void reader_reach(Reader *reader, uint64_t address, Mark mark);

/* body_switches.c finds out where indirect jumps go. */
void reader_route_indirect_jumps(Reader *reader);

/* body_unreached.c finds what no jump shows the way to: exception handlers, and labels that data points at.
 */
void reader_fill_gaps(Reader *reader);
/* These two look in fragments that nothing else leads to. */
void reader_reach_handlers(Reader *reader);
void reader_reach_labels(Reader *reader);
bool body_may_lack_fragments(const Body *body);
