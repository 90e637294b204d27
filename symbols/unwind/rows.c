#include "symbols/unwind/unwind.h"

#include "symbols/code/frame_rules.h"
#include "symbols/code/frame_tracking.h"
#include "symbols/module/module_parts.h"
#include "symbols/unwind/bare_code.h"

/* libdw replays a record from its start for each row, so one huge record would take quadratic time. */
#define RECORD_ROWS_MAX 2048
/* Following instructions is slow, and a program that has more without records keeps frame pointers. */
#define DERIVED_BYTES_MAX (2 << 20)

static void append_record(Module *module, uint64_t start, uint64_t end, GArray *rows)
{
	UnwindRow row;
	uint64_t address = start, next;
	for (int count = 0; address < end && frame_rule_at(module, address, &row, &next); count++) {
		if (count == RECORD_ROWS_MAX) {
			row = (UnwindRow){.address = row.address, .kind = UNWIND_RARE};
			next = end;
		}
		frame_rows_append(rows, row);
		address = MIN(next, end);
	}
	frame_rows_append(rows, (UnwindRow){.address = (uint32_t)address, .kind = UNWIND_NONE});
}

static void insert_landmark(GArray *rows, const Landmark *landmark)
{
	guint first = 0, last;
	while (first < rows->len && g_array_index(rows, UnwindRow, first).address < landmark->start)
		first++;
	for (last = first; last < rows->len && g_array_index(rows, UnwindRow, last).address <= landmark->end;)
		last++;
	UnwindRow inserted[] = {landmark->row, last ? g_array_index(rows, UnwindRow, last - 1) : (UnwindRow){0}};
	inserted[0].address = (uint32_t)landmark->start;
	inserted[1].address = (uint32_t)landmark->end;
	g_array_remove_range(rows, first, last - first);
	g_array_insert_vals(rows, first, inserted, G_N_ELEMENTS(inserted));
}

/* Drops each row that says what the one before it does. */
static GArray *merge_neighbours(GArray *rows)
{
	GArray *merged = g_array_sized_new(FALSE, FALSE, sizeof(UnwindRow), rows->len);
	for (guint i = 0; i < rows->len; i++)
		frame_rows_append(merged, g_array_index(rows, UnwindRow, i));
	g_array_unref(rows);
	return merged;
}

typedef struct {
	Module *module;
	GArray *rows;
	uint64_t covered; /* the rows so far end here */
	guint next_symbol;
	uint64_t derived_bytes;
} Builder;

/* For the functions that lie wholly between the rows so far and `end`. */
static void append_undescribed(Builder *builder, uint64_t end)
{
	const GArray *symbols = module_symtab(builder->module)->symbols;
	for (; builder->next_symbol < symbols->len; builder->next_symbol++) {
		const Symbol *symbol = &g_array_index(symbols, Symbol, builder->next_symbol);
		CodeRange range;
		if (symbol->address >= end)
			return;
		if (symbol->address < builder->covered ||
		    !module_code_range(builder->module, symbol->address, &range) || range.start != symbol->address ||
		    range.end > end)
			continue;
		if (module_is_go_code(builder->module, range.start)) {
			append_record(builder->module, range.start, range.end, builder->rows);
			builder->covered = range.end;
		}
		if (builder->covered == range.end || builder->derived_bytes > DERIVED_BYTES_MAX)
			continue;
		const GArray *derived = frame_rows_derive(builder->module, &range);
		for (guint i = 0; i < derived->len; i++)
			frame_rows_append(builder->rows, g_array_index(derived, UnwindRow, i));
		builder->covered = range.end;
		builder->derived_bytes += range.end - range.start;
	}
}

GArray *unwind_rows_build(Module *module)
{
	GArray *rows = g_array_new(FALSE, FALSE, sizeof(UnwindRow));
	if (!module_facts(module)->native)
		return rows;

	const GArray *records = module_extents(module);
	Builder builder = {.module = module, .rows = rows};
	for (guint i = 0; i < records->len; i++) {
		const Extent *record = &g_array_index(records, Extent, i);
		if (record->end > UINT32_MAX || record->end <= MAX(builder.covered, record->start))
			continue;
		append_undescribed(&builder, record->start);
		append_record(module, MAX(builder.covered, record->start), record->end, rows);
		builder.covered = record->end;
	}
	append_undescribed(&builder, UINT32_MAX);

	const GArray *landmarks = bare_code_landmarks(module);
	for (guint i = 0; i < landmarks->len; i++)
		if (g_array_index(landmarks, Landmark, i).end <= UINT32_MAX)
			insert_landmark(rows, &g_array_index(landmarks, Landmark, i));
	return merge_neighbours(rows);
}
