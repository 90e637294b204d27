#include "symbols/error.h"
#include "symbols/text.h"
#include "symbols/values/draft.h"
#include "symbols/values/inquiry.h"
#include "symbols/values/span.h"
#include "symbols/values/style.h"

#include <string.h>

static Entry *entry_at(const Draft *draft, guint index)
{
	return &g_array_index(draft->entries, Entry, index);
}

static void add_entry(Draft *draft, Reading reading, const char *name, bool shown, bool optional)
{
	Entry entry = {reading, optional};
	entry.reading.value.name = text_escape(name);
	entry.reading.value.shown = shown;
	g_array_append_val(draft->entries, entry);
}

static void add_result_of_end(Draft *draft)
{
	const Variable *result = scope_result(draft->scope->end);

	if (!result)
		return;

	Reading reading =
		reading_of(draft->scope, (Object){.variable = *result, .is_of_end = true}, FORMAT_NATURAL, 0);

	reading.value.is_result = true;
	add_entry(draft, reading, "retval", true, false);
}

static void add_defaults(Draft *draft, const Spec *spec)
{
	if (spec->end && spec->end->at_return)
		add_result_of_end(draft);
	const GArray *variables = draft->scope->variables;
	/* No single register holds a Go function's error. */
	bool shows_raw_result = spec->at_return || (spec->shows_any_result && !draft->scope->has_moving_stack);
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	for (guint i = 0, parameters = 0; i < variables->len; i++) {
		const Variable *variable = &g_array_index(variables, Variable, i);
		bool is_result = variable->role == ROLE_RESULT;
		g_autofree char *numbered = g_strdup_printf("arg%u", parameters);
		parameters += variable->role == ROLE_PARAMETER;
		if (variable->role == ROLE_OTHER ||
		    (variable->role >= ROLE_RESULT && spec->end && (!spec->at_return || spec->end->at_return)) ||
		    (variable->name && !g_hash_table_add(seen, (char *)variable->name)) ||
		    (is_result && variable->type->kind == TYPE_WORD && !shows_raw_result))
			continue;
		Reading reading =
			reading_to_show(draft->scope, (Object){.variable = *variable}, FORMAT_NATURAL, 0, false);
		reading.value.is_result = is_result;
		add_entry(draft, reading,
		          is_result        ? "retval"
		          : variable->name ? variable->name
		                           : numbered,
		          true, !is_result);
	}
}

static bool has_variable(const ValueScope *scope, const char *name)
{
	for (guint i = 0; i < scope->variables->len; i++)
		if (g_strcmp0(g_array_index(scope->variables, Variable, i).name, name) == 0)
			return true;
	return false;
}

static bool add_keys(Draft *draft, const GArray *requests)
{
	for (guint place = 0; place < requests->len; place++) {
		const ValueRequest *request = &g_array_index(requests, ValueRequest, place);
		g_autofree char *name = text_escape(request->text);
		guint index = 0;
		Object object;

		while (index < draft->entries->len &&
		       (entry_at(draft, index)->reading.value.is_result ||
		        !g_str_equal(entry_at(draft, index)->reading.value.name, name)))
			index++;
		if (index == draft->entries->len) {
			if (!expression_evaluate(draft->scope, request->expression, &object, draft->error))
				return false;
			add_entry(draft, reading_to_show(draft->scope, object, request->format, request->bits, true),
			          request->text, false, false);
		}

		Entry *entry = entry_at(draft, index);
		bool is_labelled = !g_str_equal(request->source, request->text);

		entry->optional = false;
		entry->reading.value.key_place = (uint8_t)(place + 1);
		entry->reading.value.key_source =
			text_escape(request->source + (is_labelled ? strlen(request->text) + 1 : 0));
	}
	return true;
}

static bool add_requested(Draft *draft, const GArray *requests)
{
	bool has_result = false;
	for (guint i = 0; i < requests->len; i++) {
		const ValueRequest *request = &g_array_index(requests, ValueRequest, i);
		Object object;
		if (!expression_evaluate(draft->scope, request->expression, &object, draft->error))
			return false;
		Reading reading = reading_to_show(draft->scope, object, request->format, request->bits, true);
		/* perf has no other way to spell a returned string than +0($retval):string. */
		bool is_whole = g_str_equal(request->expression, "retval") ||
		                (request->format == FORMAT_STRING && g_str_equal(request->expression, "+0(retval)"));
		reading.value.is_result = is_whole && !has_result;
		reading.value.is_first = draft->entries->len == 0;
		reading.value.is_number = !reading.value.fetch.is_string && reading.type->kind != TYPE_FLOAT &&
		                          value_meaning(&reading.value) != MEANING_STRUCT;
		has_result |= is_whole;
		add_entry(draft, reading, request->text, true, false);
	}
	return true;
}

static bool fetch_equal(const Fetch *a, const Fetch *b)
{
	return a->base == b->base && a->base_register == b->base_register &&
	       a->index_register == b->index_register && a->index_scale == b->index_scale &&
	       a->loads == b->loads && memcmp(a->offsets, b->offsets, sizeof a->offsets) == 0 &&
	       a->size == b->size && a->shift == b->shift && a->bits == b->bits && a->is_signed == b->is_signed &&
	       a->is_string == b->is_string && a->may_be_int == b->may_be_int &&
	       a->string_limit == b->string_limit && a->string_layout == b->string_layout &&
	       a->builtin == b->builtin && a->step == b->step && a->operand == b->operand &&
	       a->starts_at_entry == b->starts_at_entry;
}

guint draft_entry_for(Draft *draft, Reading reading, const char *name)
{
	for (guint i = 0; i < MIN(draft->entries->len, VALUES_MAX); i++) {
		Entry *entry = entry_at(draft, i);
		if (!entry->reading.value.unreadable && entry->reading.value.at_return == reading.value.at_return &&
		    entry->reading.value.moment == reading.value.moment &&
		    entry->reading.is_counted == reading.is_counted &&
		    fetch_equal(&entry->reading.value.fetch, &reading.value.fetch)) {
			entry->optional = false;
			value_clear(&reading.value);
			return i;
		}
	}
	add_entry(draft, reading, name, false, false);
	return draft->entries->len - 1;
}

typedef struct {
	int values;
	int strings;
	bool has_comm; /* which has a slot of its own */
} Room;

static bool take_room(Room *room, const Reading *reading)
{
	room->values -= 1 + reading->is_counted;
	const Fetch *fetch = &reading->value.fetch;
	bool takes_spare = fetch->base == BASE_BUILTIN && fetch->builtin == BUILTIN_COMM && !room->has_comm;
	room->has_comm |= takes_spare;
	room->strings -= fetch->is_string && !takes_spare;
	return room->values >= 0 && room->strings >= 0;
}

/* What is fetched only to be decoded gives way to real strings. */
static void fit_decoded(Draft *draft, int strings)
{
	for (guint i = 0; i < draft->entries->len; i++) {
		const Entry *entry = entry_at(draft, i);
		strings -= entry->optional && entry->reading.value.fetch.is_string;
	}
	for (guint i = draft->entries->len; strings < 0 && i-- > 0;) {
		Reading *reading = &entry_at(draft, i)->reading;
		if (entry_at(draft, i)->optional && reading->undecoded && reading->value.fetch.is_string) {
			reading_give_up(reading, reading->undecoded);
			strings++;
		}
	}
}

/* Returns how many optional entries had to be left out; those lose their names. */
static int fit_optional(Draft *draft, Room room)
{
	int wanted = 0, left_out = 0;
	fit_decoded(draft, room.strings);
	for (guint i = 0; i < draft->entries->len; i++)
		wanted += entry_at(draft, i)->optional ? 1 + entry_at(draft, i)->reading.is_counted : 0;
	room.values -= wanted > room.values;
	for (guint i = 0; i < draft->entries->len; i++) {
		Reading *reading = &entry_at(draft, i)->reading;
		if (!entry_at(draft, i)->optional)
			continue;
		if (reading->value.fetch.is_string && room.strings <= 0)
			reading_give_up(reading, "past the limit of " G_STRINGIFY(VALUE_STRINGS_MAX) " strings: name it");
		if (!take_room(&room, reading)) {
			g_clear_pointer(&reading->value.name, g_free);
			left_out++;
		}
	}
	return left_out;
}

static void clear_entry(void *entry)
{
	value_clear(&((Entry *)entry)->reading.value);
}

static void move_entry(Reading *reading, GArray *values)
{
	if (reading->is_counted) {
		Value length = {
			.name = g_strconcat("length of ", reading->value.name, NULL),
			.at_return = reading->value.at_return,
			.moment = reading->value.moment,
			.fetch = reading->length,
			.style = value_style_new(scope_word_type(), FORMAT_UINT),
		};
		g_array_append_val(values, length);
		reading->value.fetch.length_value = (uint8_t)values->len;
	}
	g_array_append_val(values, reading->value);
	reading->value = (Value){0};
}

static ValuePlan *assemble(Draft *draft, int left_out)
{
	ValuePlan *plan = g_atomic_rc_box_new(ValuePlan);
	*plan = (ValuePlan){.values = g_array_new(FALSE, FALSE, sizeof(Value)),
	                    .steps = g_array_ref(draft->steps),
	                    .note = g_strdup(draft->note->len ? draft->note->str : NULL)};
	g_array_set_clear_func(plan->values, value_clear);
	g_autofree uint8_t *indexes = g_new0(uint8_t, draft->entries->len + 1);
	for (guint i = 0; i < draft->entries->len; i++) {
		if (entry_at(draft, i)->reading.value.name) {
			move_entry(&entry_at(draft, i)->reading, plan->values);
			indexes[i] = (uint8_t)(plan->values->len - 1);
		}
	}
	condition_renumber(plan->steps, indexes);
	if (left_out && plan->values->len < VALUES_MAX) {
		Value rest = {.name = g_strdup("..."), .shown = true};
		rest.unreadable =
			g_strdup_printf("%d more, past the limit of %d values: name them", left_out, VALUES_MAX);
		g_array_append_val(plan->values, rest);
	}
	return plan;
}

static bool fill(Draft *draft, const Spec *spec, bool show_defaults)
{
	if (spec->values->len > VALUES_MAX)
		return refuse(draft->error, ERROR_USAGE, "A probe can show at most %d values.", VALUES_MAX);

	/* Before there were groups, `f by x` showed the two variables, and where there is such a one it still
	 * does. */
	bool by_is_variable =
		spec->groups->len > 0 && !spec->groups_are_bracketed && has_variable(draft->scope, "by");

	if (spec->values->len == 0 && show_defaults && !by_is_variable)
		add_defaults(draft, spec);
	/* A step names its entry in a byte. */
	g_array_set_size(draft->entries,
	                 MIN(draft->entries->len, UINT8_MAX - VALUES_MAX - 2 * (CONDITION_STEPS_MAX + 1)));
	if (!add_requested(draft, spec->values))
		return false;
	if (by_is_variable) {
		g_autoptr(Spec) variable = spec_parse("point by", NULL);

		if (!add_requested(draft, variable->values) || !add_requested(draft, spec->groups))
			return false;
	}
	return (by_is_variable || add_keys(draft, spec->groups)) && draft_add_pairs(draft, spec) &&
	       draft_add_condition(draft, spec);
}

ValuePlan *value_plan_build(const ValueScope *given, const Spec *spec, bool show_defaults, GError **error)
{
	if (spec->scope_user)
		return spec->scope_user->use(spec->scope_user, given, error);

	g_autoptr(GPtrArray) types = type_pool_new();
	/* A condition gives the columns of its own mistakes. */
	g_autofree char *before_condition = g_strndup(
		spec->text, strlen(spec->text) - MIN(strlen(spec->text), strlen(spec->condition_text ?: "")));
	ValueScope whole = *given, *scope = &whole;
	scope->types = types;
	scope->spec_text = before_condition;
	g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(Entry));
	g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(ConditionStep));
	g_autoptr(GString) note = g_string_new(NULL);
	g_array_set_clear_func(entries, clear_entry);
	g_array_set_clear_func(steps, condition_step_clear);
	Draft draft = {.scope = scope, .entries = entries, .steps = steps, .note = note, .error = error};
	if (spec->inquiry)
		inquiry_answer(spec->inquiry, scope);
	if (!fill(&draft, spec, show_defaults))
		return NULL;

	Room room = {VALUES_MAX, VALUE_STRINGS_MAX, false};
	for (guint i = 0; i < entries->len; i++) {
		if (!entry_at(&draft, i)->optional && !take_room(&room, &entry_at(&draft, i)->reading)) {
			g_set_error(error, PROBETOP_ERROR, ERROR_USAGE,
			            "A probe can fetch at most %d values, %d of them strings, its condition's included.",
			            VALUES_MAX, VALUE_STRINGS_MAX);
			return NULL;
		}
	}
	return assemble(&draft, fit_optional(&draft, room));
}

ValuePlan *value_plan_ref(ValuePlan *plan)
{
	return g_atomic_rc_box_acquire(plan);
}

static void clear_plan(void *data)
{
	ValuePlan *plan = data;
	g_array_unref(plan->values);
	g_array_unref(plan->steps);
	g_free(plan->note);
}

void value_plan_unref(ValuePlan *plan)
{
	if (plan)
		g_atomic_rc_box_release_full(plan, clear_plan);
}
