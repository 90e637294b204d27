#include "tui/screen/table.h"

#define GAP 1

void table_set(Table *table, const Column *columns, size_t count)
{
	g_assert(count <= TABLE_COLUMNS_MAX);
	memcpy(table->columns, columns, count * sizeof *columns);
	table->count = count;
}

static int table_width(const Table *table)
{
	int width = -GAP;
	for (size_t i = 0; i < table->count; i++)
		if (!table->columns[i].hidden)
			width += table->columns[i].width + GAP;
	return width;
}

static bool drop_column(Table *table)
{
	Column *least = NULL;
	for (Column *column = table->columns; column < table->columns + table->count; column++)
		if (!column->hidden && column->drop > (least ? least->drop : 0))
			least = column;
	if (least)
		least->hidden = true;
	return least;
}

void table_fit(Table *table, int width)
{
	while (table_width(table) > width && drop_column(table))
		continue;
	int spare = width - table_width(table);
	for (int before = 0; spare > 0 && spare != before;) {
		before = spare;
		for (Column *column = table->columns; column < table->columns + table->count; column++) {
			int headroom = column->limit ? MAX(column->limit - column->width, 0) : spare;
			int more = column->hidden ? 0 : MIN(column->grow, MIN(headroom, spare));
			column->width += more;
			spare -= more;
		}
	}
}

void table_draw_heading(const Table *table, Pen line)
{
	for (size_t i = 0; i < table->count; i++) {
		const Column *column = &table->columns[i];
		Pen pen = row_pen(&(TableRow){table, line}, i);
		/* The mark may stand in the gap beside the column. */
		if (column->mark && !column->hidden)
			*(column->right_aligned ? &pen.x : &pen.end) += column->right_aligned ? -GAP : GAP;
		void (*write)(Pen *, Style, const char *) = column->right_aligned ? pen_write_right : pen_write;
		write(&pen, column->mark ? STYLE_MATCH : STYLE_HEADING, column->title);
		write(&pen, STYLE_MATCH, column->mark ?: "");
	}
}

Pen row_pen(const TableRow *row, size_t column)
{
	const Column *columns = row->table->columns;
	Pen pen = row->line;
	for (size_t i = 0; i < column; i++)
		if (!columns[i].hidden)
			pen_skip(&pen, columns[i].width + GAP);
	return pen_take(&pen, columns[column].hidden ? 0 : columns[column].width);
}

void row_write(const TableRow *row, size_t column, Style style, const char *text)
{
	Pen pen = row_pen(row, column);
	if (row->table->columns[column].right_aligned)
		pen_write_right(&pen, style, text);
	else
		pen_write(&pen, style, text);
}
