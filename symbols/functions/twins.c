#include "symbols/functions/twins.h"

#include "symbols/dwarf/declare.h"
#include "symbols/dwarf/definitions.h"
#include "symbols/dwarf/scopes.h"
#include "symbols/functions/functions.h"
#include "symbols/module/module_parts.h"

#include <dwarf.h>

#define MOST_NAMED 4
/* More than this many add nothing to what is said. */
#define MOST_COMPARED 64

typedef struct {
	char *name;
	Dwarf_Die die; /* its addr is NULL if the function is not described */
} Twin;

typedef enum {
	EVIDENCE_NAMES,      /* they are not named as aliases are */
	EVIDENCE_SAME_TYPES, /* one has no code, and looks like the other */
	EVIDENCE_PROOF,
} Evidence;

/* The functions that one body stands for. */
typedef struct {
	Module *module;
	const NamedBody *body;
	Dwarf_Die *described; /* the function that the debug information has there; or NULL */
	GArray *members;      /* Twin */
	Evidence evidence;
} Family;

static void clear_twin(void *twin)
{
	g_free(((Twin *)twin)->name);
}

/* Static functions of one name are the same function only if they were written in the same place. */
static bool is_written_elsewhere(Module *module, Dwarf_Die *one, Dwarf_Die *other)
{
	return one->addr && other->addr && one->cu != other->cu &&
	       !dwarf_hasattr_integrate(one, DW_AT_external) &&
	       source_of_declaration(module, one).file != source_of_declaration(module, other).file;
}

/* Takes over the name. */
static void add_member(Family *family, char *name, const Dwarf_Die *die)
{
	Twin twin = {name, die ? *die : (Dwarf_Die){0}};

	for (guint i = 0; twin.name && i < family->members->len; i++) {
		Twin *member = &g_array_index(family->members, Twin, i);

		if (strcmp(member->name, twin.name) != 0)
			continue;
		g_autofree char *taken = g_steal_pointer(&twin.name);
		const char *file = is_written_elsewhere(family->module, &member->die, &twin.die)
		                       ? source_of_declaration(family->module, &twin.die).file
		                       : NULL;

		twin.name = file ? g_strdup_printf("%s@%s", taken, file) : NULL;
	}
	if (twin.name)
		g_array_append_val(family->members, twin);
}

static bool is_mangled(const char *symbol)
{
	return g_str_has_prefix(symbol, "_Z") || g_str_has_prefix(symbol, "_R");
}

/* Whether a definition can be that of a symbol, rather than of a namesake. */
static bool may_define(Definition *definition, const Symbol *symbol)
{
	Dwarf_Die origin = scopes_origin_of(&definition->die), unit;

	if (is_mangled(symbol->name))
		return true;
	/* A header may have an inline version of a function that its library provides as an alias. */
	if (dwarf_hasattr_integrate(&origin, DW_AT_external))
		return !dwarf_hasattr(&definition->die, DW_AT_inline);
	const char *unit_name = dwarf_diename(dwarf_diecu(&origin, &unit, NULL, NULL));

	return symbol->binding == STB_LOCAL && (!symbol->unit || !unit_name || !strchr(symbol->unit, '.') ||
	                                        g_str_has_suffix(unit_name, symbol->unit));
}

static Dwarf_Die *definition_of(Module *module, const Symbol *symbol)
{
	g_autofree char *stem = g_strndup(symbol->name, name_stem_length(symbol->name, &(BodyKind){0}));
	Dwarf_Die *codeless = NULL, *there = NULL;

	for (Definition *definition = definitions_named(module, stem); definition;
	     definition = definition->next_named) {
		if (definition->entry == symbol->address && (!symbol->unit || may_define(definition, symbol)))
			return &definition->die;
		if (definition->entry == symbol->address)
			there = &definition->die;
		else if (!definition->entry && !codeless && may_define(definition, symbol))
			codeless = &definition->die;
	}
	return codeless ?: there;
}

/* Libraries make aliases weak, or form them by adding to the front of a name or `64` to its end. */
static bool looks_like_alias(const Symbol *symbol, const char *chief)
{
	g_autofree char *large = g_strconcat(chief, "64", NULL);

	return symbol->binding == STB_WEAK || symbol->name[0] == '_' || strcmp(symbol->name, large) == 0 ||
	       (g_str_has_suffix(symbol->name, chief) && strlen(symbol->name) > strlen(chief) &&
	        symbol->name[strlen(symbol->name) - strlen(chief) - 1] == '_');
}

/* rustc drops the description of a function that it merges, and gcc gives static ones no linkage name. */
static bool may_lack_definition(const Family *family, const Symbol *symbol)
{
	Dwarf_Die unit;

	return dwarf_srclang(dwarf_diecu(family->described, &unit, NULL, NULL)) == DW_LANG_Rust ||
	       (is_mangled(symbol->name) && symbol->binding == STB_LOCAL);
}

static void add_symbols(Family *family)
{
	const Symbol *first = family->body->symbol;
	size_t count = symtab_count_aliases(module_symtab(family->module), first);

	for (const Symbol *symbol = first;
	     count > 1 && symbol < first + count && family->members->len < MOST_COMPARED; symbol++) {
		Dwarf_Die *die = family->described ? definition_of(family->module, symbol) : NULL;
		bool is_function =
			family->described ? die || may_lack_definition(family, symbol) : is_mangled(symbol->name);
		bool may_be_function =
			!family->described && (symbol == first || !looks_like_alias(symbol, first->name));

		if (symbol->version || symbol->indirect || !(is_function || may_be_function))
			continue;
		GString *name = g_string_new(NULL);

		functions_write_name(family->module, symbol, name, &(BodyKind){0});
		add_member(family, g_string_free(name, FALSE), die);
		if (!is_function)
			family->evidence = EVIDENCE_NAMES;
	}
}

/* Some linkers drop a folded function's symbol, and point its description at the body that stays. */
static void add_definitions(Family *family)
{
	Definition *first = definitions_at(family->module, family->body->symbol->address);

	if (!first || !first->next_at_entry)
		return;
	for (Definition *definition = first; definition && family->members->len < MOST_COMPARED;
	     definition = definition->next_at_entry) {
		GString *name = g_string_new(NULL);

		name_append_demangled(name, definition->symbol);
		add_member(family, g_string_free(name, FALSE), &definition->die);
	}
}

static char *signature_of(Dwarf_Die *die)
{
	g_autoptr(GArray) parameters = declare_parameters(die);

	return declare_function(die, "f", parameters);
}

/* The types of a function's result, parameters and outermost variables. */
static char *types_used_by(Dwarf_Die *function)
{
	Dwarf_Die origin = scopes_origin_of(function), die = origin, type;
	Dwarf_Attribute attribute;
	GString *types = g_string_new(NULL);

	for (int status = 0; status == 0;
	     status = die.addr == origin.addr ? dwarf_child(&origin, &die) : dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);

		if ((tag != DW_TAG_subprogram && tag != DW_TAG_formal_parameter && tag != DW_TAG_variable) ||
		    dwarf_hasattr(&die, DW_AT_declaration))
			continue;
		g_autofree char *spelt =
			declare(dwarf_formref_die(dwarf_attr_integrate(&die, DW_AT_type, &attribute), &type), NULL);

		g_string_append_printf(types, "%d %s;", tag, strchr(spelt, '*') ? "*" : spelt);
	}
	return g_string_free(types, FALSE);
}

/*
 * Of a static function that it has folded, gcc may leave only a description without code, and no word of
 * where its calls went. Dead code leaves the same, so a static function with the same types is only a
 * suspect.
 */
static void add_suspects(Family *family)
{
	g_autofree char *types = NULL;

	for (Definition *definition = definitions_without_code(family->module, family->described);
	     definition && family->members->len < MOST_COMPARED; definition = definition->next_codeless) {
		/* After link-time optimisation, a header's small functions are often inlined without a trace. */
		if (definition->die.cu != family->described->cu &&
		    is_written_elsewhere(family->module, &definition->die, family->described))
			continue;
		g_autofree char *other = types_used_by(&definition->die);

		types = types ?: types_used_by(family->described);
		if (strcmp(types, other) != 0 || symtab_find(module_symtab(family->module), definition->symbol))
			continue;
		if (family->members->len == 0)
			add_member(family, g_strdup(family->body->name), family->described);
		add_member(family, declare_name(&definition->die), &definition->die);
		family->evidence = EVIDENCE_SAME_TYPES;
	}
}

static bool have_one_signature(GArray *members)
{
	g_autofree char *first = NULL;

	for (guint i = 0; i < members->len; i++) {
		Dwarf_Die *die = &g_array_index(members, Twin, i).die;
		g_autofree char *signature = die->addr ? signature_of(die) : NULL;

		if (!signature || (first && strcmp(first, signature) != 0))
			return false;
		first = first ?: g_steal_pointer(&signature);
	}
	return true;
}

static char *describe(const Family *family)
{
	static const char *const wordings[][2] = {
		[EVIDENCE_NAMES] = {"may share", ": unless they are aliases,"},
		[EVIDENCE_SAME_TYPES] = {"probably shares", ", for which the compiler made none: if so,"},
		[EVIDENCE_PROOF] = {"shares", ", so"},
	};
	g_autoptr(GString) others = g_string_new(NULL);
	guint count = family->members->len, named = MIN(count, MOST_NAMED);

	for (guint i = 1; i < named; i++)
		g_string_append_printf(others, "%s%s",
		                       i == 1           ? ""
		                       : i == count - 1 ? " and "
		                                        : ", ",
		                       g_array_index(family->members, Twin, i).name);
	if (count > named)
		g_string_append_printf(others, " and %s%u more", count == MOST_COMPARED ? "at least " : "",
		                       count - named);
	return g_strdup_printf("%s %s its code with %s%s hits and values are those of all of them.",
	                       g_array_index(family->members, Twin, 0).name, wordings[family->evidence][0],
	                       others->str, wordings[family->evidence][1]);
}

static char *mark_place(Module *module, Place *place, GPtrArray *names)
{
	const NamedBody *body = functions_body_at(module, place->address);

	if (!body || (module_facts(module)->go && module_is_go_code(module, place->address)))
		return NULL;
	g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(Twin));
	Family family = {module, body, NULL, members, EVIDENCE_PROOF};
	Dwarf_Die described;

	g_array_set_clear_func(members, clear_twin);
	if (scopes_function_at(module, body->symbol->address, &described))
		family.described = &described;
	add_symbols(&family);
	if (family.described && members->len < 2) {
		g_array_set_size(members, 0);
		add_definitions(&family);
	}
	if (family.described && members->len < 2) {
		g_array_set_size(members, 0);
		add_suspects(&family);
	}
	if (members->len < 2)
		return NULL;
	place->is_shared = (place->kind == PLACE_INSIDE || !have_one_signature(members));
	for (guint i = 0; names && i < members->len; i++) {
		const char *name = g_array_index(members, Twin, i).name;

		if (strcmp(name, body->name) != 0 &&
		    !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
			g_ptr_array_add(names, g_strdup(name));
	}
	return describe(&family);
}

char *twins_mark_places(Module *module, Place *places, size_t count, GPtrArray *names)
{
	char *first = NULL;

	for (size_t i = 0; i < count; i++) {
		g_autofree char *sentence =
			places[i].kind == PLACE_INLINED ? NULL : mark_place(module, &places[i], names);

		first = first ?: g_steal_pointer(&sentence);
	}
	return first;
}
