#include "symbols/functions/instances.h"

#include "symbols/dwarf/scopes.h"

#include <dwarf.h>

typedef struct {
	Module *module;
	Dwarf_Die *unit;
	GHashTable *found;
} Search;

static void free_instances(void *data)
{
	g_array_unref(((Instances *)data)->places);
	g_free(data);
}

static void add_place(Search *search, Dwarf_Die *die, PlaceKind kind, uint64_t address)
{
	const Function *function = functions_of_die(search->module, search->unit, die);
	Instances *instances = g_hash_table_lookup(search->found, function);
	Place place = {.kind = kind, .address = address};

	if (!function || !function->spec)
		return;
	if (!instances) {
		instances = g_new(Instances, 1);
		*instances = (Instances){function, *die, g_array_new(FALSE, FALSE, sizeof(Place))};
		g_hash_table_insert(search->found, (Function *)function, instances);
	}
	g_array_append_val(instances->places, place);
}

/*
 * gcc splits a function into a head and a part, and may then inline the part back. It records that as
 * a call of the function from its own declaration.
 */
static bool is_rejoined_part(Dwarf_Die *instance)
{
	uint64_t line = source_number(instance, DW_AT_call_line);

	return line > 0 && line == source_number(instance, DW_AT_decl_line) &&
	       source_number(instance, DW_AT_call_column) == source_number(instance, DW_AT_decl_column) &&
	       dwarf_hasattr(instance, DW_AT_call_column);
}

static void collect_instances(GArray *instances, Module *module, Dwarf_Die *scope, int depth)
{
	Instance instance;

	if (depth > SCOPES_DEEPEST || dwarf_child(scope, &instance.die) != 0)
		return;
	do {
		int tag = dwarf_tag(&instance.die);

		if (tag == DW_TAG_inlined_subroutine && scopes_entry_of(&instance.die, &instance.entry) &&
		    instance.entry > 1 && module_is_code(module, instance.entry)) {
			instance.is_call = !is_rejoined_part(&instance.die);
			g_array_append_val(instances, instance);
		}
		if (tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block)
			collect_instances(instances, module, &instance.die, depth + 1);
	} while (dwarf_siblingof(&instance.die, &instance.die) == 0);
}

GArray *instances_within(Module *module, Dwarf_Die *function)
{
	GArray *instances = g_array_new(FALSE, FALSE, sizeof(Instance));

	collect_instances(instances, module, function, 0);
	return instances;
}

static void add_inlined_places(Search *search, Dwarf_Die *function)
{
	g_autoptr(GArray) instances = instances_within(search->module, function);

	for (guint i = 0; i < instances->len; i++) {
		Instance *instance = &g_array_index(instances, Instance, i);

		if (instance->is_call)
			add_place(search, &instance->die, PLACE_INLINED, instance->entry);
	}
}

/* Several units describe a function that the linker kept one copy of; only one of them is asked. */
static bool is_chosen_description(Module *module, FunctionRange *range)
{
	Dwarf_Die chosen;
	uint64_t entry;

	return scopes_entry_of(&range->die, &entry) && entry == range->start &&
	       scopes_function_at(module, entry, &chosen) && chosen.addr == range->die.addr;
}

GHashTable *instances_find(Module *module, const _Atomic bool *cancelled)
{
	g_autoptr(GHashTable) found = g_hash_table_new_full(NULL, NULL, NULL, free_instances);
	GArray *units = scopes_units(module);

	for (guint i = 0; i < units->len; i++) {
		Search search = {module, &g_array_index(units, Dwarf_Die, i), found};
		GArray *functions = scopes_functions_in(module, search.unit);

		if (cancelled && *cancelled)
			return NULL;
		for (guint j = 0; j < functions->len; j++) {
			FunctionRange *range = &g_array_index(functions, FunctionRange, j);

			if (!is_chosen_description(module, range))
				continue;
			if (!functions_body_at(module, range->start))
				add_place(&search, &range->die,
				          dwarf_hasattr(&range->die, DW_AT_abstract_origin) ? PLACE_CLONE : PLACE_ENTRY,
				          range->start);
			add_inlined_places(&search, &range->die);
		}
	}
	return g_steal_pointer(&found);
}
