#include "symbols/functions/futures.h"

#include "symbols/functions/instances.h"

#include <dwarf.h>

#define ONLY_CREATES "It is async: a call only creates its future, so latency leaves out the work."

static bool returns_future(Dwarf_Die *function)
{
	static const char *const beginnings[] = {
		"{async_fn_env#",
		"{async_block_env#",
		"GenFuture<",
		"Pin<alloc::boxed::Box<dyn core::future::future::Future<",
		"Pin<alloc::boxed::Box<(dyn core::future::future::Future<",
	};
	Dwarf_Attribute attribute;
	Dwarf_Die type;
	const char *name =
		dwarf_diename(dwarf_formref_die(dwarf_attr_integrate(function, DW_AT_type, &attribute), &type));

	for (size_t i = 0; name && i < G_N_ELEMENTS(beginnings); i++) {
		if (g_str_has_prefix(name, beginnings[i]))
			return true;
	}
	return false;
}

static void *new_name_set(Module *module G_GNUC_UNUSED)
{
	return g_hash_table_new(g_str_hash, g_str_equal);
}

static void free_name_set(void *set)
{
	g_hash_table_unref(set);
}

static bool is_listed(Module *module, const char *name, GHashTable *instances)
{
	static const ModuleCache cache = {new_name_set, free_name_set};
	GHashTable *inlined = module_cache(module, &cache);
	g_autoptr(GPtrArray) bodies = functions_bodies_named(module, name);
	g_autoptr(GList) functions = g_hash_table_size(inlined) == 0 ? g_hash_table_get_keys(instances) : NULL;

	for (const GList *link = functions; link; link = link->next)
		g_hash_table_add(inlined, (char *)((const Function *)link->data)->name);
	return bodies->len > 0 || g_hash_table_contains(inlined, name);
}

char *futures_caveat(Module *module, const char *name, Dwarf_Die *function, GHashTable *instances)
{
	/* As the legacy mangling and v0 spell it. */
	static const char *const endings[] = {"::{{closure}}", "::{closure#0}"};

	if (!returns_future(function))
		return NULL;
	for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
		g_autofree char *body = g_strconcat(name, endings[i], NULL);

		if (is_listed(module, body, instances))
			return g_strdup_printf(ONLY_CREATES " Probe %s, which runs at each poll.", body);
	}
	return g_strdup(ONLY_CREATES " Probe a function that its body calls.");
}
