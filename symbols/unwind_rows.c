#include "symbols/unwind.h"

#include "symbols/code/frame_rules.h"

/* libdw replays a record from its start for each row, so one huge record would take quadratic time. */
#define RECORD_ROWS_MAX 2048

static bool same_rule(const UnwindRow *a, const UnwindRow *b)
{
	return a->kind == b->kind && a->cfa_offset == b->cfa_offset && a->fp_offset == b->fp_offset &&
	       a->return_offset == b->return_offset;
}

static UnwindRow *last_row(GArray *rows)
{
	return rows->len ? &g_array_index(rows, UnwindRow, rows->len - 1) : NULL;
}

static void append_row(GArray *rows, UnwindRow row)
{
	if (rows->len && last_row(rows)->address == row.address)
		g_array_set_size(rows, rows->len - 1);
	if (rows->len ? !same_rule(last_row(rows), &row) : row.kind != UNWIND_NONE)
		g_array_append_val(rows, row);
}

static void append_record(Module *module, uint64_t start, uint64_t end, GArray *rows)
{
	UnwindRow row;
	uint64_t address = start, next;
	for (int count = 0; address < end && frame_rule_at(module, address, &row, &next); count++) {
		if (count == RECORD_ROWS_MAX) {
			row = (UnwindRow){.address = row.address, .kind = UNWIND_RARE};
			next = end;
		}
		append_row(rows, row);
		address = MIN(next, end);
	}
	append_row(rows, (UnwindRow){.address = (uint32_t)address, .kind = UNWIND_NONE});
}

static GArray *with_landmark(GArray *rows, const Landmark *landmark)
{
	GArray *merged = g_array_sized_new(FALSE, FALSE, sizeof(UnwindRow), rows->len + 2);
	UnwindRow after = {.kind = UNWIND_NONE};
	guint i = 0;
	for (; i < rows->len && g_array_index(rows, UnwindRow, i).address <= landmark->end; i++) {
		after = g_array_index(rows, UnwindRow, i);
		if (after.address < landmark->start)
			g_array_append_val(merged, after);
	}
	UnwindRow row = landmark->row;
	row.address = (uint32_t)landmark->start;
	append_row(merged, row);
	after.address = (uint32_t)landmark->end;
	append_row(merged, after);
	for (; i < rows->len; i++)
		append_row(merged, g_array_index(rows, UnwindRow, i));
	g_array_unref(rows);
	return merged;
}

GArray *unwind_rows_build(Module *module)
{
	GArray *rows = g_array_new(FALSE, FALSE, sizeof(UnwindRow));
	if (!module_facts(module)->native)
		return rows;

	const GArray *records = module_extents(module);
	uint64_t covered = 0;
	for (guint i = 0; i < records->len; i++) {
		const Extent *record = &g_array_index(records, Extent, i);
		if (record->end > UINT32_MAX || record->end <= MAX(covered, record->start))
			continue;
		append_record(module, MAX(covered, record->start), record->end, rows);
		covered = record->end;
	}

	const GArray *landmarks = frame_landmarks(module);
	for (guint i = 0; i < landmarks->len; i++)
		if (g_array_index(landmarks, Landmark, i).end <= UINT32_MAX)
			rows = with_landmark(rows, &g_array_index(landmarks, Landmark, i));
	return rows;
}
