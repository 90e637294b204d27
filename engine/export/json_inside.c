#include "engine/export/json_parts.h"
#include "engine/system/arrays.h"

#include <inttypes.h>

static json_t *address_text(uint64_t address)
{
	return json_sprintf("0x%" PRIx64, address);
}

static json_t *record_of_spent(const Spent *spent)
{
	return json_record(
		{"count", json_count(spent->count)}, {"unfinished", json_count(spent->unfinished)},
		{"sum_ns", json_count(spent->sum_ns)}, {"running_ns", json_count(spent_running_ns(spent))},
		{"waiting_ns", json_count(spent->waiting_ns)}, {"blocked_ns", json_count(spent->blocked_ns)},
		{"unsplit_ns", json_count(spent->unsplit_ns)}, {"probes_ns", json_count(spent->probes_ns)},
		{"max_ns", json_count_if_any(spent->max_ns)});
}

static json_t *record_of_call(const Call *call)
{
	json_t *record = json_record(
		{"file", json_text(call->file)}, {"line", json_count_or_null(call->line)},
		{"callee", json_text(call->callee)}, {"module", json_text(call->module)},
		{"spec", json_text(call->spec)}, {"via", json_text_if_any(call->via)},
		{"address", address_text(call->address)}, {"kind", json_text(call_kind_words[call->kind])},
		{"tail", json_boolean(call->is_tail)}, {"note", json_text_if_any(call->note)});

	json_object_update_new(record, record_of_spent(&call->total));
	return record;
}

static json_t *record_of_level(const Report *report, const Level *level)
{
	json_t *record = json_record({"id", json_count(level->id)}, {"parent", json_count_if_any(level->parent)},
	                             {"call_address", level->parent ? address_text(level->call_address) : NULL},
	                             {"name", json_text(level->name)}, {"spec", json_text(level->spec)},
	                             {"module", json_text(level->module)}, {"file", json_text(level->file)},
	                             {"first_line", json_count_or_null(level->first_line)},
	                             {"last_line", json_count_or_null(level->last_line)});

	if (!report->is_session)
		return record;

	json_t *lines = level->lines ? json_array() : NULL;

	ARRAY_FOREACH (const uint32_t, line, level->lines)
		json_array_append_new(lines, json_integer(*line));
	/* In seconds, rounded up, since many tools would round a number as large as the nanoseconds. */
	json_object_update_new(
		record,
		json_record({"live", json_boolean(level->is_live)}, {"lines", lines},
	                {"line_prefix", json_text_if_any(level->line_prefix)},
	                {"built_seconds", json_count_if_any((level->built_ns + 999999999) / 1000000000)}));
	return record;
}

static void write_figures(Report *report, const Level *level)
{
	g_autoptr(GPtrArray) calls = calls_by_time(level, false);
	Spent whole = level_whole(level, false);
	JsonWriter *json = &report->json;

	json_writer_open(json, "inside", '[');
	for (guint i = 0; i < calls->len; i++)
		json_writer_put(json, NULL, record_of_call(calls->pdata[i]));
	json_writer_close(json, ']');
	json_writer_put_members(json, json_record({"self_ns", json_count(level->self.sum_ns)},
	                                          {"self", record_of_spent(&level->self)},
	                                          {"split", record_of_spent(&whole)},
	                                          {"source_is_newer", json_boolean(level->source_is_newer)},
	                                          {"inside_note", json_text_if_any(level->note)}));
	report_write_stacks(report, "blocked", GRAPH_OFFCPU, level->blocked);
}

void report_write_inside(Report *report, const GArray *levels)
{
	JsonWriter *json = &report->json;

	if (!array_length(levels)) {
		json_writer_put(json, "inside", json_array());
		return;
	}
	json_writer_put(json, "level", record_of_level(report, &g_array_index(levels, Level, 0)));
	write_figures(report, &g_array_index(levels, Level, 0));
	json_writer_open(json, "below", '[');
	for (guint i = 1; i < levels->len; i++) {
		json_writer_open(json, NULL, '{');
		json_writer_put_members(json, record_of_level(report, &g_array_index(levels, Level, i)));
		write_figures(report, &g_array_index(levels, Level, i));
		json_writer_close(json, '}');
	}
	json_writer_close(json, ']');
}
