#include "engine/results/figures.h"
#include "engine/session/parse_parts.h"
#include "engine/system/arrays.h"
#include "symbols/text.h"

/* The same members, with all text made safe to show. */
static json_t *escape_key(const json_t *key)
{
	json_t *safe = json_object();
	const char *name;
	json_t *value;

	json_object_foreach ((json_t *)key, name, value) {
		g_autofree char *safe_name = text_escape(name);
		g_autofree char *text = json_is_string(value) ? text_escape(json_string_value(value)) : NULL;
		bool is_plain = json_is_number(value) || json_is_boolean(value);

		json_object_set_new(safe, safe_name,
		                    text       ? json_string(text)
		                    : is_plain ? json_incref(value)
		                               : json_null());
	}
	return safe;
}

char *parse_key_json(Record *record)
{
	json_auto_t *key = record_value(record, "key", JSON_OBJECT);
	json_auto_t *safe = key ? escape_key(key) : NULL;

	return safe ? json_dumps(safe, JSON_COMPACT) : NULL;
}

const GroupKey *parse_group_key(Record *record)
{
	g_autofree char *json = parse_key_json(record);

	if (!json)
		record_fail(record, "key", "a group needs a \"key\"");
	return store_group_key(record->source->store,
	                       &(GroupKey){json ?: "{}", record_text_or(record, "label", json ?: ""),
	                                   record_text_or(record, "condition", "")});
}

static void read_group(Record *record, void *data)
{
	const Probe *whole = data;
	const GroupKey *key = parse_group_key(record);
	g_auto(Probe) part = {
		.spec = whole->spec,
		.id = whole->id,
		.hits = record_count(record, "hits"),
		.recent_hits = record_count(record, "recent_hits"),
		.stacks = parse_stacks(record, "stacks"),
		.latency = parse_latency(record),
		.hist = parse_hist(record),
	};

	figures_of_group(&part, key, record->source->grouped, record->source->recent_grouped);
}

GArray *parse_groups(Record *record, const Probe *probe)
{
	return record_each(record, "groups", RECORD_SMALL, read_group, (void *)probe) ? groups_new() : NULL;
}

void parse_finish_groups(const Source *source, Snapshot *results)
{
	g_autoptr(Totals) totals = totals_new();

	results->grouped = interval_new((Interval){.rows = rows_sort(g_array_ref(source->grouped))});
	results->recent_grouped =
		interval_new((Interval){.rows = rows_sort(g_array_ref(source->recent_grouped))});
	totals_add(totals, results->grouped, results->recent_grouped);
	ARRAY_FOREACH (Probe, probe, results->probes)
		figures_fill_groups(probe, totals);
}
