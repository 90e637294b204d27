/* A plan's condition, as the kernel side runs it. */
#include "engine/attach/plans.h"

#include "engine/interpreters/code_text.h"
#include "engine/system/arrays.h"

G_STATIC_ASSERT(CONDITION_STEPS_MAX == CONDITION_STEPS && CONDITION_TEXTS_MAX == CONDITION_TEXT_BYTES &&
                STEP_TO_FAILURE == CONDITION_FAILS);
G_STATIC_ASSERT(NODE_REMAINDER - NODE_BIT_OR == DO_REMAINDER - DO_BIT_OR);

#define ANY_OUTCOME (OUTCOME_LESS | OUTCOME_EQUAL | OUTCOME_GREATER)

static bool is_of_entry(const Value *value)
{
	return !value->at_return;
}

static bool is_duration(const Value *value)
{
	return value->fetch.base == BASE_BUILTIN && value->fetch.builtin == BUILTIN_DURATION;
}

static bool tests_a_value(const ValuePlan *plan, bool (*is_wanted)(const Value *value))
{
	ARRAY_FOREACH (const ConditionStep, step, plan->steps) {
		const Term *terms[] = {&step->left, &step->right};

		for (size_t i = 0; i < G_N_ELEMENTS(terms); i++)
			if (terms[i]->kind == TERM_VALUE &&
			    is_wanted(&g_array_index(plan->values, Value, terms[i]->index)))
				return true;
	}
	return false;
}

static bool has_step(const ValuePlan *plan, bool at_return)
{
	ARRAY_FOREACH (const ConditionStep, step, plan->steps) {
		if (step->at_return == at_return)
			return true;
	}
	return false;
}

bool plan_tests_entry(const ValuePlan *plan)
{
	return plan && (has_step(plan, false) || tests_a_value(plan, is_of_entry));
}

bool plan_tests_return(const ValuePlan *plan)
{
	return plan && has_step(plan, true);
}

bool plan_asks_for_frames(const ValuePlan *plan)
{
	ARRAY_FOREACH (const ConditionStep, step, plan ? plan->steps : NULL)
		if (step->kind == NODE_INSIDE)
			return true;
	ARRAY_FOREACH (const Value, value, plan ? plan->values : NULL)
		if (value->fetch.step == STEP_NOTE_CALLER)
			return true;
	return false;
}

bool plan_tests_duration(const ValuePlan *plan)
{
	return plan && tests_a_value(plan, is_duration);
}

static struct term compile_term(const Term *term, const struct plan *plan)
{
	if (term->kind == TERM_CONSTANT)
		return (struct term){
			.source = FROM_CONSTANT, .number = (uint64_t)term->number, .is_signed = term->number < 0};
	if (term->kind == TERM_STEP)
		return (struct term){.source = FROM_STEP, .index = term->index};

	const struct fetch *fetch = &plan->fetch[term->index];

	return (struct term){.source = FROM_VALUE,
	                     .index = term->index,
	                     .is_signed = fetch->flags & FETCH_SIGNED,
	                     .string_slot = fetch->string_slot};
}

static enum step_kind kind_of(const ConditionStep *step, const struct plan *plan)
{
	if (step->kind >= NODE_BIT_OR)
		return DO_BIT_OR + (step->kind - NODE_BIT_OR);
	if (step->kind == NODE_INSIDE)
		return DO_INSIDE;
	if (step->kind == NODE_MATCH || step->kind == NODE_NO_MATCH)
		return DO_MATCH;
	return step->left.kind == TERM_VALUE && plan->fetch[step->left.index].flags & FETCH_STRING ? DO_SAME_TEXT
	                                                                                           : DO_COMPARE;
}

static uint8_t passes_of(const ConditionStep *step)
{
	static const uint8_t passes[] = {
		[NODE_INSIDE] = OUTCOME_EQUAL,
		[NODE_MATCH] = OUTCOME_EQUAL,
		[NODE_NO_MATCH] = OUTCOME_LESS,
		[NODE_EQUAL] = OUTCOME_EQUAL,
		[NODE_NOT_EQUAL] = OUTCOME_LESS | OUTCOME_GREATER,
		[NODE_LESS] = OUTCOME_LESS,
		[NODE_LESS_OR_EQUAL] = OUTCOME_LESS | OUTCOME_EQUAL,
		[NODE_GREATER] = OUTCOME_GREATER,
		[NODE_GREATER_OR_EQUAL] = OUTCOME_GREATER | OUTCOME_EQUAL,
	};

	return step->kind >= NODE_BIT_OR ? ANY_OUTCOME : passes[step->kind] ^ (step->is_denied ? ANY_OUTCOME : 0);
}

void plan_compile_condition(const ValuePlan *plan, struct plan *out)
{
	struct condition *condition = &out->condition;
	size_t words = 0;

	ARRAY_FOREACH (const ConditionStep, step, plan->steps) {
		struct step *compiled = &condition->step[condition->steps];

		condition->return_steps |= (uint32_t)step->at_return << condition->steps;
		condition->settled_steps |= (uint32_t)step->is_settled << condition->steps;
		condition->steps++;
		compiled->kind = kind_of(step, out);
		compiled->passes = passes_of(step);
		compiled->if_true = step->if_true;
		compiled->if_false = step->if_false;
		compiled->left = compile_term(&step->left, out);
		compiled->right = compile_term(&step->right, out);
		if (!step->text)
			continue;

		size_t length;
		const char *text = g_bytes_get_data(step->text, &length);

		if (step->kind == NODE_INSIDE) {
			compiled->right.number = code_text_hash(text, length);
			continue;
		}
		memcpy(&condition->texts[words], text ?: "", length);
		compiled->right.number = length;
		compiled->right.text = (uint16_t)(words * sizeof(uint64_t));
		words += length / sizeof(uint64_t) + 1;
	}
}
