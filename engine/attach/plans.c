#include "engine/attach/plans.h"

#include "engine/attach/group_keys.h"
#include "engine/results/event_values.h"
#include "engine/system/arrays.h"
#include "symbols/error.h"
#include "symbols/text.h"

G_STATIC_ASSERT(VALUES_MAX == PLAN_VALUES && VALUE_STRINGS_MAX + 1 == PLAN_STRINGS);
G_STATIC_ASSERT(VALUE_LOADS_MAX == FETCH_LOADS && VALUE_STRING_BYTES == STRING_BYTES);
G_STATIC_ASSERT(GROUP_KEYS_MAX == GROUP_KEYS && SPAN_KEYS_MAX == SPAN_KEYS);
G_STATIC_ASSERT((int)STRING_FLAG_FIRST == FETCH_STRING_FLAG_FIRST && (int)STRING_ARGV == FETCH_STRING_ARGV);
G_STATIC_ASSERT((int)BUILTIN_ERRNO == FETCH_ERRNO && (int)STEP_NOTE_ADDRESS == FETCH_NOTE_ADDRESS);

/* Plans are kept for good, since open calls and events on their way still name them. */
struct Plans {
	Programs *programs;
	Store *store;
	GPtrArray *by_id; /* ValuePlan; the first has id 1 */
	GHashTable *ids;  /* by fingerprint */
	GString *arguments;
	GString *result;
	GString *details;
	GString *typed; /* these two of one value */
	GString *decoded;
	ValueNames *names;
	char *group;               /* of the last event */
	char raw_comm[COMM_BYTES]; /* of the last event */
	const char *comm;
};

Plans *plans_new(Programs *programs, Spaces *spaces, Interpreters *interpreters, Store *store)
{
	Plans *plans = g_new(Plans, 1);

	*plans = (Plans){
		.programs = programs,
		.store = store,
		.by_id = g_ptr_array_new_with_free_func((GDestroyNotify)value_plan_unref),
		.ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.arguments = g_string_new(NULL),
		.result = g_string_new(NULL),
		.details = g_string_new(NULL),
		.typed = g_string_new(NULL),
		.decoded = g_string_new(NULL),
		.names = value_names_new(programs, spaces, interpreters, store),
		.comm = store_text(store, ""),
	};
	return plans;
}

void plans_free(Plans *plans)
{
	if (!plans)
		return;
	g_ptr_array_unref(plans->by_id);
	g_hash_table_unref(plans->ids);
	g_string_free(plans->arguments, TRUE);
	g_string_free(plans->result, TRUE);
	g_free(plans->group);
	g_string_free(plans->details, TRUE);
	g_string_free(plans->typed, TRUE);
	g_string_free(plans->decoded, TRUE);
	value_names_free(plans->names);
	g_free(plans);
}

ValueNamer *plans_namer(Plans *plans)
{
	return value_names_for(plans->names, NULL);
}

ValueNames *plans_value_names(const Plans *plans)
{
	return plans->names;
}

static bool has_string_slot(const Value *value)
{
	return !value->unreadable && value->fetch.is_string;
}

bool plan_has_strings(const ValuePlan *plan)
{
	for (guint i = 0; plan && i < array_length(plan->values); i++)
		if (has_string_slot(&g_array_index(plan->values, Value, i)))
			return true;
	return false;
}

static void compile_fetch(const Value *value, struct plan *plan, struct fetch *out)
{
	static const enum fetch_base bases[] = {
		[BASE_ZERO] = FETCH_ZERO,     [BASE_REGISTER] = FETCH_REGISTER, [BASE_SITE] = FETCH_SITE,
		[BASE_RECORD] = FETCH_RECORD, [BASE_TASK] = FETCH_TASK,         [BASE_BUILTIN] = FETCH_BUILTIN};
	const Fetch *fetch = &value->fetch;

	if (value->unreadable)
		return;

	bool at_return = value->moment ? value->moment == MOMENT_RETURN : value->at_return;

	out->base = value->moment == MOMENT_ELSEWHERE ? FETCH_NOTHING : bases[fetch->base];
	out->base_register = fetch->base_register;
	out->index_register = fetch->index_register;
	out->index_scale = fetch->index_scale;
	out->loads = fetch->loads;
	out->size = fetch->size;
	out->shift = fetch->shift;
	out->bits = fetch->bits;
	out->flags = (fetch->is_signed ? FETCH_SIGNED : 0) | (fetch->is_string ? FETCH_STRING : 0) |
	             (fetch->is_record_offset ? FETCH_RECORD_OFFSET : 0) | (at_return ? FETCH_AT_RETURN : 0) |
	             (fetch->may_be_int ? FETCH_MAY_BE_INT : 0);
	out->string_slot = has_string_slot(value) ? plan->strings++ : 0;
	out->length_value = fetch->length_value;
	out->string_layout = fetch->string_layout;
	out->string_limit = fetch->string_limit;
	out->builtin = fetch->builtin;
	out->step = fetch->step;
	out->starts_at_entry = fetch->starts_at_entry && value->moment != MOMENT_ELSEWHERE;
	out->entry_loads = fetch->entry_loads;
	out->operand = fetch->operand;
	memcpy(out->offsets, fetch->offsets, sizeof(out->offsets));
}

/* A key with a value that can never be read leaves every hit ungrouped. */
static void compile_keys(const ValuePlan *plan, struct plan *out)
{
	bool is_readable = true;

	for (guint i = 0; i < plan->values->len; i++) {
		const Value *value = &g_array_index(plan->values, Value, i);

		if (value->is_first)
			out->hist = i;
		if (value->key_place) {
			out->key[value->key_place - 1] = i;
			out->keys++;
			is_readable &= !value->unreadable;
		}
	}
	out->keys *= is_readable;
}

static void compile_pairing(const ValuePlan *plan, struct pairing *out)
{
	for (guint i = 0; i < plan->values->len; i++) {
		const Value *value = &g_array_index(plan->values, Value, i);

		for (int place = 0; place < SPAN_KEYS && value->moment != MOMENT_ELSEWHERE; place++) {
			if (value->pair_places >> place & 1) {
				out->key[place] = i;
				out->unused_bits[place] = value->narrow_places >> place & 1 ? 32 : 0;
				out->keys++;
			}
		}
	}
}

void plan_compile(const ValuePlan *plan, struct plan *out)
{
	memset(out, 0, sizeof(*out));
	ARRAY_FOREACH (const Value, value, plan->values)
		compile_fetch(value, out, &out->fetch[out->values++]);
	compile_keys(plan, out);
	compile_pairing(plan, &out->pairing);
	plan_compile_condition(plan, out);
}

static char *fingerprint_of(const Point *point, const ValuePlan *plan, const struct plan *compiled)
{
	g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_MD5);

	g_checksum_update(checksum, (const guchar *)point->spec, -1);
	g_checksum_update(checksum, (const guchar *)compiled, sizeof(*compiled));
	ARRAY_FOREACH (const Value, value, plan->values) {
		g_checksum_update(checksum, (const guchar *)value->name, -1);
		g_checksum_update(checksum, (const guchar *)&value->shown, sizeof(value->shown));
	}
	return g_strdup(g_checksum_get_string(checksum));
}

bool plans_add(Plans *plans, const Point *point, ValuePlan *plan, uint16_t *id, GError **error)
{
	struct plan compiled;

	*id = 0;
	if (!plan || array_length(plan->values) + array_length(plan->steps) == 0)
		return true;
	plan_compile(plan, &compiled);

	g_autofree char *fingerprint = fingerprint_of(point, plan, &compiled);

	*id = GPOINTER_TO_UINT(g_hash_table_lookup(plans->ids, fingerprint));
	if (*id) {
		/* The file may have been rebuilt, with other names for its enumerators. */
		value_plan_ref(plan);
		value_plan_unref(plans->by_id->pdata[*id - 1]);
		plans->by_id->pdata[*id - 1] = plan;
		return true;
	}
	uint32_t next = plans->by_id->len + 1;

	*id = (uint16_t)next;
	if (next > UINT16_MAX ||
	    map_update(programs_map(plans->programs, "plans"), &next, &compiled, BPF_ANY) != 0)
		return refuse(
			error, ERROR_FAILED,
			"there is no room for more values and conditions: choose the target again to start afresh");
	g_ptr_array_add(plans->by_id, value_plan_ref(plan));
	g_hash_table_insert(plans->ids, g_steal_pointer(&fingerprint), GUINT_TO_POINTER(*id));
	return true;
}

static const char *comm_of(Plans *plans, const struct event_record *record)
{
	if (memcmp(plans->raw_comm, record->comm, COMM_BYTES) != 0) {
		g_autoptr(GString) text = g_string_new(NULL);

		text_append_escaped(text, record->comm, strnlen(record->comm, COMM_BYTES));
		memcpy(plans->raw_comm, record->comm, COMM_BYTES);
		plans->comm = store_text(plans->store, text->str);
	}
	return plans->comm;
}

static Fetched fetched_of(uint64_t number, bool failed, const char *string)
{
	Fetched fetched = {.failed = failed, .number = number};

	if (string && !failed) {
		fetched.string = string;
		fetched.string_length = MIN(number, STRING_BYTES);
		fetched.string_cut = number > STRING_BYTES;
	}
	return fetched;
}

static Fetched fetched_in(const struct event_record *record, const Value *value, guint index,
                          guint string_slot)
{
	return fetched_of(record->values[index], record->failed >> index & 1,
	                  has_string_slot(value) ? ((const struct strings *)(record + 1))->slots[string_slot]
	                                         : NULL);
}

bool plans_key_is_string(const Plans *plans, uint64_t id, uint64_t place)
{
	const Value *value = group_key_value(plans->by_id->pdata[id - 1], place);

	return value && has_string_slot(value);
}

const GroupKey *plans_group_key(Plans *plans, const struct group *group, const char *const *strings)
{
	Fetched fetched[GROUP_KEYS];

	for (guint place = 0; place < GROUP_KEYS; place++) {
		fetched[place] = fetched_of(group->values[place], false, strings[place]);
		fetched[place].namer = plans_namer(plans);
	}
	return group_key_store(plans->store, plans->by_id->pdata[group->plan - 1], fetched);
}

/* A return that was seen without its entry has only what needs nothing from there. */
static bool needs_entry(const Value *value)
{
	const Fetch *fetch = &value->fetch;

	return !value->at_return || fetch->starts_at_entry || fetch->base == BASE_SITE ||
	       fetch->base == BASE_BUILTIN;
}

/* Appends its text to `out`, and its details to those of the event. */
static void append_value(Plans *plans, const struct event_record *record, const Value *value, guint index,
                         guint string_slot, GString *out)
{
	static const TypedForm forms[] = {
		[TYPED_NULL] = FORM_NULL, [TYPED_LITERAL] = FORM_LITERAL, [TYPED_TEXT] = FORM_TEXT};
	Fetched fetched = fetched_in(record, value, index, string_slot);
	EventValue spelt = {.form = FORM_NULL};
	size_t start = out->len;

	fetched.namer = value_names_for(plans->names, record);
	if (record->kind == EVENT_IS_STRAY_RETURN && needs_entry(value)) {
		g_string_append(out, "? (the call began before the probe)");
	} else {
		value_append(value, &fetched, out);
		spelt.form = forms[value_append_typed(value, &fetched, g_string_truncate(plans->typed, 0))];
		spelt.typed = plans->typed->str;
		spelt.typed_length = plans->typed->len;
		if (value_append_if_decoded(value, &fetched, g_string_truncate(plans->decoded, 0)))
			spelt.decoded = plans->decoded->str;
	}
	spelt.text = out->str + start;
	spelt.decoded = spelt.decoded ?: spelt.text;
	event_details_append(plans->details, &spelt);
}

static void decode_values(Plans *plans, const ValuePlan *plan, const struct event_record *record,
                          Event *event)
{
	bool has_returned = record->kind == EVENT_IS_RETURN || record->kind == EVENT_IS_STRAY_RETURN;
	Fetched keys[GROUP_KEYS];
	const Value *result = NULL;
	guint string_slot = 0, result_index = 0, result_slot = 0;

	g_string_truncate(plans->details, 0);
	for (guint i = 0; i < array_length(plan->values); i++) {
		const Value *value = &g_array_index(plan->values, Value, i);
		bool is_known = value->shown && (has_returned || !value->at_return);

		if (is_known && value->is_result && !result) {
			result = value;
			result_index = i;
			result_slot = string_slot;
		} else if (is_known) {
			g_string_append_len(plans->arguments, value->name, (gssize)strlen(value->name) + 1);
			append_value(plans, record, value, i, string_slot, plans->arguments);
			g_string_append_c(plans->arguments, '\0');
			event->argument_count++;
		}
		if (value->key_place) {
			keys[value->key_place - 1] = fetched_in(record, value, i, string_slot);
			keys[value->key_place - 1].failed |= record->kind == EVENT_IS_STRAY_RETURN
			                                         ? needs_entry(value)
			                                         : value->at_return && !has_returned;
			keys[value->key_place - 1].namer = value_names_for(plans->names, record);
		}
		string_slot += has_string_slot(value);
	}
	g_free(plans->group);
	event->group = plans->group = group_key_value(plan, 0) ? group_key_json(plan, keys) : NULL;
	if (result) {
		append_value(plans, record, result, result_index, result_slot, g_string_truncate(plans->result, 0));
		event->result = plans->result->str;
	}
	g_string_append_len(plans->arguments, plans->details->str, (gssize)plans->details->len);
	event->details_size = (uint32_t)plans->details->len;
}

void plans_decode(Plans *plans, const Probe *probe, const struct event_record *record, Event *event)
{
	static const EventKind kinds[] = {
		[EVENT_IS_INSTANT] = EVENT_INSTANT,
		[EVENT_IS_RETURN] = EVENT_RETURNED,
		[EVENT_IS_UNFINISHED] = EVENT_UNFINISHED,
		[EVENT_IS_STRAY_RETURN] = EVENT_NO_ENTRY,
	};

	*event = (Event){
		.time_ns = record->time_ns,
		.duration_ns = record->duration_ns,
		.pid = record->pid,
		.tid = record->tid,
		.cpu = record->cpu,
		.kind = kinds[record->kind],
		.comm = comm_of(plans, record),
		.probe = probe_event_name(probe),
	};
	g_string_truncate(plans->arguments, 0);
	if (record->hook.plan)
		decode_values(plans, plans->by_id->pdata[record->hook.plan - 1], record, event);
	event->arguments = plans->arguments->str;
}
