#include "symbols/places/lines.h"

#include "symbols/dwarf/file_table.h"
#include "symbols/dwarf/scopes.h"
#include "symbols/functions/instances.h"
#include "symbols/places/region.h"

#include <dwarf.h>
#include <fnmatch.h>

static const char *last_part(const char *path)
{
	return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

static void add_files_of_unit(GPtrArray *paths, Module *module, Dwarf_Die *unit, const char *name)
{
	g_autoptr(GArray) files = file_table_read(unit);

	for (guint i = 0; i < files->len; i++) {
		const char *raw = g_array_index(files, FileEntry, i).name;

		if (!raw || (strcmp(name, last_part(raw)) != 0 &&
		             !(strpbrk(name, "*?") && fnmatch(name, last_part(raw), 0) == 0)))
			continue;
		const char *path = source_file(module, unit, i);

		if (!g_ptr_array_find(paths, path, NULL))
			g_ptr_array_add(paths, (char *)path);
	}
}

GPtrArray *lines_find_files(Module *module, const char *name)
{
	GPtrArray *paths = g_ptr_array_new();
	GArray *units = scopes_units(module);

	for (guint i = 0; i < units->len; i++)
		add_files_of_unit(paths, module, &g_array_index(units, Dwarf_Die, i), last_part(name));
	return paths;
}

/* Code that a line of the file stands for: a row, or the start of a call that was inlined there. */
typedef struct {
	uint64_t address;
	uint32_t line;
} Mention;

static void add_mention(GArray *mentions, Module *module, Dwarf_Die *unit, Mention mention)
{
	Dwarf_Die owner;

	if (scopes_unit_at(module, mention.address, &owner) && owner.cu == unit->cu)
		g_array_append_val(mentions, mention);
}

static void add_mentions_of_unit(GArray *mentions, Module *module, Dwarf_Die *unit, const char *path)
{
	const Rows *rows = rows_of_unit(module, unit);
	GArray *functions = scopes_functions_in(module, unit);

	for (guint i = 0; i < rows->rows->len; i++) {
		const Row *row = &g_array_index(rows->rows, Row, i);

		if (row->position.file == path && (row->is_statement || row == rows_describing(rows, row->address)))
			add_mention(mentions, module, unit, (Mention){row->address, row->position.line});
	}
	for (guint i = 0; i < functions->len; i++) {
		g_autoptr(GArray) instances =
			instances_within(module, &g_array_index(functions, FunctionRange, i).die);

		for (guint j = 0; j < instances->len; j++) {
			Instance *instance = &g_array_index(instances, Instance, j);
			SourcePosition call = source_of_call(module, &instance->die);

			if (call.file == path && instance->is_call)
				add_mention(mentions, module, unit, (Mention){instance->entry, call.line});
		}
	}
}

static GArray *find_mentions(Module *module, const char *path)
{
	GArray *mentions = g_array_new(FALSE, FALSE, sizeof(Mention));
	GArray *units = scopes_units(module);
	g_autoptr(GPtrArray) paths = g_ptr_array_new();

	for (guint i = 0; i < units->len; i++) {
		Dwarf_Die *unit = &g_array_index(units, Dwarf_Die, i);

		g_ptr_array_set_size(paths, 0);
		add_files_of_unit(paths, module, unit, last_part(path));
		if (g_ptr_array_find(paths, path, NULL))
			add_mentions_of_unit(mentions, module, unit, path);
	}
	return mentions;
}

static int compare_lines(const void *left, const void *right)
{
	return (int)((const Mention *)left)->line - (int)((const Mention *)right)->line;
}

GArray *lines_with_code(Module *module, const char *path)
{
	g_autoptr(GArray) mentions = find_mentions(module, path);
	GArray *lines = g_array_new(FALSE, FALSE, sizeof(uint32_t));

	g_array_sort(mentions, compare_lines);
	for (guint i = 0; i < mentions->len; i++) {
		uint32_t line = g_array_index(mentions, Mention, i).line;

		if (lines->len == 0 || g_array_index(lines, uint32_t, lines->len - 1) != line)
			g_array_append_val(lines, line);
	}
	return lines;
}

/* The out-of-line function or inlined instance in which the code at an address is on the line. */
static bool find_frame(const Routine *routine, uint64_t address, SourcePosition line, Dwarf_Die *frame)
{
	g_autoptr(GArray) scopes = scopes_at(routine->module, address);
	SourcePosition position = rows_describing(routine->rows, address)->position;

	*frame = (Dwarf_Die){0};
	for (guint i = scopes->len; i-- > 0;) {
		*frame = g_array_index(scopes, Dwarf_Die, i);
		if (dwarf_tag(frame) == DW_TAG_lexical_block)
			continue;
		if (i == 0 || (position.file == line.file && position.line == line.line))
			break;
		position = source_of_call(routine->module, frame);
	}
	return position.file == line.file && position.line == line.line;
}

/* The line's own instructions, and those of the calls that were inlined on it. */
static Region *region_of_line(const Routine *routine, SourcePosition line)
{
	Region *region = region_new(routine, PLACE_INSIDE);

	region->line = line;
	for (guint step = 0; step < routine->body->steps->len; step++)
		region->members[step] =
			row_is_on(rows_describing(routine->rows, routine_instruction(routine, step)->address), line);
	for (guint i = 0; i < routine->instances->len; i++) {
		Instance *instance = &g_array_index(routine->instances, Instance, i);
		SourcePosition call = source_of_call(routine->module, &instance->die);

		if (call.file == line.file && call.line == line.line && instance->is_call)
			region_include(region, &instance->die);
	}
	return region;
}

static void consider_declaration(Region *region, Dwarf_Die *function)
{
	SourcePosition declared = source_of_declaration(region->routine->module, function);

	if (declared.file == region->line.file && declared.line <= region->line.line)
		region->first_line = MAX(region->first_line, declared.line);
}

/* The line may have no code to ask, so its function is taken to be the last one declared before it. */
static void find_first_line(Region *region)
{
	const Routine *routine = region->routine;
	Dwarf_Die function;

	if (scopes_function_at(routine->module, routine->body->entry, &function))
		consider_declaration(region, &function);
	for (guint i = 0; i < routine->instances->len; i++)
		consider_declaration(region, &g_array_index(routine->instances, Instance, i).die);
}

static bool find_first_column(const Region *region, uint16_t *column)
{
	bool found = false;

	for (guint step = 0; step < region->routine->body->steps->len; step++) {
		const Row *end;

		for (const Row *row =
		         rows_at(region->routine->rows, routine_instruction(region->routine, step)->address, &end);
		     row < end; row++) {
			if (row->is_statement && row_is_on(row, region->line) && (!found || row->column < *column)) {
				*column = row->column;
				found = true;
			}
		}
	}
	return found;
}

/* A step, and whether the last statement before it was on the line. */
typedef struct {
	guint step;
	bool on_line;
} Arrival;

/* A macro's statements all have its position, so a mark starts an execution only if another line came before.
 */
static guint count_start_marks(const Region *region, uint16_t column, Arrival *arrival)
{
	const Row *end;
	guint starts = 0;

	for (const Row *row = rows_at(region->routine->rows,
	                              routine_instruction(region->routine, arrival->step)->address, &end);
	     row < end; row++) {
		bool in_same_function =
			row->position.file == region->line.file && row->position.line >= region->first_line;

		if (!row->is_statement)
			continue;
		if (row_is_on(row, region->line)) {
			starts += !arrival->on_line && row->column == column;
			arrival->on_line |= row->column == column;
		} else if (in_same_function ||
		           (!region->members[arrival->step] && row->position.file != region->line.file)) {
			arrival->on_line = false;
		}
	}
	return starts;
}

static void follow_marks(const Region *region, uint16_t column, guint from, uint8_t *seen, guint *starts)
{
	g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(Arrival));

	g_array_append_vals(pending, &(Arrival){from, false}, 1);
	while (pending->len > 0) {
		Arrival arrival = g_array_index(pending, Arrival, pending->len - 1);
		guint successors[2];

		g_array_set_size(pending, pending->len - 1);
		if (arrival.step == NO_STEP || seen[arrival.step] & 1 << arrival.on_line)
			continue;
		seen[arrival.step] |= 1 << arrival.on_line;
		guint count = count_start_marks(region, column, &arrival);

		starts[arrival.step] = MAX(starts[arrival.step], count);
		routine_successors(region->routine, arrival.step, successors);
		g_array_append_vals(
			pending, (Arrival[]){{successors[0], arrival.on_line}, {successors[1], arrival.on_line}}, 2);
	}
}

static void add_marked_starts(const Region *region, uint16_t column, GArray *places)
{
	const Routine *routine = region->routine;
	g_autofree uint8_t *seen = g_new0(uint8_t, routine->body->steps->len);
	g_autofree guint *starts = g_new0(guint, routine->body->steps->len);

	follow_marks(region, column, routine_step_at(routine, routine->body->entry), seen, starts);
	/* Cases of a switch and exception handlers are reached by no direct jump. */
	for (guint step = 0; step < routine->body->steps->len; step++) {
		if (!seen[step] && routine_instruction(routine, step)->flow != FLOW_FILLER)
			follow_marks(region, column, step, seen, starts);
	}
	region_add_marked_starts(region, starts, places);
}

/* Each instance of an inlined function runs the line by itself. Returns whether the line's code is scattered.
 */
static bool add_inferred_starts(const Region *whole, GArray *places)
{
	const Routine *routine = whole->routine;
	g_autoptr(GPtrArray) frames = g_ptr_array_new();
	g_autoptr(GPtrArray) regions = g_ptr_array_new_with_free_func((GDestroyNotify)region_free);
	guint runs = 0, index;
	Dwarf_Die frame;

	for (guint step = 0; step < routine->body->steps->len; step++) {
		if (!whole->members[step] ||
		    !find_frame(routine, routine_instruction(routine, step)->address, whole->line, &frame))
			continue;
		if (!g_ptr_array_find(frames, frame.addr, &index)) {
			index = frames->len;
			g_ptr_array_add(frames, frame.addr);
			g_ptr_array_add(regions, region_new(routine, PLACE_INSIDE));
		}
		Region *region = regions->pdata[index];

		region->frame = frame.addr;
		runs += step == 0 || !region->members[step - 1];
		region->members[step] = true;
	}
	for (guint i = 0; i < regions->len; i++)
		region_add_inferred_starts(regions->pdata[i], places);
	return runs > regions->len;
}

static bool looks_optimised(const Routine *routine)
{
	Dwarf_Die function;

	return routine->rows->marks_statements || routine->instances->len > 0 ||
	       (scopes_function_at(routine->module, routine->body->entry, &function) &&
	        (dwarf_hasattr(&function, DW_AT_call_all_calls) ||
	         dwarf_hasattr(&function, DW_AT_GNU_all_call_sites)));
}

/* Returns whether the compiler may have rearranged the line. */
static bool add_places_in(const Routine *routine, SourcePosition line, GArray *places)
{
	g_autoptr(Region) region = region_of_line(routine, line);
	uint16_t column = 0;

	if (!routine->rows->marks_statements || !find_first_column(region, &column))
		return add_inferred_starts(region, places) || looks_optimised(routine);
	find_first_line(region);
	add_marked_starts(region, column, places);
	return true;
}

GArray *lines_places(Module *module, SourcePosition line, bool *optimised)
{
	GArray *places = g_array_new(FALSE, FALSE, sizeof(Place));
	g_autoptr(GArray) mentions = find_mentions(module, line.file);
	g_autoptr(GHashTable) routines = g_hash_table_new(NULL, NULL);

	*optimised = false;
	for (guint i = 0; i < mentions->len; i++) {
		const Mention *mention = &g_array_index(mentions, Mention, i);
		g_autoptr(Routine) routine = NULL;
		uint64_t entry;

		if (mention->line == line.line && routine_entry(module, mention->address, &entry) &&
		    g_hash_table_add(routines, GSIZE_TO_POINTER(entry)))
			routine = routine_read(module, mention->address);
		if (routine)
			*optimised |= add_places_in(routine, line, places);
	}
	return places;
}
