#include "symbols/dwarf/rows.h"

#include "symbols/dwarf/scopes.h"
#include "symbols/module/extents.h"

#include <dwarf.h>

typedef struct {
	Dwarf_CU *unit;
	Rows rows;
} Recent;

static void *recent_new(Module *module G_GNUC_UNUSED)
{
	Recent *recent = g_new0(Recent, 1);

	recent->rows.rows = g_array_new(FALSE, FALSE, sizeof(Row));
	return recent;
}

static void recent_free(void *recent)
{
	g_array_unref(((Recent *)recent)->rows.rows);
	g_free(recent);
}

static bool is_by_gcc(Module *module, Dwarf_Die *unit)
{
	Dwarf_Attribute attribute;
	Dwarf_Die contents;
	const char *producer = scopes_contents_of(module, unit, &contents)
	                           ? dwarf_formstring(dwarf_attr(&contents, DW_AT_producer, &attribute))
	                           : NULL;

	return producer && g_str_has_prefix(producer, "GNU ");
}

static void read_rows(Rows *rows, Module *module, Dwarf_Die *unit)
{
	Dwarf_Lines *lines;
	size_t count;
	Row previous = {0};
	bool has_marker = false;

	g_array_set_size(rows->rows, 0);
	if (dwarf_getsrclines(unit, &lines, &count) != 0)
		count = 0;
	for (size_t i = 0; i < count; i++) {
		Dwarf_Line *line = dwarf_onesrcline(lines, i);
		Row row = {0};
		bool ends_sequence = true;
		int column = 0;

		dwarf_lineaddr(line, &row.address);
		if (dwarf_lineendsequence(line, &ends_sequence) == 0 && !ends_sequence) {
			row.position = source_of_row(module, unit, line);
			dwarf_linebeginstatement(line, &row.is_statement);
			dwarf_linecol(line, &column);
			row.column = (uint16_t)column;
			has_marker |= previous.is_statement && previous.address == row.address && !row.is_statement;
		}
		g_array_append_val(rows->rows, row);
		previous = row;
	}
	rows->marks_statements = has_marker && is_by_gcc(module, unit);
}

const Rows *rows_of_unit(Module *module, Dwarf_Die *unit)
{
	static const ModuleCache cache = {recent_new, recent_free};
	Recent *recent = module_cache(module, &cache);

	if (recent->unit != unit->cu)
		read_rows(&recent->rows, module, unit);
	recent->unit = unit->cu;
	return &recent->rows;
}

const Row *rows_describing(const Rows *rows, uint64_t address)
{
	static const Row none;
	size_t before = extents_count_up_to(rows->rows, address);

	return before > 0 ? &g_array_index(rows->rows, Row, before - 1) : &none;
}

const Row *rows_at(const Rows *rows, uint64_t address, const Row **end)
{
	const Row *last = rows_describing(rows, address);
	const Row *first = *end = last + 1;

	while (last->address == address && address > 0 && first != (const Row *)(void *)rows->rows->data &&
	       first[-1].address == address)
		first--;
	return first;
}
