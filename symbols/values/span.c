#include "symbols/values/span.h"

#include "symbols/error.h"
#include "symbols/text.h"
#include "symbols/values/draft.h"

static Value *value_at(const Draft *draft, guint index)
{
	return &g_array_index(draft->entries, Entry, index).reading.value;
}

const ValueScope *span_scope_of(const ValueScope *scope, const char *text, char **own_text)
{
	g_autoptr(GRegex) prefix = g_regex_new("(?<![\\w.>])end\\.", 0, 0, NULL);

	*own_text = g_regex_replace_literal(prefix, text, -1, 0, "", 0, NULL);

	bool is_of_return = g_regex_match_simple("(?<![\\w.>])(retval|errno)\\b|@return$", text, 0, 0);

	return !g_str_equal(*own_text, text) ||
	               (is_of_return && (scope->end->is_at_return || !scope->is_at_return))
	           ? scope->end
	           : scope;
}

/* A key is named as its own point knows it, so `retval` at the beginning is the beginning's. */
static bool read_key(const Draft *draft, const ValueRequest *request, bool is_of_end, Reading *reading)
{
	ValueScope alone = is_of_end ? *draft->scope->end : *draft->scope;
	g_autoptr(GError) cause = NULL;
	g_autofree char *name = text_escape(request->text);
	const char *end = is_of_end ? "end" : "beginning";
	Object object;

	alone.end = NULL;
	alone.types = draft->scope->types;
	alone.spec_text = NULL;
	if (!expression_evaluate(&alone, request->expression, &object, &cause))
		return refuse(
			draft->error, cause->code,
			"The span's %s cannot see the key '%s' (column %u). %s Where the ends name a key differently, "
			"write `on FIRST=SECOND`.",
			end, name, request->column, cause->message);
	object.is_of_end = is_of_end;
	*reading = reading_of(draft->scope, object, request->format, request->bits);
	if (!reading->value.unreadable && reading->value.at_return == is_of_end)
		return true;
	g_set_error(draft->error, PROBETOP_ERROR, ERROR_USAGE,
	            "The span's %s cannot read the key '%s' (column %u): it is %s.", end, name, request->column,
	            reading->value.unreadable ?: "known only when the span has ended");
	return false;
}

static bool add_pair(Draft *draft, const Spec *spec, guint place)
{
	const ValueRequest *requests[] = {&g_array_index(spec->keys, ValueRequest, place),
	                                  &g_array_index(spec->end->keys, ValueRequest, place)};
	Reading readings[2] = {0};
	bool is_read =
		read_key(draft, requests[0], false, &readings[0]) && read_key(draft, requests[1], true, &readings[1]);
	bool is_string = readings[0].value.fetch.is_string;

	if (is_read && is_string != readings[1].value.fetch.is_string)
		is_read =
			refuse(draft->error, ERROR_USAGE,
		           "The key at column %u is a string at one end and a number at the other: add :string to "
		           "pair by the text, or :hex to pair by the address.",
		           requests[0]->column);

	/* A register that holds an int may have anything in its upper half. */
	bool is_narrow = !is_string && (readings[0].value.fetch.bits <= 32 || readings[1].value.fetch.bits <= 32);

	for (int side = 0; side < 2; side++) {
		if (!is_read) {
			value_clear(&readings[side].value);
			continue;
		}

		Value *value = value_at(draft, draft_entry_for(draft, readings[side], requests[side]->text));

		value->pair_places |= 1U << place;
		value->narrow_places |= (unsigned)is_narrow << place;
	}
	return is_read;
}

bool draft_add_pairs(Draft *draft, const Spec *spec)
{
	for (guint place = 0; place < spec->keys->len; place++)
		if (!add_pair(draft, spec, place))
			return false;
	return true;
}

void reading_place_in_span(Reading *reading, const ValueScope *own, bool is_of_end)
{
	Value *value = &reading->value;
	bool is_duration = value->fetch.base == BASE_BUILTIN && value->fetch.builtin == BUILTIN_DURATION;

	if (value->at_return && !is_duration && !own->is_at_return)
		reading_give_up(reading, "known only at a return: add %return to that point");
	value->moment = is_duration ? MOMENT_JOIN : value->at_return ? MOMENT_RETURN : MOMENT_ENTRY;
	value->at_return = is_of_end || is_duration;
}

ValuePlan *span_plan_build(const ValueScope *begin, const ValueScope *end, const Spec *spec, bool is_for_end,
                           bool show_defaults, GError **error)
{
	ValueScope first = *begin, second = *end;

	first.end = &second;
	first.is_at_return = spec->at_return;
	second.is_at_return = spec->end->at_return;

	ValuePlan *plan = value_plan_build(&first, spec, show_defaults, error);

	for (guint i = 0; plan && i < plan->values->len; i++) {
		Value *value = &g_array_index(plan->values, Value, i);

		if (value->moment == MOMENT_JOIN ? is_for_end : value->at_return != is_for_end)
			value->moment = MOMENT_ELSEWHERE;
	}
	return plan;
}

char *span_plan_layout(const ValuePlan *plan)
{
	GString *layout = g_string_new(NULL);

	for (guint i = 0, strings = 0; i < plan->values->len; i++) {
		const Value *value = &g_array_index(plan->values, Value, i);
		bool is_string = !value->unreadable && value->fetch.is_string;

		strings += is_string;
		if (value->at_return && !value->unreadable)
			g_string_append_printf(layout, "%u %u %s\n", i, is_string ? strings : 0, value->name);
	}
	return g_string_free(layout, FALSE);
}
