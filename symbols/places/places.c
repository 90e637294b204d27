#include "symbols/places/places.h"

#include "symbols/dwarf/scopes.h"
#include "symbols/functions/instances.h"
#include "symbols/places/region.h"

#include <dwarf.h>

/* The instances in one routine that were made from one declaration: a template's share it. */
typedef struct {
	const Routine *routine;
	const Point *point;
	GPtrArray *instances;
	SourcePosition declared;
} Family;

static bool is_call_of_point(const Family *family, Instance *instance)
{
	Dwarf_Die unit = family->routine->unit;

	return instance->is_call && strcmp(functions_of_die(family->routine->module, &unit, &instance->die)->name,
	                                   family->point->name) == 0;
}

static void find_family(Family *family)
{
	Dwarf_Die unit = family->routine->unit;

	for (guint i = 0; i < family->routine->instances->len; i++) {
		Instance *instance = &g_array_index(family->routine->instances, Instance, i);
		const Function *function = functions_of_die(family->routine->module, &unit, &instance->die);

		if (function && function->declared.line == family->point->line &&
		    g_strcmp0(function->declared.file, family->point->file) == 0) {
			g_ptr_array_add(family->instances, instance);
			family->declared = function->declared;
		}
	}
}

/* gcc loses some marks on the way, and then records only the instance's ranges. */
static bool has_marked_entry(Instance *instance)
{
	return dwarf_hasattr(&instance->die, DW_AT_entry_pc);
}

static guint count_entering(const Family *family, uint64_t address)
{
	guint count = 0;

	for (guint i = 0; i < family->instances->len; i++)
		count += ((Instance *)family->instances->pdata[i])->entry == address &&
		         has_marked_entry(family->instances->pdata[i]);
	return count;
}

static guint count_marks(const Family *family, uint64_t address, uint16_t column)
{
	const Row *end;
	guint count = 0;

	for (const Row *row = rows_at(family->routine->rows, address, &end); row < end; row++)
		count += row->is_statement && row_is_on(row, family->declared) && row->column == column;
	return count;
}

/* Whether the mark after an entry's, which is the first statement's, has the same position. */
static bool is_defined_by_macro(const Family *family, const Row *mark)
{
	GArray *rows = family->routine->rows->rows;

	for (const Row *row = mark + 1; row < &g_array_index(rows, Row, rows->len); row++) {
		if (row->is_statement)
			return row_is_on(row, mark->position) && row->column == mark->column;
	}
	return false;
}

/*
 * gcc marks each copy of an entry with the position of the declaration. Where a macro defines the function,
 * every statement has that position, and the marks are of no use.
 */
static bool find_mark_column(const Family *family, uint16_t *column)
{
	for (guint i = 0; i < family->instances->len; i++) {
		const Row *end;

		for (const Row *row =
		         rows_at(family->routine->rows, ((Instance *)family->instances->pdata[i])->entry, &end);
		     row < end; row++) {
			if (row->is_statement && row_is_on(row, family->declared)) {
				*column = row->column;
				return !is_defined_by_macro(family, row);
			}
		}
	}
	return false;
}

/* The instance whose code is at an address or comes soonest after it. */
static Instance *nearest_instance(const Family *family, uint64_t address)
{
	Instance *nearest = family->instances->pdata[0];
	uint64_t least = UINT64_MAX;

	for (guint i = 0; i < family->instances->len; i++) {
		Instance *instance = family->instances->pdata[i];
		Dwarf_Addr base, start, end;

		for (ptrdiff_t at = 0; (at = dwarf_ranges(&instance->die, at, &base, &start, &end)) > 0;) {
			uint64_t distance = start > address ? start - address : 0;

			if (end > address && distance < least) {
				least = distance;
				nearest = instance;
			}
		}
	}
	return nearest;
}

/* A mark that is no instance's recorded entry belongs to a copy of one. */
typedef struct {
	const Instance *instance;
	guint step;
} Copy;

static GArray *find_marked_copies(const Family *family)
{
	const Routine *routine = family->routine;
	GArray *copies = g_array_new(FALSE, FALSE, sizeof(Copy));
	uint16_t column;

	if (!routine->rows->marks_statements || family->instances->len == 0 || !family->declared.file ||
	    !find_mark_column(family, &column))
		return copies;
	for (guint step = 0; step < routine->body->steps->len; step++) {
		uint64_t address = routine_instruction(routine, step)->address;
		guint marks = count_marks(family, address, column);
		guint known = marks > 0 ? count_entering(family, address) : 0;

		/* The function's own out-of-line copy may start with the same mark. */
		for (; marks > known && address != routine->body->entry; marks--)
			g_array_append_vals(copies, &(Copy){nearest_instance(family, address), step}, 1);
	}
	return copies;
}

static void add_instance(const Routine *routine, Instance *instance, const GArray *copies, GArray *places)
{
	g_autoptr(Region) region = region_new(routine, PLACE_INLINED);
	guint entry = routine_step_at(routine, instance->entry), before = places->len;

	region->frame = instance->die.addr;
	region_include(region, &instance->die);
	if (routine->rows->marks_statements) {
		g_autofree guint *marks = g_new0(guint, routine->body->steps->len);

		if (entry != NO_STEP && has_marked_entry(instance))
			marks[entry] = 1;
		for (guint i = 0; i < copies->len; i++)
			marks[g_array_index(copies, Copy, i).step] += g_array_index(copies, Copy, i).instance == instance;
		region_add_marked_starts(region, marks, places);
	}
	if (places->len == before)
		region_add_inferred_starts(region, places);
	if (places->len == before)
		g_array_append_vals(places, &(Place){.kind = PLACE_INLINED, .address = instance->entry}, 1);
}

static void add_inlined(const Routine *routine, const Point *point, GArray *places)
{
	g_autoptr(GPtrArray) instances = g_ptr_array_new();
	Family family = {.routine = routine, .point = point, .instances = instances};

	find_family(&family);
	g_autoptr(GArray) copies = find_marked_copies(&family);

	for (guint i = 0; i < instances->len; i++) {
		if (is_call_of_point(&family, instances->pdata[i]))
			add_instance(routine, instances->pdata[i], copies, places);
	}
}

GArray *places_of_point(Module *module, const Point *point)
{
	GArray *places = g_array_new(FALSE, FALSE, sizeof(Place));
	g_autoptr(GHashTable) refined = g_hash_table_new(NULL, NULL);

	for (const Place *place = point->places; place < point->places + point->place_count; place++) {
		Dwarf_Die function;
		bool is_inlined =
			place->kind == PLACE_INLINED && scopes_function_at(module, place->address, &function);

		if (is_inlined && g_hash_table_contains(refined, function.addr))
			continue;
		g_autoptr(Routine) routine = is_inlined ? routine_read(module, place->address) : NULL;
		guint before = places->len;

		if (routine)
			add_inlined(routine, point, places);
		if (places->len > before)
			g_hash_table_add(refined, function.addr);
		else
			g_array_append_val(places, *place);
	}
	return places;
}
