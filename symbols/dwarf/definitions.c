#include "symbols/dwarf/definitions.h"

#include "symbols/dwarf/scopes.h"

#include <dwarf.h>

typedef struct {
	Module *module;
	GPtrArray *all;
	GHashTable *by_symbol;
	GHashTable *by_entry;
	GHashTable *codeless_by_unit;
	GHashTable *origins; /* the addresses of the DIEs that link-time optimisation made code from */
} Index;

/* Puts a definition at the head of a chain, and returns the rest. */
static Definition *push(GHashTable *chains, const void *key, Definition *definition)
{
	Definition *rest = g_hash_table_lookup(chains, key);

	g_hash_table_insert(chains, (void *)key, definition);
	return rest;
}

static bool is_codeless_static(Dwarf_Die *die)
{
	return !dwarf_hasattr(die, DW_AT_low_pc) && !dwarf_hasattr(die, DW_AT_ranges) &&
	       !dwarf_hasattr_integrate(die, DW_AT_inline) && !dwarf_hasattr_integrate(die, DW_AT_external) &&
	       !dwarf_hasattr(die, DW_AT_specification);
}

/* gcc describes each unit before link-time optimisation, and the code elsewhere. Only this tells which have
 * any. */
static void add_origins(Index *index, Dwarf_Die *scope, int depth)
{
	Dwarf_Die die;

	g_hash_table_add(index->origins, scopes_origin_of(scope).addr);
	if (depth > SCOPES_DEEPEST || dwarf_child(scope, &die) != 0)
		return;
	do {
		if (dwarf_tag(&die) == DW_TAG_inlined_subroutine || dwarf_tag(&die) == DW_TAG_lexical_block)
			add_origins(index, &die, depth + 1);
	} while (dwarf_siblingof(&die, &die) == 0);
}

/* Assemblers describe each name of a function as a definition, but give it no line. */
static void add_definition(Index *index, Dwarf_Die *die)
{
	const char *symbol = scopes_linkage_name_of(die) ?: dwarf_diename(die);

	if (!symbol || !dwarf_hasattr_integrate(die, DW_AT_decl_line))
		return;
	Definition *definition = g_new(Definition, 1);
	uint64_t entry;

	*definition = (Definition){.die = *die, .symbol = symbol};
	g_ptr_array_add(index->all, definition);
	definition->next_named = push(index->by_symbol, symbol, definition);
	if (scopes_entry_of(die, &entry) && entry > 1 && module_is_code(index->module, entry)) {
		definition->entry = entry;
		definition->next_at_entry = push(index->by_entry, GSIZE_TO_POINTER(entry), definition);
		if (scopes_origin_of(die).cu != die->cu)
			add_origins(index, die, 0);
	}
}

static void add_children(Index *index, Dwarf_Die *parent, int depth)
{
	Dwarf_Die die;

	if (depth > SCOPES_DEEPEST || dwarf_child(parent, &die) != 0)
		return;
	do {
		if (dwarf_tag(&die) == DW_TAG_namespace || dwarf_tag(&die) == DW_TAG_module)
			add_children(index, &die, depth + 1);
		else if (dwarf_tag(&die) == DW_TAG_subprogram && !dwarf_hasattr(&die, DW_AT_declaration))
			add_definition(index, &die);
	} while (dwarf_siblingof(&die, &die) == 0);
}

static void *build_index(Module *module)
{
	GArray *units = scopes_units(module);
	Index *index = g_new(Index, 1);
	Dwarf_Die contents;

	*index = (Index){module,
	                 g_ptr_array_new_with_free_func(g_free),
	                 g_hash_table_new(g_str_hash, g_str_equal),
	                 g_hash_table_new(NULL, NULL),
	                 g_hash_table_new(NULL, NULL),
	                 g_hash_table_new(NULL, NULL)};
	for (guint i = 0; i < units->len; i++) {
		if (scopes_contents_of(module, &g_array_index(units, Dwarf_Die, i), &contents))
			add_children(index, &contents, 0);
	}
	for (guint i = 0; i < index->all->len; i++) {
		Definition *definition = index->all->pdata[i];

		if (is_codeless_static(&definition->die) &&
		    !g_hash_table_contains(index->origins, definition->die.addr))
			definition->next_codeless = push(index->codeless_by_unit, definition->die.cu, definition);
	}
	return index;
}

static void free_index(void *data)
{
	Index *index = data;

	g_hash_table_unref(index->by_symbol);
	g_hash_table_unref(index->by_entry);
	g_hash_table_unref(index->codeless_by_unit);
	g_hash_table_unref(index->origins);
	g_ptr_array_unref(index->all);
	g_free(index);
}

static Index *index_of(Module *module)
{
	static const ModuleCache cache = {build_index, free_index};

	return module_cache(module, &cache);
}

Definition *definitions_named(Module *module, const char *symbol)
{
	return g_hash_table_lookup(index_of(module)->by_symbol, symbol);
}

Definition *definitions_at(Module *module, uint64_t entry)
{
	return g_hash_table_lookup(index_of(module)->by_entry, GSIZE_TO_POINTER(entry));
}

Definition *definitions_without_code(Module *module, Dwarf_Die *neighbour)
{
	return g_hash_table_lookup(index_of(module)->codeless_by_unit, scopes_origin_of(neighbour).cu);
}
