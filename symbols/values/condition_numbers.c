/* Compiles a condition's comparisons of numbers, and its arithmetic. */
#include "symbols/values/condition_parts.h"
#include "symbols/values/meanings.h"

#define TWO_TO_THE_64 ((Whole)1 << 64)

/* A `char *` is an address here, and a register without a type has a sign only if `asks_sign`. */
static ValueFormat format_of_number(const ConditionNode *node, const Sense *sense, bool asks_sign)
{
	TypeKind kind = sense->object.variable.type->kind;
	ValueFormat format = node->value.format;

	if (kind == TYPE_POINTER && format <= FORMAT_STRING)
		return FORMAT_HEX;
	return kind == TYPE_WORD && format == FORMAT_NATURAL && asks_sign ? FORMAT_INT : format;
}

static const Reading *reading_at(const Compiler *compiler, const Term *term)
{
	return &g_array_index(compiler->draft->entries, Entry, term->index).reading;
}

static bool add_value(Compiler *compiler, const ConditionNode *node, bool asks_sign, Term *term)
{
	const Sense *sense = compiler_look_up(compiler, node);
	bool is_comm = node_is_builtin(node, "comm");

	if (!is_comm && !compiler_fetch(compiler, node, format_of_number(node, sense, asks_sign), term))
		return false;
	if (is_comm || reading_at(compiler, term)->value.fetch.is_string)
		return compiler_fail(compiler, node,
		                     "it is a string, so compare it with one in quotes, by ==, !=, ~ or !~");
	if (sense->reading.type->kind == TYPE_FLOAT)
		return compiler_fail(compiler, node, "BPF cannot compare floating-point numbers");
	if (reading_at(compiler, term)->value.fetch.step == STEP_NOTE_CALLER)
		return compiler_fail(compiler, node, "write in(FUNCTION) for the hits beneath a function");
	return true;
}

static bool add_term(Compiler *compiler, const ConditionNode *node, bool asks_sign, Term *term)
{
	const Sense *sense = compiler_look_up(compiler, node);
	ConditionStep step = {.kind = node->kind};

	if (sense->is_constant) {
		*term = (Term){.kind = TERM_CONSTANT, .number = sense->number};
		return true;
	}
	if (sense->is_value)
		return add_value(compiler, node, asks_sign, term);
	if (!add_term(compiler, node->left, false, &step.left) ||
	    !add_term(compiler, node->right, false, &step.right))
		return false;
	if (node->kind == NODE_BIT_AND && node->right->kind == NODE_VALUE && step.right.kind == TERM_CONSTANT &&
	    step.right.number == 0)
		compiler_note(compiler, "%s is 0, so & never finds it: mask its field and compare, as in %s",
		              node->right->value.text, "flags & O_ACCMODE == O_RDONLY");
	*term = (Term){.kind = TERM_STEP, .index = (uint8_t)compiler->draft->steps->len};
	return compiler_add_step(compiler, node, step);
}

static bool is_sign_asked(Compiler *compiler, const ConditionNode *test, const ConditionNode *other)
{
	const Sense *sense = compiler_look_up(compiler, other);

	return sense->is_constant && (sense->number < 0 || (sense->number == 0 && test->kind >= NODE_LESS));
}

/* A constant that a value can never reach shows that the user takes it for another type. */
static bool suit_constant(Compiler *compiler, const ConditionNode *node, const Term *value, Term *constant)
{
	if (value->kind != TERM_VALUE || constant->kind != TERM_CONSTANT)
		return true;

	bool is_signed = reading_at(compiler, value)->value.fetch.is_signed;

	/* As in `address == MAP_FAILED`. */
	if (constant->number < 0 && !is_signed &&
	    compiler_look_up(compiler, node)->reading.type->kind == TYPE_POINTER)
		constant->number += TWO_TO_THE_64;
	if (constant->number < 0 && !is_signed)
		return compiler_fail(compiler, node,
		                     "it is unsigned, so it is never negative; add :int to read it with a sign");
	if (constant->number > INT64_MAX && is_signed)
		return compiler_fail(compiler, node,
		                     "it is signed, so it is never that large; add :uint to read it without a sign");
	return true;
}

/* `errno` is positive, and a result that stands for one is negative. */
static void note_wrong_sign(Compiler *compiler, const ConditionNode *value, const ConditionNode *constant)
{
	const Sense *subject = compiler_look_up(compiler, value), *other = compiler_look_up(compiler, constant);
	const char *name = constant->kind == NODE_VALUE ? constant->value.text : NULL;

	if (!subject->is_value || !other->is_constant)
		return;
	if (node_is_builtin(value, "errno") && other->number < 0 && other->number >= -ERRNO_MAX)
		compiler_note(compiler, "errno is never negative: leave out the minus");
	else if (value_meaning(&subject->reading.value) == MEANING_RESULT && name && other->number > 0 &&
	         other->number <= ERRNO_MAX && g_strcmp0(meaning_error_name((uint64_t)other->number), name) == 0)
		compiler_note(compiler, "%s is negative when it is an error: write -%s", value->value.text, name);
}

static bool is_ip(Compiler *compiler, const ConditionNode *node)
{
	const Sense *sense = compiler_look_up(compiler, node);

	return sense->is_value && value_meaning(&sense->reading.value) == MEANING_IP;
}

bool compiler_test_numbers(Compiler *compiler, const ConditionNode *test)
{
	ConditionStep step = {.kind = node_is_comparison(test) ? test->kind : NODE_NOT_EQUAL};

	if (!compiler_resolve(compiler, test, compiler->draft->error))
		return false;
	if (node_is_comparison(test) && test->kind >= NODE_LESS &&
	    (is_ip(compiler, test->left) || is_ip(compiler, test->right)) &&
	    (test->left->is_quoted || test->right->is_quoted))
		return compiler_fail(
			compiler, test,
			"addresses have no order; for a network, mask one: ip & \"255.0.0.0\" == \"10.0.0.0\"");
	if (!node_is_comparison(test))
		return add_term(compiler, test, false, &step.left) && compiler_add_step(compiler, test, step);
	if (test->kind == NODE_EQUAL || test->kind == NODE_NOT_EQUAL)
		note_wrong_sign(compiler, test->left, test->right);
	return add_term(compiler, test->left, is_sign_asked(compiler, test, test->right), &step.left) &&
	       add_term(compiler, test->right, is_sign_asked(compiler, test, test->left), &step.right) &&
	       suit_constant(compiler, test->left, &step.left, &step.right) &&
	       suit_constant(compiler, test->right, &step.right, &step.left) &&
	       compiler_add_step(compiler, test, step);
}
