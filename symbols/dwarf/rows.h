/* A unit's line table as plain data. */
#pragma once

#include "symbols/dwarf/source.h"

/* Of several rows at one address, the last describes the instruction; the others mark statements without
 * code. */
typedef struct {
	uint64_t address;
	SourcePosition position;
	uint16_t column;
	bool is_statement;
} Row;

typedef struct {
	GArray *rows; /* Row, by address */
	/* Optimising gcc marks where each statement and inlined call begins, in every copy of it. */
	bool marks_statements;
} Rows;

/* Owned by the module, until it is asked for another unit's. */
const Rows *rows_of_unit(Module *module, Dwarf_Die *unit);

/* The row that describes the instruction at an address. Never NULL; its file may be. */
const Row *rows_describing(const Rows *rows, uint64_t address);
/* The rows at exactly this address, up to *end. */
const Row *rows_at(const Rows *rows, uint64_t address, const Row **end);

static inline bool row_is_on(const Row *row, SourcePosition position)
{
	return row->position.file == position.file && row->position.line == position.line;
}
