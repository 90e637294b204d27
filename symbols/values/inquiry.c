#include "symbols/values/inquiry.h"

#include "symbols/values/expression.h"

#define UNDESCRIBED_ARGUMENTS 6

static char *spell_type(const Type *type, int depth)
{
	if (type->target && depth < TYPE_DEEPEST) {
		g_autofree char *target = spell_type(type->target, depth + 1);
		const char *star = g_str_has_suffix(target, "*") ? "*" : " *";

		return g_strconcat(target,
		                   type->kind == TYPE_ARRAY       ? "[]"
		                   : type->kind == TYPE_REFERENCE ? " &"
		                                                  : star,
		                   NULL);
	}
	if (type->name)
		return g_strdup(type->name);
	if (type->kind == TYPE_INTEGER)
		return g_strdup_printf("%sint%u_t", type->is_signed ? "" : "u", (unsigned)type->size * 8);

	static const char *const words[] = {
		[TYPE_UNKNOWN] = "void", [TYPE_WORD] = "word",   [TYPE_CHARACTER] = "char", [TYPE_BOOLEAN] = "bool",
		[TYPE_ENUM] = "enum",    [TYPE_FLOAT] = "float", [TYPE_RECORD] = "struct"};

	return g_strdup(words[type->kind]);
}

static const char *declared_type(const Point *point, const char *name)
{
	for (uint32_t i = 0; i < point->parameter_count; i++)
		if (g_strcmp0(point->parameters[i].name, name) == 0)
			return point->parameters[i].type;
	return NULL;
}

static bool is_pointer(const Type *type)
{
	return type->kind == TYPE_POINTER || type->kind == TYPE_REFERENCE;
}

static void offer(const Inquiry *inquiry, const ValueScope *scope, const char *expression, OfferFlags flags)
{
	Object object;

	if (!expression_evaluate(scope, expression, &object, NULL))
		return;

	Type *type = object.variable.type;
	Type *record = is_pointer(type) ? type->target : type;
	bool has_members = record->kind == TYPE_RECORD && type_members(record);
	bool is_number = type->kind >= TYPE_WORD && type->kind <= TYPE_ENUM;
	bool is_operand = inquiry->point->kind == POINT_USDT && is_number && type->size == sizeof(void *);
	g_autofree char *text = g_strconcat(inquiry->prefix, expression, NULL);
	g_autofree char *spelt = g_strdup(declared_type(inquiry->point, expression)) ?: spell_type(type, 0);

	/* A struct's members may each be somewhere, even if the whole is not. */
	if (type->kind != TYPE_RECORD && object_read(&object).unreadable)
		return;
	if (!flags && (type->kind == TYPE_WORD || is_operand)) {
		offers_add_word(inquiry->offers, text, spelt);
		return;
	}
	if (type->kind != TYPE_ARRAY || type->target->kind == TYPE_CHARACTER)
		flags |= OFFER_KEY;
	offers_add(inquiry->offers, text, spelt,
	           flags | (is_number ? OFFER_NUMBER : 0) | (has_members ? OFFER_MEMBERS : 0),
	           type->kind == TYPE_POINTER ? "->" : ".");
}

static void offer_members(const Inquiry *inquiry, const ValueScope *scope)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	Object object;

	if (!expression_evaluate(scope, inquiry->parent, &object, NULL))
		return;

	Type *type = object.variable.type;
	Type *record = is_pointer(type) ? type->target : type;

	if (record->kind == TYPE_RECORD && type_members(record))
		type_list_members(record, names);
	for (guint i = 0; i < names->len; i++) {
		g_autofree char *member =
			g_strconcat(inquiry->parent, type->kind == TYPE_POINTER ? "->" : ".", names->pdata[i], NULL);

		offer(inquiry, scope, member, 0);
	}
}

void inquiry_answer(const Inquiry *inquiry, const ValueScope *scope)
{
	guint parameters = 0;

	if (*inquiry->parent) {
		offer_members(inquiry, scope);
		return;
	}
	for (guint i = 0; i < scope->variables->len; i++) {
		const Variable *variable = &g_array_index(scope->variables, Variable, i);
		g_autofree char *numbered =
			variable->role == ROLE_PARAMETER ? g_strdup_printf("arg%u", parameters++) : NULL;

		if (variable->role != ROLE_RESULT && (variable->name || numbered))
			offer(inquiry, scope, variable->name ?: numbered, 0);
	}
	for (guint i = 0; scope->convention && parameters == 0 && i < UNDESCRIBED_ARGUMENTS; i++) {
		g_autofree char *numbered = g_strdup_printf("arg%u", i);

		offer(inquiry, scope, numbered, 0);
	}
	if (scope_result(scope)) {
		offer(inquiry, scope, "retval", 0);
		offer(inquiry, scope, builtin_name(BUILTIN_ERRNO), OFFER_BUILTIN);
	}
	for (Builtin builtin = 0; builtin < BUILTIN_COUNT && !*inquiry->prefix; builtin++)
		if (builtin != BUILTIN_ERRNO && builtin != BUILTIN_DURATION)
			offer(inquiry, scope, builtin_name(builtin), OFFER_BUILTIN);
}
