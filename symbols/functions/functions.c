#include "symbols/functions/functions.h"

#include "symbols/dwarf/declare.h"
#include "symbols/dwarf/scopes.h"
#include "symbols/functions/namesakes.h"
#include "symbols/module/module_parts.h"
#include "symbols/text.h"

#include <dwarf.h>
#include <libiberty/demangle.h>

typedef struct {
	GArray *bodies;
	GHashTable *overloads; /* a name, parameters apart, to its first NamedBody */
	GHashTable *by_origin; /* an abstract DIE's address to its Function */
	GHashTable *bodiless;  /* a name to the GPtrArray of its Functions that have no symbol */
	GPtrArray *functions;
	GStringChunk *text;
} Index;

/* With virtual bases a constructor or destructor has a second body, which the first may call. */
static bool is_second_body(Module *module, const char *symbol)
{
	for (const char *at = symbol; (at = strchr(at + 1, '2'));) {
		if (at[-1] != 'C' && at[-1] != 'D')
			continue;
		g_autofree char *complete = g_strdup(symbol);

		complete[at - symbol] = '1';
		const Symbol *first = symtab_find(module_symtab(module), complete);
		const Symbol *second = first ? symtab_find(module_symtab(module), symbol) : NULL;

		if (second && first->address != second->address &&
		    (is_gnu_v3_mangled_ctor(symbol) == gnu_v3_base_object_ctor ||
		     is_gnu_v3_mangled_dtor(symbol) == gnu_v3_base_object_dtor))
			return true;
	}
	return false;
}

void functions_write_name(Module *module, const Symbol *symbol, GString *out, BodyKind *kind)
{
	*kind = BODY_WHOLE;
	size_t length = name_stem_length(symbol->name, kind);

	/* In Go a dot is part of the name. */
	if (symbol->name[length] && module_facts(module)->go &&
	    (!symbol->address || module_is_go_code(module, symbol->address))) {
		length = strlen(symbol->name);
		*kind = BODY_WHOLE;
	}
	g_autofree char *stem = g_strndup(symbol->name, length);

	name_append_demangled(g_string_truncate(out, 0), stem);
	if (g_str_has_prefix(stem, "_ZN") || g_str_has_prefix(stem, "_ZZ")) {
		if (strstr(stem, "D0") && is_gnu_v3_mangled_dtor(stem) == gnu_v3_deleting_dtor)
			g_string_append(out, " [deleting]");
		else if (is_second_body(module, stem))
			g_string_append(out, " [base]");
	}
	if (symbol->version)
		text_append_escaped(g_string_append_c(out, '@'), symbol->version, strlen(symbol->version));
}

static guint hash_bare_name(const void *key)
{
	const char *name = key;
	guint hash = 0;

	for (size_t i = name_bare_length(name); i-- > 0;)
		hash = hash * 33 + (guchar)name[i];
	return hash;
}

static gboolean same_bare_name(const void *left, const void *right)
{
	size_t length = name_bare_length(left);

	return length == name_bare_length(right) && memcmp(left, right, length) == 0;
}

static void free_function(void *function)
{
	g_slist_free(((Function *)function)->bodies);
	g_free(function);
}

static void *build_index(Module *module)
{
	const SymbolTable *table = module_symtab(module);
	g_autoptr(GString) name = g_string_new(NULL);
	Index *index = g_new(Index, 1);

	*index = (Index){
		.bodies = g_array_new(FALSE, FALSE, sizeof(NamedBody)),
		.overloads = g_hash_table_new(hash_bare_name, same_bare_name),
		.by_origin = g_hash_table_new(NULL, NULL),
		.bodiless = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref),
		.functions = g_ptr_array_new_with_free_func(free_function),
		.text = g_string_chunk_new(16384),
	};
	for (size_t i = 0; i < table->symbols->len;) {
		NamedBody body = {.symbol = &g_array_index(table->symbols, Symbol, i)};

		functions_write_name(module, body.symbol, name, &body.kind);
		body.name = strcmp(name->str, body.symbol->name) == 0 ? body.symbol->name
		                                                      : g_string_chunk_insert(index->text, name->str);
		g_array_append_val(index->bodies, body);
		i += symtab_count_aliases(table, body.symbol);
	}
	for (guint i = index->bodies->len; i-- > 0;) {
		NamedBody *body = &g_array_index(index->bodies, NamedBody, i);

		body->next_overload = g_hash_table_lookup(index->overloads, body->name);
		g_hash_table_insert(index->overloads, (char *)body->name, body);
	}
	return index;
}

static void free_index(void *data)
{
	Index *index = data;

	g_array_unref(index->bodies);
	g_hash_table_unref(index->overloads);
	g_hash_table_unref(index->by_origin);
	g_hash_table_unref(index->bodiless);
	g_ptr_array_unref(index->functions);
	g_string_chunk_free(index->text);
	g_free(index);
}

static Index *index_of(Module *module)
{
	static const ModuleCache cache = {build_index, free_index};

	return module_cache(module, &cache);
}

GArray *functions_bodies(Module *module)
{
	return index_of(module)->bodies;
}

static int compare_to_body(const void *symbol, const void *body)
{
	return extents_compare(symbol, ((const NamedBody *)body)->symbol);
}

NamedBody *functions_body_at(Module *module, uint64_t address)
{
	const Symbol *symbol = symtab_at(module_symtab(module), address);
	GArray *bodies = symbol ? functions_bodies(module) : NULL;

	return symbol ? bsearch(symbol, bodies->data, bodies->len, sizeof(NamedBody), compare_to_body) : NULL;
}

GPtrArray *functions_bodies_named(Module *module, const char *name)
{
	GPtrArray *bodies = g_ptr_array_new();

	for (NamedBody *body = g_hash_table_lookup(index_of(module)->overloads, name); body;
	     body = body->next_overload) {
		if (strcmp(body->name, name) == 0)
			g_ptr_array_add(bodies, body);
	}
	return bodies;
}

const Function *functions_of_body(Module *module, NamedBody *body, bool detailed)
{
	if (!body->functions[detailed]) {
		Index *index = index_of(module);
		g_autoptr(GPtrArray) bodies = functions_bodies_named(module, body->name);
		GPtrArray *functions = namesakes_group(module, bodies, detailed);

		namesakes_spell(module, functions, bodies, index->text);
		g_ptr_array_extend_and_steal(index->functions, functions);
	}
	return body->functions[detailed];
}

static const Function *if_declared_at(Module *module, NamedBody *body, SourcePosition declared)
{
	const Function *function = body ? functions_of_body(module, body, true) : NULL;

	return function && function->declared.file == declared.file && function->declared.line == declared.line
	           ? function
	           : NULL;
}

static const Function *find_copy_in_unit(Module *module, Dwarf_Die *unit, const void *origin,
                                         SourcePosition declared)
{
	GArray *ranges = scopes_functions_in(module, unit);
	const Function *function = NULL;

	for (guint i = 0; i < ranges->len && !function; i++) {
		const FunctionRange *range = &g_array_index(ranges, FunctionRange, i);

		if (range->origin == origin)
			function = if_declared_at(module, functions_body_at(module, range->start), declared);
	}
	return function;
}

static const Function *find_copy_by_symbol(Module *module, const char *name, SourcePosition declared)
{
	const Symbol *symbol = name ? symtab_find(module_symtab(module), name) : NULL;

	return symbol ? if_declared_at(module, functions_body_at(module, symbol->address), declared) : NULL;
}

/* A name that was put together from debug information spells its parameters in its own way. */
static const Function *find_copy_by_name(Module *module, const char *name, bool exact,
                                         SourcePosition declared)
{
	const Function *function = NULL;

	for (NamedBody *body = g_hash_table_lookup(index_of(module)->overloads, name); body && !function;
	     body = body->next_overload) {
		if (!exact || strcmp(body->name, name) == 0)
			function = if_declared_at(module, body, declared);
	}
	return function;
}

static const Function *find_bodiless(Module *module, const char *name, SourcePosition declared,
                                     bool is_wrapper)
{
	Index *index = index_of(module);
	GPtrArray *namesakes = g_hash_table_lookup(index->bodiless, name);

	for (guint i = 0; namesakes && i < namesakes->len; i++) {
		const Function *function = namesakes->pdata[i];

		if (function->declared.file == declared.file && function->declared.line == declared.line)
			return function;
	}
	Function *function = g_new0(Function, 1);
	g_autoptr(GPtrArray) bodies = functions_bodies_named(module, name);
	g_autoptr(GPtrArray) rivals = g_ptr_array_new();

	*function = (Function){.name = g_string_chunk_insert(index->text, name), .declared = declared};
	for (guint i = 0; i < bodies->len; i++)
		g_ptr_array_add(rivals, (Function *)functions_of_body(module, bodies->pdata[i], true));
	g_autofree char *spec = namesakes_spell_by_file(module, function, rivals);

	function->spec = is_wrapper ? NULL : g_string_chunk_insert(index->text, spec);
	if (!namesakes)
		g_hash_table_insert(index->bodiless, (char *)function->name, namesakes = g_ptr_array_new());
	g_ptr_array_add(namesakes, function);
	g_ptr_array_add(index->functions, function);
	return function;
}

/*
 * Headers give some of a library's functions an inline body that checks or adapts the arguments and then
 * calls the real one. Listed as the program's own, such a wrapper would hide the function that users mean.
 */
static bool wraps_library_function(Module *module, Dwarf_Die *origin, const char *name)
{
	return dwarf_hasattr_integrate(origin, DW_AT_external) && !strchr(name, '(') &&
	       (dwarf_hasattr_integrate(origin, DW_AT_artificial) ||
	        g_ptr_array_find_with_equal_func(module_symtab(module)->imports, name, g_str_equal, NULL));
}

static const Function *identify(Module *module, Dwarf_Die *unit, Dwarf_Die *origin)
{
	SourcePosition declared = source_of_declaration(module, origin);
	const char *linkage_name = scopes_linkage_name_of(origin);
	const Function *function = find_copy_in_unit(module, unit, origin->addr, declared);

	if (!function)
		function = find_copy_by_symbol(module, linkage_name ? linkage_name : dwarf_diename(origin), declared);
	if (function)
		return function;
	bool is_mangled = linkage_name && (g_str_has_prefix(linkage_name, "_Z") || name_is_rust(linkage_name));
	g_autofree char *name = NULL;

	if (is_mangled) {
		GString *demangled = g_string_new(NULL);

		functions_write_name(module, &(Symbol){.name = linkage_name}, demangled, &(BodyKind){0});
		name = g_string_free(demangled, FALSE);
	} else {
		name = declare_name(origin);
	}
	if (!name || !*name)
		return NULL;
	function = find_copy_by_name(module, name, is_mangled, declared);
	return function ? function
	                : find_bodiless(module, name, declared,
	                                !is_mangled && wraps_library_function(module, origin, name));
}

const Function *functions_of_die(Module *module, Dwarf_Die *unit, Dwarf_Die *die)
{
	Dwarf_Die origin = scopes_origin_of(die);
	GHashTable *by_origin = index_of(module)->by_origin;
	void *function;

	if (!g_hash_table_lookup_extended(by_origin, origin.addr, NULL, &function)) {
		function = (Function *)identify(module, unit, &origin);
		g_hash_table_insert(by_origin, origin.addr, function);
	}
	return function;
}
