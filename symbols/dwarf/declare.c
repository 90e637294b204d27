#include "symbols/dwarf/declare.h"

#include "symbols/dwarf/scopes.h"
#include "symbols/dwarf/source.h"
#include "symbols/names.h"
#include "symbols/text.h"

#include <dwarf.h>

/* How many types one declaration may be built from. Corrupt types can refer to themselves. */
#define TYPE_BUDGET 200

typedef enum {
	SYNTAX_C,
	SYNTAX_CXX,
	SYNTAX_RUST,
	SYNTAX_GO,
	SYNTAX_ASSEMBLY,
} Syntax;

static Syntax syntax_of(Dwarf_Die *die)
{
	Dwarf_Die unit;

	switch (dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1) {
	case DW_LANG_C_plus_plus:
	case DW_LANG_C_plus_plus_03:
	case DW_LANG_C_plus_plus_11:
	case DW_LANG_C_plus_plus_14:
		return SYNTAX_CXX;
	case DW_LANG_Rust:
		return SYNTAX_RUST;
	case DW_LANG_Go:
		return SYNTAX_GO;
	case DW_LANG_Mips_Assembler:
		return SYNTAX_ASSEMBLY;
	default:
		return SYNTAX_C;
	}
}

static Dwarf_Die *type_of(Dwarf_Die *die, Dwarf_Die *type)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type);
}

static bool has_flag(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	bool flag;

	return dwarf_formflag(dwarf_attr_integrate(die, name, &attribute), &flag) == 0 && flag;
}

/* gcc writes `long unsigned int` for what people write as `unsigned long`. */
static const char *usual_spelling(const char *name)
{
	static const char *const spellings[][2] = {
		{"_Bool", "bool"},
		{"long int", "long"},
		{"long unsigned int", "unsigned long"},
		{"short int", "short"},
		{"short unsigned int", "unsigned short"},
		{"long long int", "long long"},
		{"long long unsigned int", "unsigned long long"},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
		if (strcmp(name, spellings[i][0]) == 0)
			return spellings[i][1];
	}
	return name;
}

static void prepend_word(GString *declarator, const char *word)
{
	if (declarator->len > 0 && declarator->str[0] != '[')
		g_string_prepend_c(declarator, ' ');
	g_string_prepend(declarator, word);
}

static void prepend_named(GString *declarator, Dwarf_Die *type)
{
	int tag = dwarf_tag(type);
	const char *name = dwarf_diename(type);
	const char *keyword = tag == DW_TAG_structure_type     ? "struct"
	                      : tag == DW_TAG_union_type       ? "union"
	                      : tag == DW_TAG_enumeration_type ? "enum"
	                      : tag == DW_TAG_class_type       ? "class"
	                                                       : NULL;

	prepend_word(declarator, name ? usual_spelling(name) : keyword ? "{...}" : "?");
	if (keyword && (!name || syntax_of(type) == SYNTAX_C))
		prepend_word(declarator, keyword);
}

static void group_pointer(GString *declarator)
{
	if (declarator->str[0] == '*' || declarator->str[0] == '&')
		g_string_append_c(g_string_prepend_c(declarator, '('), ')');
}

static void append_bounds(GString *declarator, Dwarf_Die *array)
{
	Dwarf_Die range;

	for (int status = dwarf_child(array, &range); status == 0; status = dwarf_siblingof(&range, &range)) {
		uint64_t bound = source_number(&range, DW_AT_upper_bound);
		uint64_t count = bound ? bound + 1 : source_number(&range, DW_AT_count);

		if (count > 0)
			g_string_append_printf(declarator, "[%" G_GUINT64_FORMAT "]", count);
		else
			g_string_append(declarator, "[]");
	}
}

static void wrap(GString *declarator, Dwarf_Die *type, int *budget);

static void append_parameter_types(GString *declarator, Dwarf_Die *function, int *budget)
{
	Dwarf_Die child, type;
	const char *separator = "";

	g_string_append_c(declarator, '(');
	for (int status = dwarf_child(function, &child); status == 0 && *budget > 0;
	     status = dwarf_siblingof(&child, &child)) {
		g_autoptr(GString) parameter = g_string_new(NULL);

		if (dwarf_tag(&child) == DW_TAG_unspecified_parameters && *separator)
			g_string_append(parameter, "...");
		else if (dwarf_tag(&child) == DW_TAG_formal_parameter && !has_flag(&child, DW_AT_artificial))
			wrap(parameter, type_of(&child, &type), budget);
		else
			continue;
		g_string_append(g_string_append(declarator, separator), parameter->str);
		separator = ", ";
	}
	g_string_append_c(declarator, ')');
}

/* A qualifier goes after a pointer's star, and before anything else. */
static void wrap_qualified(GString *declarator, const char *qualifier, Dwarf_Die *inner, int *budget)
{
	bool on_pointer = inner && dwarf_tag(inner) == DW_TAG_pointer_type;

	if (on_pointer)
		prepend_word(declarator, qualifier);
	wrap(declarator, inner, budget);
	if (!on_pointer && !g_str_has_prefix(declarator->str, qualifier))
		prepend_word(declarator, qualifier);
}

/* C declarations grow from the name outwards. */
static void wrap(GString *declarator, Dwarf_Die *type, int *budget)
{
	Dwarf_Die storage;

	if (!type || --*budget < 0) {
		prepend_word(declarator, type ? "?" : "void");
		return;
	}
	Dwarf_Die *inner = type_of(type, &storage);

	switch (dwarf_hasattr(type, DW_AT_name) ? DW_TAG_typedef : dwarf_tag(type)) {
	case DW_TAG_pointer_type:
	case DW_TAG_ptr_to_member_type:
		g_string_prepend_c(declarator, '*');
		break;
	case DW_TAG_reference_type:
		g_string_prepend_c(declarator, '&');
		break;
	case DW_TAG_rvalue_reference_type:
		g_string_prepend(declarator, "&&");
		break;
	case DW_TAG_array_type:
		group_pointer(declarator);
		append_bounds(declarator, type);
		break;
	case DW_TAG_subroutine_type:
		group_pointer(declarator);
		append_parameter_types(declarator, type, budget);
		break;
	case DW_TAG_restrict_type:
		break;
	case DW_TAG_const_type:
		wrap_qualified(declarator, "const", inner, budget);
		return;
	case DW_TAG_volatile_type:
		wrap_qualified(declarator, "volatile", inner, budget);
		return;
	case DW_TAG_atomic_type:
		wrap_qualified(declarator, "_Atomic", inner, budget);
		return;
	default:
		prepend_named(declarator, type);
		return;
	}
	wrap(declarator, inner, budget);
}

char *declare(Dwarf_Die *type, const char *name)
{
	g_autoptr(GString) declarator = g_string_new(name);
	int budget = TYPE_BUDGET;

	wrap(declarator, type, &budget);
	return text_escape(declarator->str);
}

static void clear_parameter(void *data)
{
	Parameter *parameter = data;

	g_free((char *)parameter->name);
	g_free((char *)parameter->type);
}

/* Go lists results among the parameters, and C++ adds hidden ones, of which only `this` is of use. */
static bool is_listed(Dwarf_Die *parameter)
{
	return dwarf_tag(parameter) == DW_TAG_formal_parameter &&
	       !has_flag(parameter, DW_AT_variable_parameter) &&
	       (!has_flag(parameter, DW_AT_artificial) || g_strcmp0(dwarf_diename(parameter), "this") == 0);
}

static void add_parameters(GArray *parameters, Dwarf_Die *parent, bool in_pack)
{
	Dwarf_Die child, type;

	for (int status = dwarf_child(parent, &child); status == 0; status = dwarf_siblingof(&child, &child)) {
		if (dwarf_tag(&child) == DW_TAG_GNU_formal_parameter_pack && !in_pack)
			add_parameters(parameters, &child, true);
		if (!is_listed(&child))
			continue;
		const char *name = dwarf_diename(&child);
		Parameter parameter = {text_escape(name ? name : ""), declare(type_of(&child, &type), NULL)};

		g_array_append_val(parameters, parameter);
	}
}

GArray *declare_parameters(Dwarf_Die *function)
{
	GArray *parameters = g_array_new(FALSE, FALSE, sizeof(Parameter));
	Dwarf_Die origin = scopes_origin_of(function);

	g_array_set_clear_func(parameters, clear_parameter);
	add_parameters(parameters, &origin, false);
	return parameters;
}

/* In C the name goes inside a type such as `int (*)(int)`. */
static void append_parameter(GString *out, const Parameter *parameter, Syntax syntax)
{
	if (!*parameter->name) {
		g_string_append(out, parameter->type);
	} else if (syntax == SYNTAX_RUST || syntax == SYNTAX_GO) {
		g_string_append_printf(out, "%s%s %s", parameter->name, syntax == SYNTAX_RUST ? ":" : "",
		                       parameter->type);
	} else {
		const char *group = strchr(parameter->type, '<') ? NULL : strstr(parameter->type, "(*");
		size_t split =
			group ? (size_t)(group - parameter->type) + strcspn(group, ")") : strlen(parameter->type);

		g_string_append_len(out, parameter->type, (gssize)split);
		if (!strchr("*&", out->str[out->len - 1]))
			g_string_append_c(out, ' ');
		g_string_append(g_string_append(out, parameter->name), parameter->type + split);
	}
}

static bool is_variadic(Dwarf_Die *function)
{
	Dwarf_Die origin = scopes_origin_of(function), child;

	for (int status = dwarf_child(&origin, &child); status == 0; status = dwarf_siblingof(&child, &child)) {
		if (dwarf_tag(&child) == DW_TAG_unspecified_parameters)
			return true;
	}
	return false;
}

/* Go lists them as parameters that vary, and some twice. */
static void append_go_results(GString *out, Dwarf_Die *function)
{
	g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GString) types = g_string_new(NULL);
	Dwarf_Die child, storage;

	for (int status = dwarf_child(function, &child); status == 0; status = dwarf_siblingof(&child, &child)) {
		if (dwarf_tag(&child) != DW_TAG_formal_parameter || !has_flag(&child, DW_AT_variable_parameter) ||
		    !g_hash_table_add(names, (void *)(dwarf_diename(&child) ?: "")))
			continue;
		g_autofree char *type = declare(type_of(&child, &storage), NULL);

		g_string_append_printf(types, "%s%s", types->len ? ", " : "", type);
	}
	if (types->len)
		g_string_append_printf(out, g_hash_table_size(names) > 1 ? " (%s)" : " %s", types->str);
}

/* Constructors and destructors return nothing, not void. */
static bool is_named_after_class(const char *name, const char *own_name)
{
	g_autofree char *scope = g_strconcat(own_name, "::", own_name, NULL);
	g_autofree char *template_scope = g_strconcat(own_name, "<", NULL);

	return own_name[0] == '~' || strstr(name, scope) || (strstr(name, template_scope) && strstr(name, ">::"));
}

char *declare_function(Dwarf_Die *function, const char *name, const GArray *parameters)
{
	Dwarf_Die origin = scopes_origin_of(function), storage;
	Dwarf_Die *result = type_of(function, &storage);
	Syntax syntax = syntax_of(function);
	size_t bare = name_bare_length(name);
	g_autoptr(GString) out = g_string_append_c(g_string_new_len(name, (gssize)bare), '(');

	if (syntax == SYNTAX_ASSEMBLY)
		return NULL;
	for (guint i = 0; i < parameters->len; i++) {
		const Parameter *parameter = &g_array_index(parameters, Parameter, i);

		if (syntax == SYNTAX_CXX && strcmp(parameter->name, "this") == 0)
			continue;
		g_string_append(out, out->len > bare + 1 ? ", " : "");
		append_parameter(out, parameter, syntax);
	}
	if (is_variadic(function))
		g_string_append(out, out->len > bare + 1 ? ", ..." : "...");
	g_string_append(out, syntax == SYNTAX_C && out->len == bare + 1 ? "void)" : ")");
	if (syntax == SYNTAX_GO) {
		append_go_results(out, &origin);
		return g_strconcat("func ", out->str, NULL);
	}
	if (syntax == SYNTAX_RUST) {
		g_autofree char *type = result ? declare(result, NULL) : NULL;

		return g_strconcat("fn ", out->str, type ? " -> " : NULL, type, NULL);
	}
	g_string_append(out, strstr(name + bare, ") const") && g_str_has_suffix(name, " const") ? " const" : "");
	if (!result && syntax == SYNTAX_CXX && dwarf_diename(&origin) &&
	    is_named_after_class(name, dwarf_diename(&origin)))
		return g_strdup(out->str);
	return declare(result, out->str);
}

/* libdw has no way up, so this walks down from the unit: a DIE lies before its parent's next sibling. */
static void append_scopes(GString *out, Dwarf_Die *die)
{
	Dwarf_Die scope, child, next;

	if (!dwarf_diecu(die, &scope, NULL, NULL))
		return;
	for (int depth = 0; depth < SCOPES_DEEPEST && dwarf_child(&scope, &child) == 0; depth++) {
		while (dwarf_siblingof(&child, &next) == 0 && (char *)next.addr <= (char *)die->addr)
			child = next;
		if ((char *)child.addr >= (char *)die->addr)
			return;
		scope = child;
		if (dwarf_diename(&scope))
			g_string_append_printf(out, "%s::", dwarf_diename(&scope));
		else if (dwarf_tag(&scope) == DW_TAG_namespace)
			g_string_append(out, "(anonymous namespace)::");
		else if (dwarf_tag(&scope) != DW_TAG_lexical_block)
			g_string_append(out, g_str_has_prefix(dwarf_diename(die), "operator()") ? "{lambda}::"
			                                                                        : "{unnamed}::");
	}
}

char *declare_name(Dwarf_Die *function)
{
	Dwarf_Die origin = scopes_origin_of(function), declaration;
	Dwarf_Attribute attribute;
	const char *name = dwarf_diename(&origin);
	int budget = TYPE_BUDGET;

	if (!name || syntax_of(function) != SYNTAX_CXX)
		return name ? text_escape(name) : NULL;
	g_autoptr(GString) out = g_string_new(NULL);

	if (!dwarf_formref_die(dwarf_attr(&origin, DW_AT_specification, &attribute), &declaration) ||
	    !dwarf_diename(&declaration))
		declaration = origin;
	append_scopes(out, &declaration);
	g_string_append(out, name);
	/* What is visible outside its unit, yet was never mangled, is extern "C". */
	if (!has_flag(&origin, DW_AT_external) || out->len > strlen(name))
		append_parameter_types(out, &origin, &budget);
	return text_escape(out->str);
}
