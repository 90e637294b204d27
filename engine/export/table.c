#include "engine/export/table.h"

/* A longer cell pushes the rest of its own row aside, rather than every row's. */
#define WIDEST_ALIGNED 72
#define GAP 2

struct Table {
	const char *alignments;
	size_t columns;
	size_t *widths;
	GPtrArray *cells;
};

Table *table_new(const char *alignments)
{
	Table *table = g_new(Table, 1);
	size_t columns = strlen(alignments);

	*table = (Table){alignments, columns, g_new0(size_t, columns), g_ptr_array_new_with_free_func(g_free)};
	return table;
}

void table_free(Table *table)
{
	g_ptr_array_unref(table->cells);
	g_free(table->widths);
	g_free(table);
}

static size_t width_of(const char *text)
{
	size_t width = 0;

	for (; *text; text = g_utf8_find_next_char(text, NULL)) {
		gunichar character = g_utf8_get_char(text);

		width += g_unichar_iswide(character) ? 2 : !g_unichar_iszerowidth(character);
	}
	return width;
}

void table_add_cells(Table *table, const char *const *cells, size_t count)
{
	for (size_t i = 0; i < table->columns; i++) {
		const char *cell = i < count && cells[i] ? cells[i] : "";
		size_t width = width_of(cell);

		table->widths[i] = MAX(table->widths[i], width <= WIDEST_ALIGNED ? width : 1);
		g_ptr_array_add(table->cells, g_strdup(cell));
	}
}

static void write_row(const Table *table, char *const *cells, const char *indent, FILE *out)
{
	size_t owed = 0; /* spaces are written only when something follows them */

	for (size_t i = 0; i < table->columns; i++) {
		size_t padding = table->widths[i] - MIN(table->widths[i], width_of(cells[i]));
		size_t before = table->alignments[i] == 'r' ? padding : 0;

		owed += before;
		if (*cells[i]) {
			fprintf(out, "%s%*s%s", indent, (int)owed, "", cells[i]);
			indent = "";
			owed = 0;
		}
		owed += padding - before + (table->widths[i] ? GAP : 0);
	}
	fputc('\n', out);
}

void table_write(const Table *table, const char *indent, FILE *out)
{
	for (size_t first = 0; first < table->cells->len; first += table->columns)
		write_row(table, (char *const *)&table->cells->pdata[first], indent, out);
}
