#include "engine/export/json.h"

#include "engine/arrays.h"
#include "engine/export/json_writer.h"
#include "engine/export/words.h"

#define REPORT_VERSION 1

typedef struct {
	JsonWriter json;
	GHashTable *encoded_frames; /* a few thousand frames recur in any number of stacks */
} Report;

static json_t *text_if_any(const char *text)
{
	return text ? json_text(text) : NULL;
}

static const char *encoded_frame(Report *report, const Frame *frame)
{
	char *encoded = g_hash_table_lookup(report->encoded_frames, frame);

	if (!encoded) {
		encoded = json_encode(
			json_record({"function", json_text(frame->function)}, {"module", json_text(frame->module)},
		                {"file", json_text(frame->file)}, {"line", json_count_or_null(frame->line)},
		                {"inlined", json_boolean(frame->inlined)}, {"kernel", json_boolean(frame->kernel)}));
		g_hash_table_insert(report->encoded_frames, (void *)frame, encoded);
	}
	return encoded;
}

static void write_path(Report *report, const Path *path)
{
	json_writer_put_members(&report->json, json_record({"complete", json_boolean(!path->incomplete)},
	                                                   {"reason", text_if_any(path->incomplete)},
	                                                   {"process", text_if_any(path->process)}));
	json_writer_open(&report->json, "frames", '[');
	for (uint32_t i = 0; i < path->depth; i++)
		json_writer_put_encoded(&report->json, NULL, encoded_frame(report, path->frames[i]));
	json_writer_close(&report->json, ']');
}

static void write_stacks(Report *report, const char *key, const GArray *stacks)
{
	json_writer_open(&report->json, key, '[');
	ARRAY_FOREACH (const Stack, stack, stacks) {
		json_writer_open(&report->json, NULL, '{');
		json_writer_put(&report->json, "count", json_count(stack->count));
		write_path(report, stack->path);
		json_writer_close(&report->json, '}');
	}
	json_writer_close(&report->json, ']');
}

static json_t *measures_json(Measures measures)
{
	json_t *names = json_array();

	for (unsigned bit = 0; measure_words[bit]; bit++)
		if (measures & 1U << bit)
			json_array_append_new(names, json_string(measure_words[bit]));
	return names;
}

static void write_probe(Report *report, const Probe *probe)
{
	json_writer_open(&report->json, NULL, '{');
	json_writer_put_members(
		&report->json,
		json_record({"name", json_text(probe->name)}, {"spec", json_text(probe->spec)},
	                {"kind", json_text(point_kind_name(probe->kind))}, {"module", json_text(probe->module)},
	                {"file", json_text(probe->file)}, {"line", json_count_or_null(probe->line)},
	                {"measures", measures_json(probe->measures)}, {"values", text_if_any(probe->values)},
	                {"condition", text_if_any(probe->condition)},
	                {"state", json_text(probe_state_words[probe->state])}, {"note", text_if_any(probe->note)},
	                {"sites", text_if_any(probe->sites)}, {"hits", json_count(probe->hits)}));
	if (probe->stacks || probe->measures & MEASURE_STACKS)
		write_stacks(report, "stacks", probe->stacks);
	json_writer_close(&report->json, '}');
}

static json_t *target_json(const Target *target)
{
	return json_record(
		{"kind", json_text(target_kind_words[target->kind])}, {"pid", json_count_or_null(target->pid)},
		{"command", json_text(target->command)}, {"path", json_text(target->path)},
		{"exit_code", target->exit_code < 0 ? json_null() : json_integer(target->exit_code)},
		{"signal", json_count_or_null((uint64_t)target->signal)}, {"children", json_count(target->children)},
		{"missed_children", json_count(target->missed_children)},
		{"unobserved_ns", json_count(target->unobserved_ns)});
}

static json_t *losses_json(const Losses *lost)
{
	return json_record({"hits", json_count(lost->hits)}, {"stacks", json_count(lost->stacks)},
	                   {"events", json_count(lost->events)}, {"calls", json_count(lost->calls)},
	                   {"allocations", json_count(lost->allocations)});
}

static void write_warnings(Report *report, const GArray *notices)
{
	json_writer_open(&report->json, "warnings", '[');
	ARRAY_FOREACH (const Notice, notice, notices) {
		if (notice->level != NOTICE_INFO)
			json_writer_put(&report->json, NULL, json_text(notice->text));
	}
	json_writer_close(&report->json, ']');
}

void json_write_report(const Snapshot *snapshot, FILE *out)
{
	g_autoptr(GHashTable) encoded_frames = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	Report report = {{.out = out}, encoded_frames};
	JsonWriter *json = &report.json;

	json_writer_open(json, NULL, '{');
	json_writer_put_members(json, json_record({"version", json_integer(REPORT_VERSION)},
	                                          {"target", target_json(&snapshot->target)},
	                                          {"started_ns", json_count(snapshot->started_ns)},
	                                          {"elapsed_ns", json_count(snapshot->elapsed_ns)}));
	json_writer_open(json, "probes", '[');
	ARRAY_FOREACH (const Probe, probe, snapshot->probes)
		write_probe(&report, probe);
	json_writer_close(json, ']');
	json_writer_put(json, "lost", losses_json(&snapshot->lost));
	write_warnings(&report, snapshot->notices);
	json_writer_close(json, '}');
}

static json_t *point_json(const Point *point)
{
	json_t *parameters = json_array();
	json_t *aliases = point->aliases && *point->aliases ? json_array() : NULL;

	for (uint32_t i = 0; i < point->parameter_count; i++)
		json_array_append_new(parameters, json_record({"name", json_text(point->parameters[i].name)},
		                                              {"type", json_text(point->parameters[i].type)}));
	for (const char *const *alias = point->aliases; aliases && *alias; alias++)
		json_array_append_new(aliases, json_text(*alias));
	return json_record({"name", json_text(point->name)}, {"spec", json_text(point->spec)},
	                   {"kind", json_text(point_kind_name(point->kind))},
	                   {"module", json_text(point->module)}, {"file", json_text(point->file)},
	                   {"line", json_count_or_null(point->line)}, {"params", parameters},
	                   {"signature", text_if_any(point->signature)}, {"aliases", aliases},
	                   {"obstacle", text_if_any(point->obstacle)});
}

void json_write_points(const GPtrArray *lists, FILE *out)
{
	JsonWriter json = {.out = out};

	json_writer_open(&json, NULL, '{');
	json_writer_put(&json, "version", json_integer(REPORT_VERSION));
	json_writer_open(&json, "points", '[');
	for (guint i = 0; i < lists->len; i++) {
		const PointList *list = lists->pdata[i];

		for (size_t j = 0; j < list->count; j++)
			json_writer_put(&json, NULL, point_json(&list->points[j]));
	}
	json_writer_close(&json, ']');
	json_writer_close(&json, '}');
}
