#include "symbols/values/expression.h"

#include "symbols/error.h"
#include "symbols/text.h"
#include "symbols/values/builtins.h"
#include "symbols/values/casts.h"
#include "symbols/values/span.h"

#include <string.h>

#define NAMES_LISTED_MAX 40
#define NESTING_MAX 16
#define RAW_ARGUMENTS_MAX 32
#define ONLY_A_REGISTER "only a register: the calling convention is not known"
#define ONLY_A_STACK_SLOT "only a stack slot: the calling convention is not known"

Type *scope_word_type(void)
{
	static Type word = {.kind = TYPE_WORD, .size = sizeof(uint64_t)};
	return &word;
}

void scope_add_undescribed(ValueScope *scope, const CallingConvention *convention)
{
	scope->convention = convention;
	Variable result = {
		.role = ROLE_RESULT,
		.type = scope_word_type(),
		.location = location_of(piece_in_register(convention->results[0])),
		.caveat = scope->is_convention_assumed ? ONLY_A_REGISTER : NULL,
	};
	g_array_append_val(scope->variables, result);
}

Variable *scope_result(const ValueScope *scope)
{
	for (guint i = 0; i < scope->variables->len; i++)
		if (g_array_index(scope->variables, Variable, i).role == ROLE_RESULT)
			return &g_array_index(scope->variables, Variable, i);
	return NULL;
}

bool object_select(Object *object, const char *name)
{
	Member member;
	if (object->variable.type->kind != TYPE_RECORD || !type_find_member(object->variable.type, name, &member))
		return false;
	object->variable.name = member.name;
	object->variable.type = member.type;
	object->bit_offset += member.bit_offset;
	object->bit_size = member.bit_size;
	return true;
}

uint8_t object_bits(const Object *object)
{
	const Type *type = object->variable.type;
	if (object->bit_size)
		return object->bit_size;
	return type->bit_size ? type->bit_size : (uint8_t)(CLAMP(type->size, 1, 8) * 8);
}

Piece object_read(const Object *object)
{
	return location_read(&object->variable.location, object->bit_offset, object_bits(object));
}

Piece object_address(const Object *object)
{
	return location_address(&object->variable.location, object->bit_offset / 8);
}

static void become(Object *object, Type *type, Piece piece)
{
	object->variable.type = type;
	object->variable.location = location_of(piece);
	object->bit_offset = object->bit_size = 0;
	object->is_raw_memory = false;
}

static void point_at(Object *object, Type *type, Piece address)
{
	address.in_memory = true;
	become(object, type, address);
}

void object_follow(Object *object)
{
	point_at(object, object->variable.type->target, object_read(object));
}

char *expression_list_names(const GPtrArray *names)
{
	GString *list = g_string_new(NULL);
	for (guint i = 0; i < MIN(names->len, NAMES_LISTED_MAX); i++) {
		const char *name = names->pdata[i];
		guint first;
		g_ptr_array_find_with_equal_func((GPtrArray *)names, name, g_str_equal, &first);
		if (first == i)
			text_append_escaped(g_string_append(list, i ? ", " : ""), name, strlen(name));
	}
	if (names->len > NAMES_LISTED_MAX)
		g_string_append_printf(list, " and %u more", names->len - NAMES_LISTED_MAX);
	return g_string_free(list, FALSE);
}

typedef struct {
	const ValueScope *scope;
	const char *text;
	const char *at;
	const char *blamed; /* where the name or the cast that was read last begins */
	int depth;
	GError **error;
} Parser;

/* " (column 12)", counted in the whole spec; empty if the expression was spelt otherwise there. */
static char *describe_column(const Parser *parser, const char *at)
{
	const char *spec = parser->scope->spec_text;
	const char *values = spec ? strchr(spec, ' ') : NULL;
	const char *start = values ? strstr(values, parser->text) : NULL;
	if (!start || !g_utf8_validate(spec, -1, NULL))
		return g_strdup("");
	return g_strdup_printf(" (column %ld)", g_utf8_pointer_to_offset(spec, start + (at - parser->text)) + 1);
}

/* Reports what is wrong with the part of the expression that has been read. */
G_GNUC_PRINTF(2, 3) static bool complain(const Parser *parser, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *raw = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	g_autofree char *complaint = text_escape(raw), *text = text_escape(parser->text);
	g_autofree char *column = describe_column(parser, parser->blamed);
	return refuse(parser->error, ERROR_NOT_FOUND, "In '%s'%s, %s", text, column, complaint);
}

static bool expect(Parser *parser, const char *wanted)
{
	g_autofree char *text = text_escape(parser->text), *rest = text_escape(parser->at);
	return refuse(parser->error, ERROR_USAGE,
	              *rest ? "In '%s', expected %s at '%s'." : "In '%s', expected %s at the end%s.", text,
	              wanted, rest);
}

static bool take(Parser *parser, const char *token)
{
	if (!g_str_has_prefix(parser->at, token))
		return false;
	parser->at += strlen(token);
	return true;
}

static char *take_name(Parser *parser)
{
	const char *start = parser->blamed = parser->at;
	while (g_ascii_isalnum(*parser->at) || *parser->at == '_' || *parser->at == '~' || *parser->at & 0x80)
		parser->at++;
	return parser->at > start ? g_strndup(start, (size_t)(parser->at - start)) : NULL;
}

static bool take_number(Parser *parser, int64_t *number)
{
	char *end;
	*number = g_ascii_strtoll(parser->at, &end, 0);
	if (end == parser->at)
		return expect(parser, "a number");
	parser->at = end;
	return true;
}

static bool find_argument(const ValueScope *scope, const char *name, Variable *variable)
{
	guint64 number;
	if (!g_str_has_prefix(name, "arg") ||
	    !g_ascii_string_to_unsigned(name + 3, 10, 0, RAW_ARGUMENTS_MAX, &number, NULL))
		return false;
	for (guint i = 0, seen = 0; i < scope->variables->len; i++) {
		*variable = g_array_index(scope->variables, Variable, i);
		if (variable->role == ROLE_PARAMETER && seen++ == number)
			return true;
	}
	const CallingConvention *convention = scope->convention;
	if (!convention)
		return false;
	const PassingState *taken = &scope->after_parameters;
	int64_t index =
		(int64_t)(number - scope->parameter_count) + MIN(taken->general, convention->argument_count);
	int64_t slot = index - convention->argument_count;
	Piece piece = slot < 0 ? piece_in_register(convention->arguments[index])
	                       : piece_at(BASE_REGISTER, processor_facts()->stack_pointer,
	                                  convention->stack_offset + round_up(taken->stack, 8) + slot * 8);
	*variable = (Variable){.type = scope_word_type(), .location = location_of(piece)};
	if (scope->is_convention_assumed)
		variable->caveat = slot < 0 ? ONLY_A_REGISTER : ONLY_A_STACK_SLOT;
	return true;
}

static bool find_variable(const ValueScope *scope, const char *name, Variable *variable)
{
	bool wants_result = g_str_equal(name, "retval");
	for (guint i = 0; i < scope->variables->len; i++) {
		*variable = g_array_index(scope->variables, Variable, i);
		if (wants_result ? variable->role == ROLE_RESULT : g_strcmp0(variable->name, name) == 0)
			return true;
	}
	return !wants_result && (find_argument(scope, name, variable) ||
	                         (scope->find_global && scope->find_global(scope, name, variable)));
}

static bool complain_of_name(const Parser *parser, const char *name)
{
	const ValueScope *scope = parser->scope;
	if (g_str_equal(name, "retval") && scope->no_result)
		return complain(parser, "%s has no return value. %s", scope->owner, scope->no_result);
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	for (guint i = 0, parameters = 0; i < scope->variables->len; i++) {
		const Variable *variable = &g_array_index(scope->variables, Variable, i);
		if (variable->role == ROLE_RESULT || variable->name)
			g_ptr_array_add(names, g_strdup(variable->role == ROLE_RESULT ? "retval" : variable->name));
		else if (variable->role == ROLE_PARAMETER)
			g_ptr_array_add(names, g_strdup_printf("arg%u", parameters));
		parameters += variable->role == ROLE_PARAMETER;
	}
	if (scope->convention)
		g_ptr_array_add(names, g_strdup("arg0, arg1 and so on"));
	g_autofree char *list = expression_list_names(names);
	return complain(parser, "%s has no value named '%s'. %s%s.%s%s", scope->owner, name,
	                *list ? "Valid names: " : "It has none at all", list, scope->advice ? " " : "",
	                scope->advice ? scope->advice : "");
}

static bool parse_register(Parser *parser, Object *object)
{
	g_autofree char *name = take_name(parser);
	Operand operand;
	if (!name || !processor_find_register(name, &operand))
		return complain(parser, "this processor has no general register named '%s'.", name ? name : "");
	*object = (Object){.bit_offset = operand.shift, .bit_size = (uint8_t)(operand.size * 8)};
	object->variable =
		(Variable){.type = scope_word_type(), .location = location_of(piece_in_register(operand.sum.base))};
	return true;
}

static bool parse_name(Parser *parser, Object *object)
{
	/* As bpftrace spells it, and the way to a field that is called pid or comm. */
	Variable shadow;
	bool is_field =
		!find_variable(parser->scope, "args", &shadow) && (take(parser, "args->") || take(parser, "args."));
	g_autofree char *name = take_name(parser);
	if (!name)
		return expect(parser, "a name");
	*object = (Object){0};
	/* The C library's own errno is thread-local, which only the built-in value can reach. */
	bool is_found = find_variable(parser->scope, name, &object->variable) &&
	                !(g_str_equal(name, "errno") && object->variable.role == ROLE_OTHER);
	const ValueScope *scope = parser->scope;
	return is_found || (!is_field && builtin_find(scope, name, &object->variable)) ||
	       (scope->find_symbol && scope->find_symbol(scope, name, &object->variable)) ||
	       complain_of_name(parser, name);
}

static bool is_pointer(const Object *object)
{
	return object->variable.type->kind == TYPE_POINTER || object->variable.type->kind == TYPE_REFERENCE;
}

static bool parse_member(Parser *parser, Object *object)
{
	g_autofree char *name = take_name(parser);
	if (!name)
		return expect(parser, "a member's name");
	for (int i = 0; i < 2 && is_pointer(object); i++)
		object_follow(object);
	Type *type = object->variable.type;
	const char *type_name = type->name ? type->name : "the struct";
	g_autofree char *tuple_name = g_strconcat("__", name, NULL);
	if (object_select(object, name) || (g_ascii_isdigit(*name) && object_select(object, tuple_name)))
		return true;
	if (type->kind == TYPE_WORD)
		return complain(parser,
		                "no type is known in which to find '%s'. Give its offset instead, as in +8(arg0), or "
		                "a cast, as in ((struct NAME *)arg0)->%s.",
		                name, name);
	if (type->kind != TYPE_RECORD)
		return complain(parser, "what comes before '%s' is no struct, so it has no members.", name);
	if (!type_members(type))
		return complain(
			parser,
			"the debug information only declares %s. Give the offset of '%s' instead, as in +8(arg0).",
			type_name, name);
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	type_list_members(type, names);
	g_autofree char *list = expression_list_names(names);
	return complain(parser, "%s has no member '%s'. Its members: %s.", type_name, name,
	                *list ? list : "none");
}

static bool select_element(Parser *parser, Object *object, int64_t index)
{
	if (object->variable.type->kind == TYPE_REFERENCE)
		object_follow(object);
	Type *type = object->variable.type;
	if (type->unreadable)
		return complain(parser, "what comes before the index is %s.", type->unreadable);
	Type *element = type->kind == TYPE_WORD ? type : type->target;
	if (element)
		type_members(element);
	if (!element || element->kind == TYPE_UNKNOWN)
		return complain(parser,
		                "only arrays and typed pointers have elements. Use +0(NAME) to read raw memory.");
	uint64_t offset = (uint64_t)index * element->size;
	if (type->kind != TYPE_ARRAY) {
		Piece address = object_read(object);
		piece_add(&address, (int64_t)offset);
		point_at(object, element, address);
		return true;
	}
	/* An array of one, or of none, often stands for a longer one at the end of a struct. */
	if (index < 0 || (type->size > element->size && offset >= type->size))
		return complain(parser, "the index is outside the array.");
	object->variable.type = element;
	object->bit_offset += offset * 8;
	return true;
}

static bool parse(Parser *parser, Object *object);

static bool parse_enclosed(Parser *parser, Object *object)
{
	return parse(parser, object) && (take(parser, ")") || expect(parser, "')'"));
}

static bool parse_displacement(Parser *parser, Object *object)
{
	int64_t offset;
	if (!take_number(parser, &offset) || !(take(parser, "(") || expect(parser, "'('")) ||
	    !parse_enclosed(parser, object))
		return false;
	Piece address = object->variable.type->kind >= TYPE_ARRAY ? object_address(object) : object_read(object);
	piece_add(&address, offset);
	point_at(object, scope_word_type(), address);
	object->is_raw_memory = true;
	return true;
}

static bool parse_path(Parser *parser, Object *object)
{
	bool parsed = take(parser, "%")                          ? parse_register(parser, object)
	              : take(parser, "(")                        ? parse_enclosed(parser, object)
	              : *parser->at == '+' || *parser->at == '-' ? parse_displacement(parser, object)
	                                                         : parse_name(parser, object);
	for (int64_t index; parsed;) {
		if (take(parser, "->") || take(parser, "."))
			parsed = parse_member(parser, object);
		else if (take(parser, "["))
			parsed = take_number(parser, &index) && (take(parser, "]") || expect(parser, "']'")) &&
			         select_element(parser, object, index);
		else
			break;
	}
	return parsed;
}

static bool parse_cast(Parser *parser, size_t length, Object *object)
{
	g_autofree char *spelling = g_strndup(parser->at + 1, length - 2), *complaint = NULL;
	Type *type = cast_find_type(parser->scope, spelling, &complaint);
	parser->blamed = parser->at + 1;
	if (!type)
		return complain(parser, "%s", complaint);
	parser->at += length;
	if (!parse(parser, object))
		return false;
	const Type *former = object->variable.type;
	Piece piece = former->kind == TYPE_ARRAY ? object_address(object) : object_read(object);
	if (former->kind == TYPE_RECORD || former->kind == TYPE_FLOAT)
		return complain(parser,
		                "only a pointer or an integer can be cast. For a struct, cast its address: &NAME.");
	/* A fetch widens by one sign only, so a signed number stays as it is. */
	if (former->is_signed && type->size > former->size && !type->is_signed)
		return complain(parser,
		                "a signed number cannot be cast to a wider unsigned type. Use :uint instead.");
	if (!(former->is_signed && type->size > former->size))
		become(object, type, piece);
	return true;
}

static bool parse(Parser *parser, Object *object)
{
	if (++parser->depth > NESTING_MAX)
		return complain(parser, "the nesting is deeper than %d.", NESTING_MAX);
	if (spec_cast_length(parser->at))
		return parse_cast(parser, spec_cast_length(parser->at), object);
	if (take(parser, "*"))
		return parse(parser, object) && select_element(parser, object, 0);
	if (!take(parser, "&"))
		return parse_path(parser, object);
	if (!parse(parser, object))
		return false;
	become(object, scope_word_type(), object_address(object));
	return true;
}

bool expression_evaluate_builtin(const ValueScope *scope, const char *name, Object *object)
{
	*object = (Object){0};
	return builtin_find(scope, name, &object->variable);
}

bool expression_evaluate(const ValueScope *scope, const char *text, Object *object, GError **error)
{
	if (scope->end) {
		g_autofree char *own_text = NULL;
		const ValueScope *own = span_scope_of(scope, text, &own_text);
		ValueScope alone = *own;

		alone.end = NULL;
		alone.types = scope->types;
		alone.spec_text = scope->spec_text;

		bool is_found = expression_evaluate(&alone, own_text, object, error);

		object->is_of_end = own != scope;
		return is_found;
	}

	Parser parser = {.scope = scope, .text = text, .at = text, .blamed = text, .error = error};
	if (!parse(&parser, object))
		return false;
	object->at_return = take(&parser, "@return");
	if (*parser.at && strchr("%&*/+|^", *parser.at))
		return expect(&parser, "'->', '.' or '[' (only a condition can calculate)");
	return !*parser.at || expect(&parser, "'->', '.' or '['");
}
