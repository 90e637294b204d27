/* Any text is either refused in a printable sentence, or gives a point that can be spelt, read again and
 * matched, and a condition that is refused likewise or runs forward to its end. */
#include "symbols/functions/pattern.h"
#include "symbols/names.h"
#include "symbols/spec/spec.h"
#include "tests/unit/condition_machine.h"

static void check_message(const GError *error)
{
	if (!error || !g_utf8_validate(error->message, -1, NULL) || strpbrk(error->message, "\x1b\n"))
		abort();
}

static void run_condition(const char *condition, unsigned call_index)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(ValuePlan) plan = machine_plan(condition, &error);
	JudgedCall call = judged_call(call_index);
	bool is_kept_open;

	if (!plan) {
		check_message(error);
		return;
	}
	for (guint i = 0; i < plan->steps->len; i++) {
		const ConditionStep *step = &g_array_index(plan->steps, ConditionStep, i);

		if (step->if_true <= i || step->if_false <= i)
			abort();
	}
	machine_run(plan, &call, &is_kept_open);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = g_strndup((const char *)data, size);
	g_autoptr(GError) error = NULL;
	g_autoptr(Spec) spec = spec_parse(text ? text : "", &error);

	if (!spec) {
		check_message(error);
		return 0;
	}
	g_autofree char *spelt = spec_spell_point(spec);
	g_autoptr(Spec) again = spec_parse(spelt, NULL);
	g_autoptr(Spec) combined = spec_combine(spec, spec, size % 2);
	g_autoptr(Spec) recombined = spec_parse(combined->text, NULL);
	g_autoptr(NamePattern) pattern = name_pattern_new(spec->pattern ? spec->pattern : "", size % 2);
	g_autoptr(GString) name = g_string_new(NULL);

	if (spec->kind == POINT_FUNCTION && spec->module &&
	    (!again || g_strcmp0(again->pattern, spec->pattern) != 0))
		abort();
	name_append_demangled(name, spec->text);
	name_pattern_matches(pattern, name->str);
	if (combined->values->len > spec->values->len || !recombined ||
	    g_strcmp0(recombined->condition_text, spec->condition_text) != 0 ||
	    g_strcmp0(recombined->groups_text, spec->groups_text) != 0)
		abort();
	if (spec->condition)
		run_condition(spec->condition_text, size % JUDGED_CALLS);
	return 0;
}
