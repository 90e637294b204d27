/* What every backend decides alike about a probe. */
#include "engine/attach/backend.h"

#include "engine/system/arrays.h"
#include "symbols/error.h"

void arming_note(GString *notes, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *note = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	if (!strstr(notes->str, note))
		g_string_append_printf(notes, "%s%s", notes->len ? "; " : "", note);
}

bool arming_shows_values(const Arming *arming)
{
	return arming->measures & (MEASURE_EVENTS | MEASURE_LATENCY | MEASURE_CALLS);
}

bool arming_needs_plan(const Arming *arming)
{
	return arming->spec->scope_user || arming_shows_values(arming) || arming->spec->condition ||
	       array_length(arming->spec->values) > 0 || array_length(arming->spec->groups) > 0;
}

bool arming_counts_at_return(const Arming *arming, const ValuePlan *plan)
{
	if (arming->part)
		return arming->spec->at_return;
	ARRAY_FOREACH (const Value, value, plan ? plan->values : NULL)
		if (value->at_return && (value->key_place || (value->is_first && arming->measures & MEASURE_HIST)))
			return true;
	return (arming->spec->at_return && !arming->spec->end) || plan_tests_return(plan);
}

bool arming_wants_return(const Arming *arming, const ValuePlan *plan)
{
	return arming_shows_values(arming) || arming_counts_at_return(arming, plan);
}

static bool check_hist(const Arming *arming, const ValuePlan *plan, GError **error)
{
	ARRAY_FOREACH (const Value, value, plan ? plan->values : NULL) {
		if (value->is_first && value->unreadable)
			return refuse(error, ERROR_UNSUPPORTED, "there can be no histogram of %s: it is %s", value->name,
			              value->unreadable);
		if (value->is_first)
			return value->is_number ||
			       refuse(
					   error, ERROR_USAGE,
					   "a histogram is of whole numbers, and %s is not one; to count each value, use `by %s`",
					   value->name, value->name);
	}
	return refuse(error, ERROR_USAGE, "a histogram needs a value after the point, as in `%s arg0`",
	              arming->spec->point_text);
}

static void check_keys(Arming *arming, const ValuePlan *plan)
{
	ARRAY_FOREACH (const Value, value, plan ? plan->values : NULL) {
		arming->is_grouped |= value->key_place > 0;
		if (value->key_place && value->unreadable)
			arming_note(arming->notes, "hits are in no group where %s is %s", value->name, value->unreadable);
		else if (value->key_place && value->caveat)
			arming_note(arming->notes, "%s: %s", value->name, value->caveat);
	}
}

static bool is_in_registers(const Arming *arming, const ValuePlan *plan)
{
	bool is = plan && !arming->spec->condition && !(arming->measures & ~(MEASURE_COUNT | MEASURE_HIST));

	ARRAY_FOREACH (const Value, value, is ? plan->values : NULL) {
		const Fetch *fetch = &value->fetch;

		is &= !value->unreadable && !value->at_return && value->key_place <= 1 &&
		      fetch->base == BASE_REGISTER && !fetch->loads && !fetch->index_scale && !fetch->is_string &&
		      !fetch->may_be_int && fetch->step == STEP_NONE;
	}
	return is;
}

static uint32_t journal_flags(const Arming *arming, const ValuePlan *plan)
{
	bool has_other_use =
		arming->measures & (MEASURE_LATENCY | MEASURE_EVENTS) || arming_counts_at_return(arming, plan);
	uint32_t flags = 0;

	if (arming->measures & MEASURE_EXPLAIN)
		flags |= HOOK_EXPLAINS | (arming->spec->condition ? HOOK_EXPLAINS_PASSING : 0);
	if (arming->measures & MEASURE_CALLS)
		flags |= HOOK_BENEATH | (has_other_use ? 0 : HOOK_ONLY_BENEATH);
	return flags;
}

bool arming_hook(Plans *plans, Arming *arming, const Point *point, ValuePlan *plan, bool sees_return,
                 union hook *hook, GError **error)
{
	Measures measures = arming->measures;

	if (arming->part)
		return arming->part->hook(arming->part, plans, point, plan, hook, error);
	if (measures & MEASURE_HIST && !check_hist(arming, plan, error))
		return false;
	check_keys(arming, plan);
	*hook =
		(union hook){.probe = arming->probe, .flags = HOOK_ON | (measures & MEASURE_HIST ? HOOK_HIST : 0)};
	hook->flags |=
		(measures & MEASURE_STACKS ? HOOK_STACKS : 0) | (measures & MEASURE_EVENTS ? HOOK_EVENTS : 0);
	hook->flags |= (plan_has_strings(plan) ? HOOK_HAS_STRINGS : 0) |
	               (plan_asks_for_frames(plan) ? HOOK_ASKS_FOR_FRAMES : 0);
	if (plan && plan->note)
		arming_note(arming->notes, "%s", plan->note);
	hook->flags |= is_in_registers(arming, plan) ? HOOK_IN_REGISTERS : 0;
	if (sees_return) {
		hook->flags |= HOOK_OPENS_CALL | (measures & MEASURE_LATENCY ? HOOK_LATENCY : 0) |
		               (arming_counts_at_return(arming, plan) ? HOOK_COUNTS_AT_RETURN : 0) |
		               journal_flags(arming, plan);
		arming->watches_returns = true;
	}
	return plans_add(plans, point, plan, &hook->plan, error);
}
