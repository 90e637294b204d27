#include "symbols/functions/namesakes.h"

#include "symbols/dwarf/scopes.h"
#include "symbols/spec/spec.h"
#include "symbols/text.h"

/* Telling namesakes apart by file takes quadratic time; beyond this many they are numbered. */
#define MOST_SPELT_BY_FILE 500

static SourcePosition declaration_of(Module *module, const NamedBody *body)
{
	SourcePosition declared = {0};
	Dwarf_Die die;

	if (scopes_function_at(module, body->symbol->address, &die))
		declared = source_of_declaration(module, &die);
	if (!declared.file && body->kind == BODY_WHOLE)
		declared = source_of_address(module, body->symbol->address);
	return declared;
}

typedef struct {
	GPtrArray *functions;
	GHashTable *by_key;
	bool detailed;
} Grouping;

/* Takes over the key. */
static Function *function_for(Grouping *grouping, char *key, const NamedBody *body, SourcePosition declared)
{
	Function *function = g_hash_table_lookup(grouping->by_key, key);

	if (!function) {
		function = g_new(Function, 1);
		*function = (Function){.name = body->name, .declared = declared};
		g_ptr_array_add(grouping->functions, function);
	}
	g_hash_table_replace(grouping->by_key, key, function);
	return function;
}

static char *unit_key(const char *unit)
{
	return g_strconcat("unit ", unit, NULL);
}

/* Copies of one declaration are one function. So are the instances of a Rust generic, which differ by a hash.
 */
static void place_by_declaration(Grouping *grouping, Module *module, NamedBody *body)
{
	SourcePosition declared = grouping->detailed ? declaration_of(module, body) : (SourcePosition){0};
	char *key;

	if (declared.file)
		key = g_strdup_printf("line %p %u", (const void *)declared.file, declared.line);
	else if (grouping->detailed && name_is_rust(body->symbol->name))
		key = g_strdup("generic");
	else if (body->kind == BODY_WHOLE)
		key = g_strdup_printf("body %p", (void *)body);
	else
		return;
	body->functions[grouping->detailed] = function_for(grouping, key, body, declared);
	if (body->kind == BODY_WHOLE)
		g_hash_table_replace(grouping->by_key, unit_key(body->symbol->unit),
		                     body->functions[grouping->detailed]);
}

/* A clone or a part is local to its unit, even when its function is global and so has no unit. */
static void place_by_unit(Grouping *grouping, NamedBody *body)
{
	g_autofree char *own = unit_key(body->symbol->unit);
	g_autofree char *global = unit_key(NULL);
	bool joins_global =
		!g_hash_table_contains(grouping->by_key, own) && g_hash_table_contains(grouping->by_key, global);

	body->functions[grouping->detailed] =
		function_for(grouping, g_strdup(joins_global ? global : own), body, (SourcePosition){0});
}

GPtrArray *namesakes_group(Module *module, GPtrArray *bodies, bool detailed)
{
	g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	Grouping grouping = {g_ptr_array_new(), by_key, detailed};

	for (guint i = 0; i < bodies->len; i++)
		place_by_declaration(&grouping, module, bodies->pdata[i]);
	for (guint i = bodies->len; i-- > 0;) {
		NamedBody *body = bodies->pdata[i];

		if (!body->functions[detailed])
			place_by_unit(&grouping, body);
		body->functions[detailed]->bodies = g_slist_prepend(body->functions[detailed]->bodies, body);
	}
	return grouping.functions;
}

static const char *file_of(const Function *function)
{
	if (function->declared.file || !function->bodies)
		return function->declared.file;
	return ((const NamedBody *)function->bodies->data)->symbol->unit;
}

/* A file also picks the functions that were compiled as part of it, wherever they are declared. */
static bool is_picked_by(const Function *function, const char *file, uint32_t line)
{
	if (line > 0 && function->declared.line != line)
		return false;
	for (const GSList *link = function->bodies; link; link = link->next) {
		const char *unit = ((const NamedBody *)link->data)->symbol->unit;

		if (unit && source_path_matches(file, unit))
			return true;
	}
	return function->declared.file && source_path_matches(file, function->declared.file);
}

static bool picks_only(const Function *function, GPtrArray *rivals, const char *file, uint32_t line)
{
	for (guint i = 0; i < rivals->len; i++) {
		if (rivals->pdata[i] != function && is_picked_by(rivals->pdata[i], file, line))
			return false;
	}
	return true;
}

/* Lines change with every edit, so a longer path is preferred. */
static bool choose_file(const Function *function, GPtrArray *rivals, Spec *parts)
{
	const char *path = file_of(function);

	for (int with_line = 0; path && with_line <= (function->declared.line > 0); with_line++) {
		parts->line = with_line ? function->declared.line : 0;
		for (size_t i = strlen(path); i-- > 0;) {
			parts->file = (char *)path + i;
			if ((i == 0 || path[i - 1] == '/') && picks_only(function, rivals, parts->file, parts->line))
				return true;
		}
	}
	return false;
}

static Spec parts_for(Module *module, const Function *function)
{
	return (Spec){.kind = POINT_FUNCTION,
	              .module = (char *)module_facts(module)->name,
	              .pattern = (char *)function->name};
}

char *namesakes_spell_by_file(Module *module, const Function *function, GPtrArray *rivals)
{
	Spec parts = parts_for(module, function);

	choose_file(function, rivals, &parts);
	/* A function often has several lambdas, and only their lines tell them apart. */
	if (strstr(function->name, "{lambda}"))
		parts.line = function->declared.line;
	return spec_spell_point(&parts);
}

static bool has_entry(const Function *function)
{
	for (const GSList *link = function->bodies; link; link = link->next) {
		if (((const NamedBody *)link->data)->kind != BODY_COLD)
			return true;
	}
	return false;
}

/* An export keeps its plain name, so that its spec works with and without the debug file. */
static const Function *plainly_named(GPtrArray *functions)
{
	for (guint i = 0; i < functions->len; i++) {
		const Function *function = functions->pdata[i];

		for (const GSList *link = function->bodies; link; link = link->next) {
			if (functions->len == 1 || ((const NamedBody *)link->data)->symbol->exported)
				return function;
		}
	}
	return NULL;
}

static uint32_t ordinal_of(const Function *function, GPtrArray *bodies)
{
	const GSList *link = function->bodies;
	guint position = 0;

	while (((const NamedBody *)link->data)->kind == BODY_COLD)
		link = link->next;
	g_ptr_array_find(bodies, link->data, &position);
	return position + 1;
}

static bool is_safe_to_display(const char *text)
{
	g_autofree char *escaped = text_escape(text);

	return strcmp(escaped, text) == 0;
}

void namesakes_spell(Module *module, GPtrArray *functions, GPtrArray *bodies, GStringChunk *text)
{
	const Function *plain = plainly_named(functions);

	for (guint i = 0; i < functions->len; i++) {
		Function *function = functions->pdata[i];
		Spec parts = parts_for(module, function);

		if (!has_entry(function))
			continue;
		if (function != plain &&
		    !(functions->len <= MOST_SPELT_BY_FILE && choose_file(function, functions, &parts) &&
		      is_safe_to_display(parts.file))) {
			parts = parts_for(module, function);
			parts.ordinal = ordinal_of(function, bodies);
		}
		g_autofree char *spec = spec_spell_point(&parts);

		function->spec = g_string_chunk_insert(text, spec);
	}
}
