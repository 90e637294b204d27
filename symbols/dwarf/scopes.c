#include "symbols/dwarf/scopes.h"

#include "symbols/module/module_parts.h"

#include <dwarf.h>

typedef struct {
	uint64_t start;
	uint64_t end;
	Dwarf_Die die;
} UnitRange;

static void free_array(void *array)
{
	g_array_unref(array);
}

static void free_table(void *table)
{
	g_hash_table_unref(table);
}

/* Linkers leave the ranges of discarded functions behind, at address 0 or just above. */
static bool is_live_code(Module *module, Dwarf_Addr start, Dwarf_Addr end)
{
	return start > 1 && start < end && module_is_code(module, start);
}

static void *read_units(Module *module)
{
	GArray *units = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
	Dwarf *dwarf = module_dwarf(module);
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;
	uint8_t type;

	while (dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, &type, &die, NULL) == 0) {
		if (type == DW_UT_compile || type == DW_UT_skeleton)
			g_array_append_val(units, die);
	}
	return units;
}

GArray *scopes_units(Module *module)
{
	static const ModuleCache cache = {read_units, free_array};

	return module_cache(module, &cache);
}

static void *read_unit_ranges(Module *module)
{
	GArray *ranges = g_array_new(FALSE, FALSE, sizeof(UnitRange));
	GArray *units = scopes_units(module);

	for (guint i = 0; i < units->len; i++) {
		UnitRange range = {.die = g_array_index(units, Dwarf_Die, i)};
		Dwarf_Addr base;

		for (ptrdiff_t at = 0; (at = dwarf_ranges(&range.die, at, &base, &range.start, &range.end)) > 0;) {
			if (is_live_code(module, range.start, range.end))
				g_array_append_val(ranges, range);
		}
	}
	g_array_sort(ranges, extents_compare);
	return ranges;
}

bool scopes_unit_at(Module *module, uint64_t address, Dwarf_Die *unit)
{
	static const ModuleCache cache = {read_unit_ranges, free_array};
	GArray *ranges = module_cache(module, &cache);
	size_t before = extents_count_up_to(ranges, address);

	if (before == 0 || address >= g_array_index(ranges, UnitRange, before - 1).end)
		return false;
	*unit = g_array_index(ranges, UnitRange, before - 1).die;
	return true;
}

static void add_function(GArray *functions, Module *module, Dwarf_Die *die)
{
	FunctionRange range = {.die = *die};
	Dwarf_Addr base;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &range.start, &range.end)) > 0;) {
		range.origin = scopes_origin_of(die).addr;
		if (is_live_code(module, range.start, range.end))
			g_array_append_val(functions, range);
	}
}

static void collect_functions(GArray *functions, Module *module, Dwarf_Die *parent, bool in_function,
                              int depth)
{
	Dwarf_Die die;

	if (depth > SCOPES_DEEPEST || dwarf_child(parent, &die) != 0)
		return;
	do {
		switch (dwarf_tag(&die)) {
		case DW_TAG_subprogram:
			if (dwarf_hasattr(&die, DW_AT_declaration))
				break;
			add_function(functions, module, &die);
			collect_functions(functions, module, &die, true, depth + 1);
			break;
		case DW_TAG_structure_type:
		case DW_TAG_class_type:
		case DW_TAG_union_type:
		case DW_TAG_enumeration_type:
			/* Methods are defined inside their type only in local classes, and by older Rust compilers. */
			if (in_function || depth > 0)
				collect_functions(functions, module, &die, in_function, depth + 1);
			break;
		case DW_TAG_namespace:
		case DW_TAG_module:
		case DW_TAG_lexical_block:
			collect_functions(functions, module, &die, in_function, depth + 1);
			break;
		default:
			break;
		}
	} while (dwarf_siblingof(&die, &die) == 0);
}

/* libdw would open whatever is at the path, and a pipe there would block it for ever. */
static bool is_safe_to_open(const char *folder, const char *name)
{
	g_autofree char *path =
		g_path_is_absolute(name) || !folder ? g_strdup(name) : g_build_filename(folder, name, NULL);

	return g_file_test(path, G_FILE_TEST_IS_REGULAR) || !g_file_test(path, G_FILE_TEST_EXISTS);
}

bool scopes_contents_of(Module *module, Dwarf_Die *unit, Dwarf_Die *contents)
{
	Dwarf_Attribute attribute;
	const char *name = dwarf_formstring(dwarf_attr(
		unit, dwarf_hasattr(unit, DW_AT_dwo_name) ? DW_AT_dwo_name : DW_AT_GNU_dwo_name, &attribute));

	*contents = *unit;
	if (!name)
		return true;
	g_autofree char *beside = g_path_get_dirname(module_facts(module)->path);

	if (is_safe_to_open(beside, name) &&
	    is_safe_to_open(dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute)), name) &&
	    dwarf_cu_info(unit->cu, NULL, NULL, NULL, contents, NULL, NULL, NULL) == 0 && contents->addr)
		return true;
	debug_file_note_problem(
		module_debug_file(module), name,
		"holds part of the debug information, and is neither where it was built nor beside the binary");
	return false;
}

static void *new_function_tables(Module *module G_GNUC_UNUSED)
{
	return g_hash_table_new_full(NULL, NULL, NULL, free_array);
}

GArray *scopes_functions_in(Module *module, Dwarf_Die *unit)
{
	static const ModuleCache cache = {new_function_tables, free_table};
	GHashTable *tables = module_cache(module, &cache);
	GArray *functions = g_hash_table_lookup(tables, unit->cu);
	Dwarf_Die contents;

	if (functions)
		return functions;
	functions = g_array_new(FALSE, FALSE, sizeof(FunctionRange));
	if (scopes_contents_of(module, unit, &contents))
		collect_functions(functions, module, &contents, false, 0);
	g_array_sort(functions, extents_compare);
	g_hash_table_insert(tables, unit->cu, functions);
	return functions;
}

bool scopes_function_at(Module *module, uint64_t address, Dwarf_Die *function)
{
	Dwarf_Die unit;

	if (!scopes_unit_at(module, address, &unit))
		return false;
	GArray *functions = scopes_functions_in(module, &unit);
	size_t before = extents_count_up_to(functions, address);

	if (before == 0 || address >= g_array_index(functions, FunctionRange, before - 1).end)
		return false;
	*function = g_array_index(functions, FunctionRange, before - 1).die;
	return true;
}

static bool append_scope_within(GArray *scopes, Dwarf_Die *parent, uint64_t address, int depth)
{
	Dwarf_Die die;

	if (depth > SCOPES_DEEPEST || dwarf_child(parent, &die) != 0)
		return false;
	do {
		int tag = dwarf_tag(&die);

		if (tag != DW_TAG_lexical_block && tag != DW_TAG_inlined_subroutine)
			continue;
		if (dwarf_haspc(&die, address) == 1) {
			g_array_append_val(scopes, die);
			append_scope_within(scopes, &die, address, depth + 1);
			return true;
		}
		bool has_no_ranges = !dwarf_hasattr(&die, DW_AT_low_pc) && !dwarf_hasattr(&die, DW_AT_ranges);

		if (tag == DW_TAG_lexical_block && has_no_ranges &&
		    append_scope_within(scopes, &die, address, depth + 1))
			return true;
	} while (dwarf_siblingof(&die, &die) == 0);
	return false;
}

GArray *scopes_at(Module *module, uint64_t address)
{
	GArray *scopes = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
	Dwarf_Die function;

	if (scopes_function_at(module, address, &function)) {
		g_array_append_val(scopes, function);
		append_scope_within(scopes, &function, address, 0);
	}
	return scopes;
}

Dwarf_Die scopes_origin_of(Dwarf_Die *die)
{
	enum {
		LONGEST_CHAIN = 8
	};
	Dwarf_Die origin = *die, next;
	Dwarf_Attribute attribute;

	for (int i = 0; i < LONGEST_CHAIN &&
	                dwarf_formref_die(dwarf_attr(&origin, DW_AT_abstract_origin, &attribute), &next);
	     i++)
		origin = next;
	return origin;
}

bool scopes_entry_of(Dwarf_Die *die, uint64_t *entry)
{
	Dwarf_Addr base, end;

	return dwarf_entrypc(die, entry) == 0 || dwarf_ranges(die, 0, &base, entry, &end) > 0;
}

const char *scopes_linkage_name_of(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	const char *name = dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));

	return name ? name : dwarf_formstring(dwarf_attr_integrate(die, DW_AT_MIPS_linkage_name, &attribute));
}
