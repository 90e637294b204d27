/* Compiles the &&, || and ! of a condition into jumps between its tests. */
#include "symbols/error.h"
#include "symbols/text.h"
#include "symbols/values/condition_parts.h"

/* Where a test leads until the step that it should lead to exists. */
enum {
	TO_BE_TRUE = STEP_TO_FAILURE - 2,
	TO_BE_FALSE,
};

long compiler_column(const Compiler *compiler, const ConditionNode *node)
{
	return g_utf8_strlen(compiler->condition->text, node->at - compiler->condition->text) + 1;
}

bool compiler_fail(const Compiler *compiler, const ConditionNode *node, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *raw = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	g_autofree char *complaint = text_escape(raw);
	g_autofree char *subject = text_escape(node->value.text ?: node->text ?: node->at);
	return refuse(compiler->draft->error, ERROR_NOT_FOUND,
	              "The condition cannot test '%s' (column %ld) in %s: %s.", subject,
	              compiler_column(compiler, node), compiler->draft->scope->owner, complaint);
}

void compiler_note(const Compiler *compiler, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *raw = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	GString *note = compiler->draft->note;
	text_append_escaped(g_string_append(note, note->len ? "; " : ""), raw, strlen(raw));
}

static ConditionStep *step_at(const Compiler *compiler, guint index)
{
	return &g_array_index(compiler->draft->steps, ConditionStep, index);
}

static bool needs_return(const Compiler *compiler, const Term *term)
{
	if (term->kind == TERM_VALUE)
		return g_array_index(compiler->draft->entries, Entry, term->index).reading.value.at_return;
	return term->kind == TERM_STEP && step_at(compiler, term->index)->at_return;
}

bool compiler_add_step(Compiler *compiler, const ConditionNode *node, ConditionStep step)
{
	GArray *steps = compiler->draft->steps;

	step.at_return = needs_return(compiler, &step.left) || needs_return(compiler, &step.right);
	step.if_true = step.if_false = (uint8_t)(steps->len + 1);
	g_array_append_val(steps, step);
	return steps->len <= CONDITION_STEPS_MAX ||
	       compiler_fail(compiler, node, "a condition can have at most %d tests and calculations; shorten it",
	                     CONDITION_STEPS_MAX);
}

/* Makes the steps from `first` on that lead to `from` lead to `to`. */
static void redirect(const Compiler *compiler, guint first, uint8_t from, guint to)
{
	for (guint i = first; i < compiler->draft->steps->len; i++) {
		ConditionStep *step = step_at(compiler, i);

		step->if_true = step->if_true == from ? (uint8_t)to : step->if_true;
		step->if_false = step->if_false == from ? (uint8_t)to : step->if_false;
	}
}

static bool add_test(Compiler *compiler, const ConditionNode *node, bool is_denied)
{
	bool is_added;

	if (node->kind == NODE_INSIDE)
		is_added = compiler_add_step(compiler, node,
		                             (ConditionStep){.kind = NODE_INSIDE,
		                                             .left.number = node->index,
		                                             .text = g_bytes_new(node->text, strlen(node->text))});
	else if (compiler_is_about_strings(compiler, node))
		is_added = compiler_test_strings(compiler, node);
	else
		is_added = compiler_test_numbers(compiler, node);
	if (!is_added)
		return false;

	ConditionStep *test = step_at(compiler, compiler->draft->steps->len - 1);

	test->is_denied = is_denied;
	test->if_true = TO_BE_TRUE;
	test->if_false = TO_BE_FALSE;
	return true;
}

static void settle_if_of_entry(const Compiler *compiler, guint first)
{
	for (guint i = first; i < compiler->draft->steps->len; i++)
		if (step_at(compiler, i)->at_return)
			return;
	for (guint i = first; i < compiler->draft->steps->len; i++)
		step_at(compiler, i)->is_settled = true;
}

/* A denial moves down to the tests, by De Morgan's laws. With `must_hold`, the condition fails if this does.
 */
static bool add_truth(Compiler *compiler, const ConditionNode *node, bool is_denied, bool must_hold)
{
	const GArray *steps = compiler->draft->steps;
	guint first = steps->len;

	if (node->kind == NODE_NOT)
		return add_truth(compiler, node->left, !is_denied, must_hold);
	if (node->kind == NODE_AND || node->kind == NODE_OR) {
		bool needs_both = (node->kind == NODE_AND) != is_denied;

		if (!add_truth(compiler, node->left, is_denied, must_hold && needs_both))
			return false;
		redirect(compiler, first, needs_both ? TO_BE_TRUE : TO_BE_FALSE, steps->len);
		if (!add_truth(compiler, node->right, is_denied, must_hold && needs_both))
			return false;
	} else if (!add_test(compiler, node, is_denied)) {
		return false;
	}
	if (must_hold)
		settle_if_of_entry(compiler, first);
	return true;
}

bool draft_add_condition(Draft *draft, const Spec *spec)
{
	const Condition *condition = spec->condition;

	if (!condition)
		return true;

	g_autofree Sense **senses = g_new0(Sense *, condition->nodes->len);
	Compiler compiler = {.draft = draft, .condition = condition, .senses = senses};
	bool is_compiled = add_truth(&compiler, condition->root, false, true);

	redirect(&compiler, 0, TO_BE_TRUE, draft->steps->len);
	redirect(&compiler, 0, TO_BE_FALSE, STEP_TO_FAILURE);
	for (guint i = 0; i < condition->nodes->len; i++) {
		if (senses[i])
			value_clear(&senses[i]->reading.value);
		g_free(senses[i]);
	}
	return is_compiled;
}

void condition_step_clear(void *step)
{
	g_bytes_unref(((ConditionStep *)step)->text);
}

void condition_renumber(GArray *steps, const uint8_t *indexes)
{
	for (guint i = 0; i < steps->len; i++) {
		ConditionStep *step = &g_array_index(steps, ConditionStep, i);

		if (step->left.kind == TERM_VALUE)
			step->left.index = indexes[step->left.index];
		if (step->right.kind == TERM_VALUE)
			step->right.index = indexes[step->right.index];
	}
}
