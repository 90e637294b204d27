#include "engine/export/records.h"

#include "engine/export/words.h"
#include "engine/results/event_values.h"
#include "engine/system/arrays.h"

static json_t *record_of_target(const Target *target)
{
	return json_record({"kind", json_text(target_kind_words[target->kind])},
	                   {"name", json_text(target->name)}, {"pid", json_count_or_null(target->pid)},
	                   {"command", json_text(target->command)}, {"path", json_text(target->path)},
	                   {"exit_code", target->exit_code < 0 ? json_null() : json_integer(target->exit_code)},
	                   {"signal", json_count_or_null((uint64_t)target->signal)},
	                   {"processes", json_count(target->processes)}, {"threads", json_count(target->threads)},
	                   {"children", json_count(target->children)},
	                   {"missed_children", json_count(target->missed_children)},
	                   {"unobserved_ns", json_count(target->unobserved_ns)});
}

static json_t *record_of_losses(const Losses *lost)
{
	return json_record({"hits", json_count(lost->hits)}, {"stacks", json_count(lost->stacks)},
	                   {"events", json_count(lost->events)}, {"calls", json_count(lost->calls)},
	                   {"allocations", json_count(lost->allocations)},
	                   {"samples", json_count(lost->samples)});
}

static json_t *list_hosts(const Snapshot *snapshot)
{
	g_autoptr(GPtrArray) hosts = snapshot_hosts(snapshot);
	json_t *names = json_array();

	for (guint i = 0; i < hosts->len; i++)
		json_array_append_new(names, json_text(hosts->pdata[i]));
	return names;
}

json_t *record_of_run(const Snapshot *snapshot)
{
	json_t *warnings = json_array();

	ARRAY_FOREACH (const Notice, notice, snapshot->notices)
		if (notice->level == NOTICE_WARNING)
			json_array_append_new(warnings, json_text(notice->text));
	return json_record({"target", record_of_target(&snapshot->target)}, {"host", json_text(snapshot->host)},
	                   {"runs", json_count_if_any(snapshot->runs)},
	                   {"hosts", snapshot->runs && snapshot->history ? list_hosts(snapshot) : NULL},
	                   {"basic_tier", snapshot->is_basic ? json_true() : NULL},
	                   {"is_range", snapshot->is_range ? json_true() : NULL},
	                   {"narrowed_to", json_text_if_any(snapshot->narrowed_to)},
	                   {"started_ns", json_count(snapshot->started_ns)},
	                   {"started_unix_ns", json_count_or_null(snapshot->started_unix_ns)},
	                   {"wall_ns", json_count_if_any(snapshot_wall_ns(snapshot))},
	                   {"elapsed_ns", json_count(snapshot->elapsed_ns)},
	                   {"lost", record_of_losses(&snapshot->lost)}, {"warnings", warnings});
}

static json_t *list_measures(Measures measures)
{
	json_t *names = json_array();

	for (unsigned bit = 0; measure_words[bit]; bit++)
		if (measures & 1U << bit)
			json_array_append_new(names, json_string(measure_words[bit]));
	return names;
}

static json_t *list_processes(const GArray *by_process)
{
	json_t *groups = by_process ? json_array() : NULL;

	ARRAY_FOREACH (const ProcessHits, group, by_process)
		json_array_append_new(
			groups, json_record({"process", json_text(group->process)}, {"hits", json_count(group->hits)}));
	return groups;
}

json_t *record_of_probe(const Probe *probe)
{
	return json_record(
		{"name", json_text(probe->name)}, {"spec", json_text(probe->spec)},
		{"id", json_text_if_any(probe->id)}, {"end", json_text_if_any(probe->end)},
		{"kind", json_text(point_kind_name(probe->kind))}, {"module", json_text(probe->module)},
		{"module_path", json_text_if_any(probe->module_path)}, {"file", json_text(probe->file)},
		{"line", json_count_or_null(probe->line)}, {"measures", list_measures(probe->measures)},
		{"values", json_text_if_any(probe->values)}, {"by", json_text_if_any(probe->by)},
		{"condition", json_text_if_any(probe->condition)},
		{"at_return", probe->at_return ? json_true() : NULL},
		{"state", json_text(probe_state_words[probe->state])}, {"note", json_text_if_any(probe->note)},
		{"sites", json_text_if_any(probe->sites)}, {"cost_ns", json_count_if_any(probe->cost_ns)},
		{"attached_ns", json_count_if_any(probe->attached_ns)}, {"hits", json_count(probe->hits)},
		{"by_process", list_processes(probe->by_process)});
}

json_t *record_of_heap(const Heap *heap)
{
	return json_record({"allocator", json_text(heap->allocator)},
	                   {"allocations", json_count(heap->allocations)}, {"frees", json_count(heap->frees)},
	                   {"older_frees", json_count(heap->older_frees)},
	                   {"marked_ns", json_count_if_any(heap->marked_ns)});
}

json_t *record_of_frame(const Frame *frame)
{
	return json_record({"function", json_text(frame->function)}, {"module", json_text(frame->module)},
	                   {"file", json_text(frame->file)}, {"line", json_count_or_null(frame->line)},
	                   {"inlined", json_boolean(frame->inlined)}, {"kernel", json_boolean(frame->kernel)},
	                   {"language", frame->language ? json_text(frame->language) : NULL});
}

json_t *record_of_group_key(const GroupKey *key)
{
	return json_record({"key", json_loads(key->json, 0, NULL)}, {"label", json_text(key->label)},
	                   {"condition", *key->condition ? json_text(key->condition) : NULL});
}

json_t *record_of_percentile(const Histogram *histogram, double share)
{
	return json_integer(histogram_percentile(histogram, share));
}

json_t *record_of_arguments(const Event *event)
{
	json_t *arguments = json_object();
	const char *cursor = event->arguments;

	for (unsigned i = 0; i < event->argument_count; i++) {
		const char *name;
		const char *value;

		event_next_argument(&cursor, &name, &value);
		json_object_set_new(arguments, name, json_text(value));
	}
	return arguments;
}

/* A whole number that jansson cannot hold stays text, so that no digit is lost. */
static json_t *record_of_typed(const EventValue *value)
{
	if (value->form == FORM_NULL)
		return json_null();

	g_autofree char *text = g_strndup(value->typed, value->typed_length);
	gint64 number;

	if (value->form == FORM_LITERAL &&
	    g_ascii_string_to_signed(text, 10, INT64_MIN, INT64_MAX, &number, NULL))
		return json_integer(number);
	return (value->form == FORM_LITERAL ? json_loads(text, JSON_DECODE_ANY, NULL) : NULL) ?: json_text(text);
}

static void add_member(json_t **object, const char *key, json_t *value)
{
	*object = *object ?: json_object();
	json_object_set_new(*object, key, value);
}

json_t *record_of_values(const Event *event)
{
	json_t *typed = NULL;
	json_t *decoded = NULL;
	EventValues values = event_values(event);

	for (EventValue value; event_values_next(&values, &value);) {
		if (value.form != FORM_ABSENT)
			add_member(&typed, value.name, record_of_typed(&value));
		if (value.decoded != value.text)
			add_member(&decoded, value.name, json_text(value.decoded));
	}
	return json_record({"args", record_of_arguments(event)}, {"return", json_text(event->result)},
	                   {"values", typed}, {"decoded", decoded});
}

json_t *record_of_event(const Event *event)
{
	json_t *record = json_record({"time_ns", json_count(event->time_ns)}, {"pid", json_count(event->pid)},
	                             {"tid", json_count(event->tid)}, {"cpu", json_count(event->cpu)},
	                             {"comm", json_text(event->comm)}, {"probe", json_text(event->probe)},
	                             {"kind", json_text(event_kind_words[event->kind])},
	                             {"key", event->group ? json_loads(event->group, 0, NULL) : NULL});

	json_object_update_new(record, record_of_values(event));
	json_object_update_new(
		record, json_record({"duration_ns",
	                         event->kind == EVENT_RETURNED ? json_count(event->duration_ns) : json_null()},
	                        {"unfinished", event->kind == EVENT_UNFINISHED ? json_true() : NULL}));
	return record;
}
