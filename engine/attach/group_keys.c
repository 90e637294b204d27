#include "engine/attach/group_keys.h"

#include <jansson.h>

#include "engine/system/arrays.h"

const Value *group_key_value(const ValuePlan *plan, guint place)
{
	ARRAY_FOREACH (const Value, value, plan->values)
		if (value->key_place == place + 1)
			return value;
	return NULL;
}

/* A number that is too large for JSON's readers stays text. */
static json_t *typed(const Value *value, const Fetched *fetched)
{
	g_autoptr(GString) text = g_string_new(NULL);
	TypedKind kind = fetched->failed ? TYPED_NULL : value_append_typed(value, fetched, text);
	json_t *literal = kind == TYPED_LITERAL ? json_loads(text->str, JSON_DECODE_ANY, NULL) : NULL;

	return literal || kind == TYPED_NULL ? literal : json_string(text->str);
}

char *group_key_json(const ValuePlan *plan, const Fetched *fetched)
{
	json_auto_t *key = json_object();
	const Value *value;

	for (guint place = 0; (value = group_key_value(plan, place)); place++)
		if (json_object_set_new(key, value->name, typed(value, &fetched[place])) != 0)
			return NULL;
	return json_dumps(key, JSON_COMPACT);
}

const GroupKey *group_key_store(Store *store, const ValuePlan *plan, const Fetched *fetched)
{
	g_autofree char *json = group_key_json(plan, fetched);
	g_autoptr(GString) label = g_string_new(NULL);
	g_autoptr(GString) condition = g_string_new(NULL);
	bool can_be_tested = true;
	const Value *value;

	for (guint place = 0; (value = group_key_value(plan, place)); place++) {
		value_append_decoded(value, &fetched[place], g_string_append(label, place ? ", " : ""));
		g_string_append_printf(condition, "%s%s == ", place ? " && " : "", value->key_source);
		can_be_tested &= value_append_constant(value, &fetched[place], condition);
	}
	return json ? store_group_key(store, &(GroupKey){json, label->str, can_be_tested ? condition->str : ""})
	            : NULL;
}
