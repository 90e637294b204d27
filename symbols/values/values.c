#include "symbols/values/values.h"

#include "symbols/values/dwarf_names.h"
#include "symbols/values/dwarf_scope.h"
#include "symbols/values/globals.h"
#include "symbols/values/habits.h"
#include "symbols/values/libc_errno.h"
#include "symbols/values/meanings.h"
#include "symbols/values/objects.h"

#include <stdlib.h>

#define MARKER_OPERANDS_MAX 32

static Piece operand_piece(const Whereabouts *where, const char *text)
{
	Operand operand;
	if (!processor_parse_operand(text, &operand))
		return piece_unreadable("in a vector register, or an operand of an unknown form");
	const Sum *sum = &operand.sum;
	Piece piece = sum->base == NO_REGISTER ? piece_constant(0) : piece_in_register(sum->base);
	/* A global takes the base's place, which then serves as its index. */
	bool base_is_index = *operand.symbol && sum->base != NO_REGISTER;
	if (base_is_index && sum->index != NO_REGISTER)
		return piece_unreadable("an element of a global that two registers choose");
	if (*operand.symbol && !global_locate(where, operand.symbol, &piece))
		return piece_unreadable("a global whose symbol is stripped or ambiguous");
	if (base_is_index || sum->index != NO_REGISTER) {
		piece.chain.index_register = (uint8_t)(base_is_index ? sum->base : sum->index);
		piece.chain.index_scale = base_is_index ? 1 : sum->scale;
	}
	piece_add(&piece, sum->offset);
	piece.in_memory = operand.in_memory;
	piece.chain.shift = operand.shift;
	return piece;
}

/* Operands look like `-4@%edi`: a size, negative if signed and followed by `f` if a float, then the place. */
static void add_operands(ValueScope *scope, const Whereabouts *where, const char *note, GPtrArray *types)
{
	g_auto(GStrv) operands = g_regex_split_simple("(?<!,) +", note, G_REGEX_RAW, 0);
	for (char **text = operands; *text && **text && scope->variables->len < MARKER_OPERANDS_MAX; text++) {
		char *rest;
		long size = strtol(*text, &rest, 10);
		bool is_float = *rest == 'f', is_sized = rest[is_float] == '@' && size && size >= -16 && size <= 16;
		/* An unsigned word is most often a pointer. */
		TypeKind kind = is_float ? TYPE_FLOAT : size == 8 ? TYPE_WORD : TYPE_INTEGER;
		Variable variable = {.role = ROLE_PARAMETER, .type = scope_word_type()};
		if (is_sized) {
			variable.type = type_new(types, kind, (uint64_t)labs(size));
			variable.type->is_signed = size < 0 && !is_float;
		}
		variable.location = location_of(operand_piece(where, is_sized ? rest + is_float + 1 : *text));
		g_array_append_val(scope->variables, variable);
	}
}

static void add_registers(ValueScope *scope, Language language)
{
	bool is_go = language == LANGUAGE_GO || language == LANGUAGE_GO_ASSEMBLY;
	scope->is_convention_assumed = language != LANGUAGE_C && language != LANGUAGE_GO;
	scope_add_undescribed(scope, is_go ? &processor_facts()->go : &processor_facts()->c);
}

typedef struct {
	const Whereabouts *where;
	const Neighbours *neighbours;
} Program;

static Piece locate_errno(const ValueScope *scope)
{
	const Program *program = scope->program;
	if (!scope->is_entry)
		return piece_unreadable("read at the return, and only a whole function has one");
	return libc_errno_locate(program->where->module, program->where->site_address, program->neighbours->libc);
}

static Type *find_type(const ValueScope *scope, const char *name, GPtrArray *known)
{
	const Program *program = scope->program;
	Module *own = program->where->module;
	Module *others[] = {program->neighbours->executable, program->neighbours->libc};
	Type *type = dwarf_type_named(own, program->where->address, name, known);
	for (size_t i = 0; !type && i < G_N_ELEMENTS(others); i++)
		if (others[i] && others[i] != own)
			type = dwarf_type_named(others[i], 0, name, known);
	return type;
}

/* An imported symbol has no size; the file that defines it knows. */
static uint64_t size_of_symbol(const Program *program, const DataSymbol *symbol)
{
	Module *others[] = {program->neighbours->executable, program->neighbours->libc};
	for (size_t i = 0; !symbol->size && i < G_N_ELEMENTS(others); i++)
		symbol = (others[i] ? objects_find(others[i], symbol->name) : NULL) ?: symbol;
	return symbol->size;
}

static bool find_symbol(const ValueScope *scope, const char *name, Variable *variable)
{
	const Program *program = scope->program;
	const DataSymbol *symbol = objects_find(program->where->module, name);
	Piece piece;
	if (!symbol || !global_locate(program->where, name, &piece))
		return false;
	uint64_t size = size_of_symbol(program, symbol);
	bool is_scalar = size <= sizeof(uint64_t) && (size & (size - 1)) == 0;
	*variable = (Variable){
		.role = ROLE_OTHER,
		.type = type_new(scope->types, is_scalar ? TYPE_WORD : TYPE_ARRAY, size ?: sizeof(uint64_t)),
		.location = location_of(piece),
		.caveat = size ? NULL : "its size is not known",
	};
	variable->type->target = is_scalar ? NULL : scope_word_type();
	return true;
}

/* The C library's functions take what the system calls of their names do. */
static void mark_libc_arguments(ValueScope *scope, const Point *point, GPtrArray *types)
{
	g_autoptr(GRegex) trimmings = g_regex_new("^(__GI_)?_*(libc_)?|64$", G_REGEX_RAW, 0, NULL);
	g_autofree char *call = g_regex_replace_literal(trimmings, point->name, -1, 0, "", 0, NULL);
	for (guint i = 0, index = 0; call && i < scope->variables->len; i++) {
		Variable *variable = &g_array_index(scope->variables, Variable, i);
		Meaning meaning =
			variable->role == ROLE_PARAMETER ? meaning_of_argument(call, index++) : MEANING_NONE;
		if (meaning && variable->type->kind == TYPE_INTEGER)
			variable->type = type_with_meaning(variable->type, meaning, types);
	}
}

ValuePlan *values_plan(Module *module, const Point *point, const Place *place, const Site *site,
                       const Spec *spec, bool show_defaults, GError **error)
{
	return values_plan_among(&(Neighbours){0}, module, point, place, site, spec, show_defaults, error);
}

ValuePlan *values_plan_among(const Neighbours *neighbours, Module *module, const Point *point,
                             const Place *place, const Site *site, const Spec *spec, bool show_defaults,
                             GError **error)
{
	g_autoptr(GArray) variables = g_array_new(FALSE, FALSE, sizeof(Variable));
	g_autoptr(GPtrArray) types = type_pool_new();
	ValueScope scope = {.owner = point->name, .variables = variables, .site = site};
	Whereabouts where = {.module = module, .address = place->address, .site_address = site->address};
	bool is_entry = place->kind != PLACE_INSIDE && place->kind != PLACE_INLINED;

	scope.is_entry = is_entry && point->kind != POINT_USDT;
	scope.has_moving_stack = module_is_go_code(module, place->address);
	scope.program = &(Program){&where, neighbours};
	scope.locate_errno = locate_errno;
	scope.find_symbol = find_symbol;
	scope.find_type = find_type;
	module_notice_loss(module);
	if (!show_defaults && !spec->scope_user && spec->values->len == 0 && spec->groups->len == 0 &&
	    !spec->condition)
		return value_plan_build(&scope, spec, false, error);
	if (point->kind == POINT_USDT) {
		add_operands(&scope, &where, place->marker_arguments ? place->marker_arguments : "", types);
	} else if (place->is_shared || !dwarf_scope_fill(&scope, &where, point, place)) {
		scope.advice = place->is_shared ? "It shares its code with a function that has other variables."
		                                : "No debug information describes its variables.";
		if (is_entry)
			add_registers(&scope, language_at(module, place->address));
	}
	if (scope.is_entry && module == neighbours->libc)
		mark_libc_arguments(&scope, point, types);
	if (!is_entry)
		scope.no_result = "Only a whole function has one.";
	return value_plan_build(&scope, spec, show_defaults, error);
}

static guint count_readable(const ValuePlan *plan)
{
	guint count = 0;
	for (guint i = 0; i < plan->values->len; i++)
		count += !g_array_index(plan->values, Value, i).unreadable;
	return count;
}

/* As opposed to who makes the call, which is what most built-in values say. */
static bool asks_about_call(const ValuePlan *plan)
{
	for (guint i = 0; i < plan->values->len; i++) {
		const Value *value = &g_array_index(plan->values, Value, i);
		if (value->at_return || value->fetch.base != BASE_BUILTIN)
			return true;
	}
	return false;
}

bool values_reach_site(const Neighbours *neighbours, Module *module, const Point *point, const Place *place,
                       const Site *site, const Spec *spec, bool show_defaults)
{
	if (!site->overwritten && !site->memory_changed && !site->may_fault)
		return true;
	/* An end of a span cannot be planned by itself. */
	if (spec->scope_user || spec->inquiry)
		return site_keeps_arguments(module, place, site);

	const Site unmoved = {.address = place->address};
	g_autoptr(ValuePlan) wanted =
		values_plan_among(neighbours, module, point, place, &unmoved, spec, show_defaults, NULL);
	/* The call that crashes is the one whose arguments matter most. */
	if (!wanted || (site->may_fault && asks_about_call(wanted)))
		return false;
	g_autoptr(ValuePlan) found =
		values_plan_among(neighbours, module, point, place, site, spec, show_defaults, NULL);
	return found && count_readable(found) == count_readable(wanted);
}
