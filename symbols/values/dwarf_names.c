#include "symbols/values/dwarf_names.h"

#include "symbols/dwarf/scopes.h"
#include "symbols/values/dwarf_types.h"

#include <dwarf.h>

typedef struct {
	Dwarf_Die die;
	bool is_ambiguous;
} Named;

static const char *keyword_of(int tag)
{
	switch (tag) {
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
		return "struct ";
	case DW_TAG_union_type:
		return "union ";
	case DW_TAG_enumeration_type:
		return "enum ";
	case DW_TAG_typedef:
	case DW_TAG_base_type:
		return "";
	default:
		return NULL;
	}
}

static void add_names(GHashTable *names, Dwarf_Die *parent, const char *prefix, int depth)
{
	Dwarf_Die die;
	FOR_EACH_CHILD(die, parent)
	{
		const char *keyword = keyword_of(dwarf_tag(&die));
		bool is_namespace = dwarf_tag(&die) == DW_TAG_namespace;
		const char *own = keyword || is_namespace ? dwarf_diename(&die) : NULL;
		if (is_namespace && depth < TYPE_DEEPEST) {
			g_autofree char *inner = own ? g_strconcat(prefix, own, "::", NULL) : g_strdup(prefix);
			add_names(names, &die, inner, depth + 1);
		}
		if (!keyword || !own || dwarf_hasattr(&die, DW_AT_declaration))
			continue;
		g_autofree char *name = g_strconcat(keyword, prefix, own, NULL);
		Named *known = g_hash_table_lookup(names, name);
		Dwarf_Word size, known_size;
		if (!known)
			g_hash_table_insert(names, g_steal_pointer(&name),
			                    g_memdup2(&(Named){die, false}, sizeof(Named)));
		else if (dwarf_aggregate_size(&die, &size) == 0 &&
		         dwarf_aggregate_size(&known->die, &known_size) == 0)
			known->is_ambiguous |= size != known_size;
	}
}

static GHashTable *names_new(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

static void *index_names(Module *module)
{
	GHashTable *names = names_new();
	Dwarf *files[] = {module_dwarf(module), dwarf_getalt(module_dwarf(module))};
	for (size_t i = 0; i < G_N_ELEMENTS(files) && files[i]; i++) {
		Dwarf_Die unit, split;
		for (Dwarf_CU *cu = NULL; dwarf_get_units(files[i], cu, &cu, NULL, NULL, &unit, &split) == 0;)
			add_names(names, dwarf_tag(&split) == DW_TAG_compile_unit ? &split : &unit, "", 0);
	}
	return names;
}

/* Only C needs the keyword. */
static Named *find(GHashTable *names, const char *name)
{
	static const char *const keywords[] = {"", "struct ", "union ", "enum "};
	Named *named = NULL;
	for (size_t i = 0; !named && i < G_N_ELEMENTS(keywords); i++) {
		g_autofree char *whole =
			g_strconcat(keywords[i], name + (g_str_has_prefix(name, "class ") ? strlen("class ") : 0), NULL);
		named = g_hash_table_lookup(names, whole);
	}
	return named && !named->is_ambiguous ? named : NULL;
}

Type *dwarf_type_named(Module *module, uint64_t address, const char *name, GPtrArray *known)
{
	static const ModuleCache cache = {index_names, (GDestroyNotify)g_hash_table_unref};
	g_autoptr(GHashTable) nearby = names_new();
	Dwarf_Die function, unit;
	if (address && scopes_function_at(module, address, &function) &&
	    dwarf_diecu(&function, &unit, NULL, NULL))
		add_names(nearby, &unit, "", 0);
	Named *named = find(nearby, name) ?: find(module_cache(module, &cache), name);
	if (named)
		return dwarf_type_at(module, &named->die);
	GHashTableIter each;
	g_hash_table_iter_init(&each, module_cache(module, &cache));
	for (void *other; g_hash_table_iter_next(&each, &other, NULL);)
		g_ptr_array_add(known, g_strdup(other));
	return NULL;
}
