#include "symbols/values/dwarf_scope.h"

#include "symbols/code/registers.h"
#include "symbols/dwarf/scopes.h"
#include "symbols/dwarf/source.h"
#include "symbols/module/module_parts.h"
#include "symbols/names.h"
#include "symbols/values/dwarf_types.h"
#include "symbols/values/extent.h"
#include "symbols/values/globals.h"
#include "symbols/values/parameters.h"
#include "symbols/values/quirks.h"
#include "symbols/values/results.h"

#include <dwarf.h>
#include <string.h>

#define VARIABLES_MAX 1024

static bool is_go(const Whereabouts *where)
{
	return module_is_go_code(where->module, where->address);
}

static bool is_variable(Dwarf_Die *die)
{
	return dwarf_tag(die) == DW_TAG_formal_parameter || dwarf_tag(die) == DW_TAG_variable;
}

static void list_variables(Dwarf_Die *parent, GArray *dies, bool in_pack)
{
	Dwarf_Die die;
	FOR_EACH_CHILD(die, parent)
	{
		if (dwarf_tag(&die) == DW_TAG_GNU_formal_parameter_pack && !in_pack)
			list_variables(&die, dies, true);
		else if (is_variable(&die) && !dwarf_hasattr(&die, DW_AT_declaration) && dies->len < VARIABLES_MAX)
			g_array_append_val(dies, die);
	}
}

static bool take_copy(GArray *copies, Dwarf_Die *original, Dwarf_Die *copy)
{
	for (guint i = 0; i < copies->len; i++) {
		if (scopes_origin_of(&g_array_index(copies, Dwarf_Die, i)).addr == original->addr) {
			*copy = g_array_index(copies, Dwarf_Die, i);
			g_array_remove_index(copies, i);
			return true;
		}
	}
	return false;
}

/*
 * A copy of a function lists only what is left of its variables, in any order, so this goes by the original.
 * With Go it is the other way round: the original lacks the results.
 */
static GArray *variables_in(const Whereabouts *where, Dwarf_Die *scope)
{
	bool is_whole = is_go(where) && dwarf_tag(scope) == DW_TAG_subprogram;
	Dwarf_Die origin = is_whole ? *scope : scopes_origin_of(scope);
	GArray *dies = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
	list_variables(&origin, dies, false);
	if (origin.addr == scope->addr)
		return dies;
	g_autoptr(GArray) copies = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
	list_variables(scope, copies, false);
	for (guint i = 0; i < dies->len; i++)
		take_copy(copies, &g_array_index(dies, Dwarf_Die, i), &g_array_index(dies, Dwarf_Die, i));
	return dies;
}

/* Go flags its results so, and other languages the parameters that a function may change. */
static bool is_parameter(const Whereabouts *where, Dwarf_Die *die)
{
	return dwarf_tag(die) == DW_TAG_formal_parameter &&
	       !(dwarf_has_flag(die, DW_AT_variable_parameter) && is_go(where));
}

static Variable variable_of(const Whereabouts *where, Dwarf_Die *die, Role role)
{
	return (Variable){.name = dwarf_diename(die),
	                  .role = role,
	                  .type = dwarf_type_of(where->module, die),
	                  .location = dwarf_locate(where, die)};
}

static bool holds_argument(const Whereabouts *where, const Piece *piece)
{
	const ProcessorFacts *processor = processor_facts();
	const CallingConvention *convention = is_go(where) ? &processor->go : &processor->c;
	if (piece->chain.base_register == processor->stack_pointer)
		return piece->chain.offsets[0] >= processor->call_push;
	return memchr(convention->arguments, piece->chain.base_register, convention->argument_count) != NULL;
}

/* Compilers describe a variable's home for the whole function, though the prologue has yet to put it there.
 */
static void drop_unset_pieces(const Whereabouts *where, Variable *variable)
{
	for (int i = 0; i < variable->location.count; i++) {
		Piece *piece = &variable->location.pieces[i];
		if (!piece->unreadable && piece->chain.base == BASE_REGISTER &&
		    (variable->role != ROLE_PARAMETER || !holds_argument(where, piece)))
			piece->unreadable = NOT_YET_STORED;
	}
}

static bool is_variadic(Dwarf_Die *function)
{
	Dwarf_Die origin = scopes_origin_of(function), die;
	FOR_EACH_CHILD(die, &origin)
	if (dwarf_tag(&die) == DW_TAG_unspecified_parameters)
		return true;
	return false;
}

static bool has_variable(const ValueScope *scope, const char *name)
{
	for (guint i = 0; name && i < scope->variables->len; i++)
		if (g_strcmp0(g_array_index(scope->variables, Variable, i).name, name) == 0)
			return true;
	return false;
}

static bool fill_at_entry(ValueScope *scope, Whereabouts *where, const Place *place)
{
	where->at_entry = where->first_view = true;
	g_autoptr(GArray) dies = variables_in(where, &where->function);
	g_autoptr(GArray) parameters = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
	Role result_role = ROLE_RESULT;
	for (guint i = 0; i < dies->len; i++) {
		Dwarf_Die *die = &g_array_index(dies, Dwarf_Die, i);
		Role role = is_parameter(where, die)            ? ROLE_PARAMETER
		            : dwarf_tag(die) == DW_TAG_variable ? ROLE_OTHER
		                                                : result_role;
		/* Go sometimes lists a result twice. */
		if (role == result_role && has_variable(scope, dwarf_diename(die)))
			continue;
		result_role = role == ROLE_RESULT ? ROLE_LATER_RESULT : result_role;
		Variable variable = variable_of(where, die, role);
		drop_unset_pieces(where, &variable);
		if (role == ROLE_PARAMETER)
			g_array_append_val(parameters, *die);
		/* clang gives one name to all of a parameter pack. The later ones go by their numbers. */
		if (role == ROLE_PARAMETER && has_variable(scope, variable.name))
			variable.name = NULL;
		g_array_append_val(scope->variables, variable);
	}
	Variable result = {.role = ROLE_RESULT, .type = dwarf_type_of(where->module, &where->function)};
	if (result.type && result.type->kind != TYPE_UNKNOWN)
		g_array_append_val(scope->variables, result);
	/* Assembly and minimal debug information describe every function as taking and returning nothing. */
	if (scope->variables->len == 0 && !dwarf_has_flag(&where->function, DW_AT_prototyped))
		return false;

	Habits habits = habits_of(where, place, parameters);
	parameters_locate(scope, where, &habits, parameters);
	if (habits.language == LANGUAGE_RUST && result.type && type_members(result.type) &&
	    result.type->meaning == MEANING_FAILURE)
		result_locate_outcome(scope_result(scope), where, &habits);
	scope->no_result = "It returns nothing.";
	if (is_variadic(&where->function))
		scope->convention = &processor_facts()->c;
	return true;
}

static void hide(ValueScope *scope, const char *name)
{
	for (guint i = 0; name && i < scope->variables->len; i++) {
		Variable *variable = &g_array_index(scope->variables, Variable, i);
		if (g_strcmp0(variable->name, name) == 0)
			*variable = (Variable){.role = ROLE_OTHER, .type = variable->type};
	}
}

/* Blocks are added outermost first. A variable is not in scope before the line that declares it. */
static void add_block(ValueScope *scope, const Whereabouts *where, Dwarf_Die *block, uint32_t line,
                      Role locals)
{
	g_autoptr(GArray) dies = variables_in(where, block);
	Habits habits = habits_inside(where);
	for (guint i = 0; i < dies->len; i++) {
		Dwarf_Die *die = &g_array_index(dies, Dwarf_Die, i);
		bool is_local = !is_parameter(where, die);
		Variable variable = variable_of(where, die, is_local ? locals : ROLE_PARAMETER);
		quirks_drop_unframed(where, &habits, &variable.location);
		quirks_correct(where, &habits, variable.type, &variable.location);
		bool is_early = is_local && line && source_number(die, DW_AT_decl_line) > line;
		if ((is_local && !variable.name) || (is_early && has_variable(scope, variable.name)))
			continue;
		if (is_early)
			variable.location = location_of(piece_unreadable("not declared until a later line"));
		if (is_early || (is_local && dwarf_has_flag(die, DW_AT_artificial)))
			variable.role = ROLE_OTHER;
		if (is_local)
			hide(scope, variable.name);
		else if (has_variable(scope, variable.name))
			variable.name = NULL;
		g_array_append_val(scope->variables, variable);
	}
}

static bool fill_inside(ValueScope *scope, Whereabouts *where, const Point *point)
{
	g_autoptr(GArray) blocks = scopes_at(where->module, where->address);
	guint first = 0, end = 0;
	for (; end < blocks->len; end++) {
		Dwarf_Die *block = &g_array_index(blocks, Dwarf_Die, end);
		if (dwarf_tag(block) != DW_TAG_inlined_subroutine)
			continue;
		/* A line may begin with the code of a function that it calls. */
		SourcePosition call = source_of_call(where->module, block);
		if (point->kind == POINT_LINE && call.line == point->line && g_strcmp0(call.file, point->file) == 0)
			break;
		first = end;
	}
	for (guint i = first; i < end; i++)
		add_block(scope, where, &g_array_index(blocks, Dwarf_Die, i),
		          point->kind == POINT_LINE ? point->line : 0, ROLE_LOCAL);
	return end > 0;
}

static bool is_instance_of(Dwarf_Die *die, const Point *point)
{
	const char *name = dwarf_tag(die) == DW_TAG_inlined_subroutine ? dwarf_diename(die) : NULL;
	if (!name)
		return false;
	g_autofree char *stem = g_regex_escape_string(
		name, (int)(g_str_has_prefix(name, "operator") ? strlen(name) : strcspn(name, "<")));
	g_autofree char *pattern = g_strdup_printf("(^|[: ])%s($|[(<[])", stem);
	return g_regex_match_simple(pattern, point->name, G_REGEX_RAW, 0);
}

/* An instance is entered where it says, or else (in an unrolled loop) in or just before one of its ranges. */
static uint64_t distance_to(Dwarf_Die *instance, uint64_t address)
{
	uint64_t nearest = UINT64_MAX, entry;
	Dwarf_Addr base, start, end;
	if (scopes_entry_of(instance, &entry) && entry == address)
		return 0;
	for (ptrdiff_t at = 0; (at = dwarf_ranges(instance, at, &base, &start, &end)) > 0;)
		if (end > address)
			nearest = MIN(nearest, MAX(start, address) - address + 1);
	return nearest;
}

typedef struct {
	const Point *point;
	uint64_t address;
	uint64_t distance;
	Dwarf_Die instance;
} Nearest;

static void find_instance(Nearest *nearest, Dwarf_Die *parent, int depth)
{
	Dwarf_Die die;
	FOR_EACH_CHILD(die, parent)
	{
		uint64_t distance = distance_to(&die, nearest->address);
		if (distance < nearest->distance && is_instance_of(&die, nearest->point)) {
			nearest->distance = distance;
			nearest->instance = die;
		}
		if (depth < SCOPES_DEEPEST && nearest->distance)
			find_instance(nearest, &die, depth + 1);
	}
}

static bool fill_inlined(ValueScope *scope, Whereabouts *where, const Point *point)
{
	Nearest nearest = {.point = point, .address = where->address, .distance = UINT64_MAX};
	find_instance(&nearest, &where->function, 0);
	if (nearest.distance == UINT64_MAX)
		return false;
	add_block(scope, where, &nearest.instance, 0, ROLE_OTHER);
	for (guint i = 0; where->at_entry && i < scope->variables->len; i++)
		drop_unset_pieces(where, &g_array_index(scope->variables, Variable, i));
	Variable result = {.role = ROLE_RESULT, .type = scope_word_type()};
	result.location = location_of(piece_unreadable("inlined here, so there is no return"));
	g_array_append_val(scope->variables, result);
	return true;
}

static bool find_global_in(Dwarf_Die *parent, const char *name, Dwarf_Die *found, int depth)
{
	Dwarf_Die die;
	bool any = false;
	FOR_EACH_CHILD(die, parent)
	{
		if (dwarf_tag(&die) == DW_TAG_namespace && depth < TYPE_DEEPEST && !any)
			any = find_global_in(&die, name, found, depth + 1);
		if (dwarf_tag(&die) != DW_TAG_variable || g_strcmp0(dwarf_diename(&die), name) != 0)
			continue;
		*found = die;
		any = true;
		if (dwarf_hasattr(&die, DW_AT_location))
			break;
	}
	return any;
}

static bool find_global(const ValueScope *scope, const char *name, Variable *variable)
{
	const Whereabouts *where = scope->context;
	Dwarf_Die function = where->function, unit, die;
	if (!find_global_in(dwarf_diecu(&function, &unit, NULL, NULL), name, &die, 0))
		return false;
	*variable = variable_of(where, &die, ROLE_OTHER);
	Dwarf_Attribute attribute;
	const char *symbol = dwarf_formstring(dwarf_attr_integrate(&die, DW_AT_linkage_name, &attribute));
	Piece piece;
	if (dwarf_has_flag(&die, DW_AT_external) && global_locate(where, symbol ? symbol : name, &piece))
		variable->location = location_of(piece);
	return true;
}

/* gcc 9 describes a function as starting after its patchable nops. Nothing has changed by then. */
static bool find_function(Whereabouts *where, const Place *place)
{
	CodeRange range;
	Instruction instruction;
	if (scopes_function_at(where->module, where->address, &where->function))
		return true;
	if (place->kind > PLACE_CLONE || !module_code_range(where->module, where->address, &range))
		return false;
	while (code_decode(where->module, where->address, &instruction) && instruction.flow == FLOW_FILLER &&
	       where->address + instruction.length < range.end) {
		where->address += instruction.length;
		if (scopes_function_at(where->module, where->address, &where->function))
			return true;
	}
	return false;
}

bool dwarf_scope_fill(ValueScope *scope, Whereabouts *where, const Point *point, const Place *place)
{
	if (!find_function(where, place))
		return false;
	scope->context = where;
	scope->find_global = find_global;
	where->at_entry = extent_is_entered_at(where);
	if (place->kind == PLACE_INLINED)
		return fill_inlined(scope, where, point);
	if (place->kind != PLACE_INSIDE)
		return where->at_entry && fill_at_entry(scope, where, place);

	bool filled = where->at_entry ? fill_at_entry(scope, where, place) : fill_inside(scope, where, point);
	for (guint i = scope->variables->len; i-- > 0;)
		if (g_array_index(scope->variables, Variable, i).role >= ROLE_RESULT)
			g_array_remove_index(scope->variables, i);
	return filled;
}
