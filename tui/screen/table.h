/* Aligned columns that give way, least important first, as a pane narrows. */
#pragma once

#include "tui/screen/pen.h"

#define TABLE_COLUMNS_MAX 16

typedef struct {
	const char *title;
	int width; /* at least */
	int grow;  /* its part of the spare room */
	int limit; /* it grows no wider; 0 for no limit */
	int drop;  /* when room is short the highest goes first; 0 always stays */
	bool right_aligned;
	bool hidden;
	const char *mark; /* beside the title of the column that the rows are sorted by; or NULL */
} Column;

typedef struct {
	Column columns[TABLE_COLUMNS_MAX];
	size_t count;
	size_t usual; /* the column that the view's own order goes by */
} Table;

/* One line of a table. `line` is all of it, for a row that has no columns. */
typedef struct {
	const Table *table;
	Pen line;
} TableRow;

/* Copies the columns, so that the view may then hide or retitle some. */
void table_set(Table *table, const Column *columns, size_t count);
/* Settles each column's width, and hides those for which there is no room. */
void table_fit(Table *table, int width);
void table_draw_heading(const Table *table, Pen line);

/* The pen of a hidden column has no room. */
Pen row_pen(const TableRow *row, size_t column);
void row_write(const TableRow *row, size_t column, Style style, const char *text);
