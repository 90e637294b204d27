/* What the names in a condition mean: values, enumerators of the values beside them, or Linux's constants. */
#include "symbols/values/condition_parts.h"
#include "symbols/values/system_constants.h"

#include <string.h>

static bool evaluate(const Compiler *compiler, const ConditionNode *node, Object *object, GError **error)
{
	const ValueScope *scope = compiler->draft->scope;

	for (Builtin builtin = BUILTIN_PID; builtin <= BUILTIN_DURATION; builtin++)
		if (node_is_builtin(node, builtin_name(builtin)))
			return expression_evaluate_builtin(scope, builtin_name(builtin), object);
	return expression_evaluate(scope, node->value.expression, object, error);
}

static Sense *sense_of(Compiler *compiler, const ConditionNode *node)
{
	if (compiler->senses[node->index])
		return compiler->senses[node->index];

	Sense *sense = compiler->senses[node->index] = g_new0(Sense, 1);

	sense->is_value = node->kind == NODE_VALUE && evaluate(compiler, node, &sense->object, NULL);
	if (sense->is_value)
		sense->reading =
			reading_of(compiler->draft->scope, sense->object, node->value.format, node->value.bits);
	return sense;
}

const Sense *compiler_look_up(Compiler *compiler, const ConditionNode *node)
{
	return sense_of(compiler, node);
}

bool compiler_fetch(Compiler *compiler, const ConditionNode *node, ValueFormat format, Term *term)
{
	Reading reading =
		reading_of(compiler->draft->scope, sense_of(compiler, node)->object, format, node->value.bits);

	const char *why = reading.value.unreadable
	                      ?: value_meaning(&reading.value) == MEANING_STRUCT ? reading.undecoded
	                                                                         : NULL;

	if (why) {
		compiler_fail(compiler, node, "it is %s", why);
		value_clear(&reading.value);
		return false;
	}
	*term = (Term){TERM_VALUE, (uint8_t)draft_entry_for(compiler->draft, reading, node->value.text), 0};
	return true;
}

bool word_means_null(const char *word)
{
	return g_strv_contains((const char *const[]){"NULL", "nullptr", "nil", NULL}, word);
}

/* `peer` is a value in the same test, whose type may give the word a meaning. */
static bool find_in_type(const Reading *peer, const ConditionNode *node, const char *word, Whole *number)
{
	const char *unscoped = strrchr(word, ':');
	const Type *type = peer->type;
	bool is_signed = peer->value.fetch.is_signed;
	uint64_t known;

	for (guint i = 0; type->enumerators && i < type->enumerators->len; i++) {
		const Enumerator *enumerator = &g_array_index(type->enumerators, Enumerator, i);
		int unused_bits = 64 - (int)CLAMP(type->size, 1, 8) * 8;
		uint64_t raised = enumerator->value << unused_bits;

		*number = is_signed ? (Whole)((int64_t)raised >> unused_bits) : (Whole)(raised >> unused_bits);
		if (g_str_equal(enumerator->name, unscoped ? unscoped + 1 : word))
			return true;
	}
	if (node->text && value_read_constant(&peer->value, word, &known)) {
		*number = known;
		return true;
	}
	*number = is_signed && type->size == 1 ? (Whole)(int8_t)*word : (Whole)(uint8_t)*word;
	return strlen(word) == 1 &&
	       ((type->kind == TYPE_CHARACTER && node->text) || (type->kind == TYPE_INTEGER && node->is_quoted));
}

static void collect_values(Compiler *compiler, const ConditionNode *node, GPtrArray *values)
{
	if (!node)
		return;
	if (sense_of(compiler, node)->is_value)
		g_ptr_array_add(values, (void *)node);
	collect_values(compiler, node->left, values);
	collect_values(compiler, node->right, values);
}

typedef struct {
	Compiler *compiler;
	const ConditionNode *subject; /* all that is left of a comparison: there a value wins over any constant */
	GPtrArray *values;            /* the test's nodes that name one */
} Resolver;

static bool find_constant(const Resolver *resolver, const ConditionNode *node, const char *word,
                          Whole *number)
{
	bool is_value = sense_of(resolver->compiler, node)->is_value;
	int64_t known = 0;

	if (is_value && node == resolver->subject)
		return false;
	for (guint i = 0; i < resolver->values->len; i++) {
		const ConditionNode *peer = resolver->values->pdata[i];

		if (peer != node && find_in_type(&sense_of(resolver->compiler, peer)->reading, node, word, number))
			return true;
	}
	*number = g_str_equal(word, "true");
	if (*number || g_str_equal(word, "false") || word_means_null(word))
		return true;
	if (is_value || node->is_quoted || !system_constant_find(word, &known))
		return false;
	*number = known;
	return true;
}

static char *list_enumerators(const GArray *enumerators)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	for (guint i = 0; i < enumerators->len; i++)
		g_ptr_array_add(names, (char *)g_array_index(enumerators, Enumerator, i).name);
	return expression_list_names(names);
}

/* NULL unless the value is a number that is written as a text. */
static const char *example_of(const Sense *sense)
{
	switch (value_meaning(&sense->reading.value)) {
	case MEANING_IP:
		return "an IPv4 address, such as \"10.0.0.1\"";
	case MEANING_KERNEL_DEVICE:
	case MEANING_USER_DEVICE:
		return "a device, such as \"8:1\"";
	default:
		return NULL;
	}
}

static bool refuse_word(const Resolver *resolver, const ConditionNode *node, const char *word)
{
	Compiler *compiler = resolver->compiler;
	const ConditionNode *peer = resolver->values->len ? resolver->values->pdata[0] : NULL;
	const GArray *enumerators = peer ? sense_of(compiler, peer)->reading.type->enumerators : NULL;
	const char *near = g_ascii_isupper(*word) && !node->is_quoted ? system_constant_nearest(word) : NULL;
	g_autoptr(GError) cause = NULL;
	Object object;

	if (enumerators && node != resolver->subject) {
		g_autofree char *list = list_enumerators(enumerators);

		return compiler_fail(compiler, node, "the type of '%s' has no constant '%s'. Valid names: %s",
		                     peer->value.text, word, list);
	}
	if (peer && node != resolver->subject &&
	    value_meaning(&sense_of(compiler, peer)->reading.value) == MEANING_CALLER)
		return compiler_fail(compiler, node, "caller cannot be compared with a name; use in(%s)", word);
	if (peer && node->is_quoted && value_meaning(&sense_of(compiler, peer)->reading.value) == MEANING_CGROUP)
		return compiler_fail(compiler, node,
		                     "there is no such cgroup, or more than one; give a unit, a container's id, or a "
		                     "path as /proc/PID/cgroup has it");
	if (peer && node->kind == NODE_TEXT && example_of(sense_of(compiler, peer)))
		return compiler_fail(compiler, node, "'%s' is compared with %s", peer->value.text,
		                     example_of(sense_of(compiler, peer)));
	if (near)
		return compiler_fail(compiler, node, "no value or constant has that name; the nearest is %s", near);
	if (node->kind == NODE_TEXT && peer)
		return compiler_fail(compiler, node,
		                     "'%s' is a number, and '%s' is not; add :string if it points at one",
		                     peer->value.text, word);
	if (node->kind == NODE_TEXT)
		return compiler_fail(compiler, node,
		                     "a text needs a value to be compared with, as in name == \"text\"");
	evaluate(compiler, node, &object, &cause);
	g_set_error(compiler->draft->error, cause->domain, cause->code, "At column %ld: %s",
	            compiler_column(compiler, node), cause->message);
	return false;
}

#define WHOLE_LIMIT ((Whole)1 << 64)

/* What bpf/condition_numbers.h does with values. False if there is no result. */
static bool fold(NodeKind kind, Whole left, Whole right, Whole *result)
{
	if ((kind == NODE_SHIFT_LEFT || kind == NODE_SHIFT_RIGHT) && (right < 0 || right > 63))
		return false;
	if ((kind == NODE_DIVIDE || kind == NODE_REMAINDER) && right == 0)
		return false;
	switch (kind) {
	case NODE_BIT_OR:
		*result = left | right;
		break;
	case NODE_BIT_XOR:
		*result = left ^ right;
		break;
	case NODE_BIT_AND:
		*result = left & right;
		break;
	case NODE_SHIFT_RIGHT:
		*result = left >> right;
		break;
	case NODE_ADD:
		*result = left + right;
		break;
	case NODE_SUBTRACT:
		*result = left - right;
		break;
	case NODE_DIVIDE:
		*result = left / right;
		break;
	case NODE_REMAINDER:
		*result = left % right;
		break;
	default:
		/* Not __builtin_mul_overflow(), for which clang on arm64 calls a routine that libgcc lacks. */
		right = kind == NODE_MULTIPLY ? right : (Whole)1 << right;
		if (right != 0 && ABS(left) > WHOLE_LIMIT / ABS(right))
			return false;
		*result = left * right;
	}
	return *result >= -WHOLE_LIMIT && *result < WHOLE_LIMIT;
}

static bool resolve_arithmetic(Compiler *compiler, const ConditionNode *node)
{
	const Sense *left = sense_of(compiler, node->left), *right = sense_of(compiler, node->right);
	Sense *sense = sense_of(compiler, node);
	bool is_shift = node->kind == NODE_SHIFT_LEFT || node->kind == NODE_SHIFT_RIGHT;

	if (!right->is_constant)
		return true;
	if ((node->kind == NODE_DIVIDE || node->kind == NODE_REMAINDER) && right->number == 0)
		return compiler_fail(compiler, node, "it divides by zero");
	if (is_shift && (right->number < 0 || right->number > 63))
		return compiler_fail(compiler, node, "a shift is by 0 to 63 bits");
	sense->is_constant = left->is_constant;
	return !left->is_constant || fold(node->kind, left->number, right->number, &sense->number) ||
	       compiler_fail(compiler, node, "the result does not fit in 64 bits");
}

static bool resolve(const Resolver *resolver, const ConditionNode *node)
{
	Sense *sense = sense_of(resolver->compiler, node);

	if (node->left)
		return resolve(resolver, node->left) && resolve(resolver, node->right) &&
		       (node_is_comparison(node) || resolve_arithmetic(resolver->compiler, node));
	sense->number = node->number;

	const char *word = node->kind == NODE_VALUE ? node->value.text : node->text;

	sense->is_constant = node->kind == NODE_NUMBER || find_constant(resolver, node, word, &sense->number);
	return sense->is_constant || sense->is_value || refuse_word(resolver, node, word);
}

bool compiler_resolve(Compiler *compiler, const ConditionNode *test, GError **error)
{
	g_autoptr(GPtrArray) values = g_ptr_array_new();
	GError **draft_error = compiler->draft->error;

	collect_values(compiler, test, values);
	compiler->draft->error = error;

	bool is_resolved =
		resolve(&(Resolver){compiler, node_is_comparison(test) ? test->left : NULL, values}, test);

	compiler->draft->error = draft_error;
	return is_resolved;
}
