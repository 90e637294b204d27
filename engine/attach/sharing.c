#include "engine/attach/sharing.h"

Question question_of(const Spec *spec, Measures measures)
{
	if (!spec)
		return (Question){0};

	bool has_hist = measures & MEASURE_HIST && spec->values->len > 0;

	return (Question){spec->condition_text, spec->groups_text,
	                  has_hist ? g_array_index(spec->values, ValueRequest, 0).text : NULL};
}

bool questions_are_equal(Question a, Question b)
{
	return g_strcmp0(a.condition, b.condition) == 0 && g_strcmp0(a.by, b.by) == 0 &&
	       g_strcmp0(a.hist_value, b.hist_value) == 0;
}

static bool agree(const char *a, const char *b)
{
	return !a || !b || g_str_equal(a, b);
}

/* Groups and a histogram only add figures, but a condition would take hits away from the other. */
bool questions_can_share(Question a, Question b)
{
	return questions_are_equal(a, (Question){0}) || questions_are_equal(b, (Question){0}) ||
	       (g_strcmp0(a.condition, b.condition) == 0 && agree(a.by, b.by) &&
	        agree(a.hist_value, b.hist_value));
}

char *question_spell_id(const char *point_spec, Question question)
{
	GString *id = g_string_new(point_spec);

	if (question.hist_value)
		g_string_append_printf(id, " %s", question.hist_value);
	if (question.by)
		g_string_append_printf(id, " by %s", question.by);
	if (question.condition)
		g_string_append_printf(id, " if %s", question.condition);
	return g_string_free(id, FALSE);
}
