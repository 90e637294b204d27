#include "engine/export/json.h"

#include "engine/arrays.h"
#include "engine/export/records.h"
#include "engine/export/words.h"
#include "engine/session/baseline.h"

/*
 * A few thousand frames recur in any number of stacks. A report spells each one out wherever it occurs; a
 * session numbers them, and also holds what only the console shows.
 */
typedef struct {
	JsonWriter json;
	bool is_session;
	GHashTable *frames; /* to their JSON, or in a session to their number plus one */
	GPtrArray *numbered_frames;
} Report;

static const char *encoded_frame(Report *report, const Frame *frame)
{
	char *encoded = g_hash_table_lookup(report->frames, frame);

	if (!encoded) {
		encoded = json_encode(record_of_frame(frame));
		g_hash_table_insert(report->frames, (void *)frame, encoded);
	}
	return encoded;
}

static json_t *frame_number(Report *report, const Frame *frame)
{
	guint place = GPOINTER_TO_UINT(g_hash_table_lookup(report->frames, frame));

	if (!place) {
		g_ptr_array_add(report->numbered_frames, (void *)frame);
		place = report->numbered_frames->len;
		g_hash_table_insert(report->frames, (void *)frame, GUINT_TO_POINTER(place));
	}
	return json_integer(place - 1);
}

static void write_with_numbered_frames(Report *report, json_t *members, const Path *path)
{
	json_t *numbers = json_array();

	for (uint32_t i = 0; i < path->depth; i++)
		json_array_append_new(numbers, frame_number(report, path->frames[i]));
	json_object_set_new(members, "frames", numbers);
	json_writer_put(&report->json, NULL, members);
}

static void write_with_spelt_frames(Report *report, json_t *members, const Path *path)
{
	JsonWriter *json = &report->json;

	json_writer_open(json, NULL, '{');
	json_writer_put_members(json, members);
	json_writer_open(json, "frames", '[');
	for (uint32_t i = 0; i < path->depth; i++)
		json_writer_put_encoded(json, NULL, encoded_frame(report, path->frames[i]));
	json_writer_close(json, ']');
	json_writer_close(json, '}');
}

/* An object with these members, and those of the path if there is one. */
static void write_with_path(Report *report, json_t *members, const Path *path)
{
	if (!path) {
		json_writer_put(&report->json, NULL, members);
		return;
	}
	json_object_update_new(members, json_record({"complete", json_boolean(!path->incomplete)},
	                                            {"reason", json_text_if_any(path->incomplete)},
	                                            {"process", json_text_if_any(path->process)}));
	(report->is_session ? write_with_numbered_frames : write_with_spelt_frames)(report, members, path);
}

/* A figure of the last interval, which only a session keeps. */
static json_t *recent(const Report *report, int64_t figure)
{
	return report->is_session && figure ? json_integer(figure) : NULL;
}

static void write_stacks(Report *report, const char *key, GraphKind kind, const GArray *stacks)
{
	const char *weight = graph_words[kind].weight;

	json_writer_open(&report->json, key, '[');
	ARRAY_FOREACH (const Stack, stack, stacks)
		write_with_path(report,
		                json_record({"count", json_count(stack->count)},
		                            {weight, weight ? json_count(stack->weight) : NULL},
		                            {"age_ns", json_count_if_any(stack->age_ns)},
		                            {"recent_count", recent(report, stack->recent_count)},
		                            {"recent_weight", recent(report, stack->recent_weight)}),
		                stack->path);
	json_writer_close(&report->json, ']');
}

static json_t *percentile(const Histogram *histogram, double share)
{
	return json_count(histogram_percentile(histogram, share));
}

static void write_histogram(JsonWriter *json, const Histogram *histogram)
{
	json_writer_put_members(
		json, json_record({"count", json_count(histogram->count)}, {"sum_ns", json_count(histogram->sum_ns)},
	                      {"min_ns", json_count(histogram->min_ns)},
	                      {"max_ns", json_count(histogram->max_ns)}, {"p50_ns", percentile(histogram, 0.5)},
	                      {"p90_ns", percentile(histogram, 0.9)}, {"p99_ns", percentile(histogram, 0.99)}));
	json_writer_open(json, "buckets", '[');
	ARRAY_FOREACH (const Bucket, bucket, histogram->buckets)
		json_writer_put(json, NULL, record_of_bucket(bucket));
	json_writer_close(json, ']');
}

static void write_recent_latency(JsonWriter *json, const Latency *latency)
{
	json_t *trend = json_array();

	for (size_t i = 0; i < TREND_LENGTH; i++)
		json_array_append_new(trend, json_count(latency->trend_ns[i]));
	json_writer_put(json, "trend_ns", trend);
	json_writer_open(json, "recent", '{');
	write_histogram(json, &latency->recent);
	json_writer_close(json, '}');
}

static void write_latency(Report *report, const Latency *latency)
{
	JsonWriter *json = &report->json;

	json_writer_open(json, "latency", '{');
	json_writer_put(json, "unfinished", json_count(latency->unfinished));
	json_writer_put(json, "floor_ns", json_count_or_null(latency->floor_ns));
	write_histogram(json, &latency->total);
	json_writer_open(json, "slowest", '[');
	ARRAY_FOREACH (const SlowCall, call, latency->slowest)
		write_with_path(report, record_of_event(&call->event), call->path);
	json_writer_close(json, ']');
	if (report->is_session)
		write_recent_latency(json, latency);
	json_writer_close(json, '}');
}

static void write_probe(Report *report, const Probe *probe)
{
	json_writer_open(&report->json, NULL, '{');
	json_writer_put_members(&report->json, record_of_probe(probe));
	if (report->is_session)
		json_writer_put_members(&report->json, json_record({"recent_hits", json_count(probe->recent_hits)},
		                                                   {"recent_cost", json_real(probe->cost)}));
	if (probe->stacks || probe->measures & MEASURE_STACKS)
		write_stacks(report, "stacks", GRAPH_STACKS, probe->stacks);
	if (probe->latency || probe->measures & MEASURE_LATENCY)
		write_latency(report, probe->latency ?: &(Latency){0});
	json_writer_close(&report->json, '}');
}

static void write_events(JsonWriter *json, const Timeline *timeline)
{
	g_autoptr(GPtrArray) events = timeline_sorted(timeline);

	json_writer_open(json, "events", '[');
	for (guint i = 0; i < events->len; i++)
		json_writer_put(json, NULL, record_of_event(events->pdata[i]));
	json_writer_close(json, ']');
	json_writer_put(json, "evicted_events", json_count(timeline_evicted(timeline)));
}

static void write_surveys(Report *report, const Snapshot *snapshot)
{
	const Survey *surveys = snapshot->surveys;
	unsigned measured = graphs_measured(snapshot);
	JsonWriter *json = &report->json;

	if (measured & 1U << GRAPH_PROFILE) {
		json_writer_put(json, "profile_hz", json_count(surveys[SURVEY_PROFILE].hz));
		write_stacks(report, "profile", GRAPH_PROFILE, surveys[SURVEY_PROFILE].stacks);
	}
	if (measured & 1U << GRAPH_OFFCPU)
		write_stacks(report, "offcpu", GRAPH_OFFCPU, surveys[SURVEY_OFFCPU].stacks);
	if (measured & 1U << GRAPH_LEAKS) {
		json_writer_open(json, "leaks", '{');
		json_writer_put_members(json, record_of_heap(&snapshot->heap));
		json_writer_put_members(
			json,
			json_record({"recent_allocations", recent(report, (int64_t)snapshot->heap.recent_allocations)},
		                {"recent_frees", recent(report, (int64_t)snapshot->heap.recent_frees)}));
		write_stacks(report, "stacks", GRAPH_LEAKS, surveys[SURVEY_LEAKS].stacks);
		if (snapshot->heap.since_mark)
			write_stacks(report, "since_mark", GRAPH_LEAKS, snapshot->heap.since_mark);
		json_writer_close(json, '}');
	}
	json_writer_put_members(json,
	                        json_record({"profile_note", json_text_if_any(surveys[SURVEY_PROFILE].note)},
	                                    {"offcpu_note", json_text_if_any(surveys[SURVEY_OFFCPU].note)},
	                                    {"leaks_note", json_text_if_any(surveys[SURVEY_LEAKS].note)}));
}

static void write_path_changes(Report *report, GraphKind kind, const GArray *before, const GArray *after)
{
	g_autoptr(GArray) changes = baseline_path_changes(kind, before, after);

	if (!before || !after)
		return;
	json_writer_open(&report->json, graph_names[kind], '[');
	ARRAY_FOREACH (const PathChange, change, changes)
		write_with_path(report,
		                json_record({"share_before", json_real(change->before)},
		                            {"share_after", json_real(change->after)}),
		                change->path);
	json_writer_close(&report->json, ']');
}

static json_t *figures_of(const Snapshot *snapshot, const Probe *probe)
{
	if (!probe)
		return json_null();

	const Histogram *total = probe->latency ? &probe->latency->total : NULL;

	return json_record({"hits", json_count(probe->hits)}, {"rate", json_real(probe_rate(snapshot, probe))},
	                   {"p50_ns", total ? percentile(total, 0.5) : NULL},
	                   {"p90_ns", total ? percentile(total, 0.9) : NULL},
	                   {"p99_ns", total ? percentile(total, 0.99) : NULL});
}

static void write_changes(Report *report, const Snapshot *snapshot, const Snapshot *baseline)
{
	g_autoptr(GArray) pairs = baseline_pairs(baseline, snapshot);
	JsonWriter *json = &report->json;

	json_writer_open(json, "baseline", '{');
	json_writer_open(json, "probes", '[');
	ARRAY_FOREACH (const ProbePair, pair, pairs) {
		const Probe *named = pair->after ?: pair->before;

		json_writer_open(json, NULL, '{');
		json_writer_put_members(json, json_record({"name", json_text(named->name)},
		                                          {"spec", json_text(named->spec)},
		                                          {"before", figures_of(baseline, pair->before)},
		                                          {"after", figures_of(snapshot, pair->after)}));
		if (pair->before && pair->after)
			write_path_changes(report, GRAPH_STACKS, pair->before->stacks, pair->after->stacks);
		json_writer_close(json, '}');
	}
	json_writer_close(json, ']');
	for (SurveyKind kind = 0; kind < SURVEY_KINDS; kind++)
		write_path_changes(report, (GraphKind)kind, baseline->surveys[kind].stacks,
		                   snapshot->surveys[kind].stacks);
	json_writer_close(json, '}');
}

static void write_results(Report *report, const Snapshot *snapshot)
{
	JsonWriter *json = &report->json;

	json_writer_put(json, "version", json_integer(JSON_VERSION));
	json_writer_put_members(json, record_of_run(snapshot));
	json_writer_open(json, "probes", '[');
	ARRAY_FOREACH (const Probe, probe, snapshot->probes)
		write_probe(report, probe);
	json_writer_close(json, ']');
	write_events(json, snapshot->timeline);
	write_surveys(report, snapshot);
}

void json_write_report(const Snapshot *snapshot, const Snapshot *baseline, FILE *out)
{
	g_autoptr(GHashTable) frames = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	Report report = {.json.out = out, .frames = frames};

	json_writer_open(&report.json, NULL, '{');
	write_results(&report, snapshot);
	if (baseline)
		write_changes(&report, snapshot, baseline);
	json_writer_close(&report.json, '}');
}

static void write_frame_table(Report *report)
{
	json_writer_open(&report->json, "frames", '[');
	for (guint i = 0; i < report->numbered_frames->len; i++) {
		const Frame *frame = report->numbered_frames->pdata[i];
		json_t *record = record_of_frame(frame);

		json_object_set_new(record, "spec", json_text(frame->spec));
		json_writer_put(&report->json, NULL, record);
	}
	json_writer_close(&report->json, ']');
}

static void write_console_state(JsonWriter *json, const Snapshot *snapshot, GHashTable *layout)
{
	g_autoptr(GList) keys = layout ? g_list_sort(g_hash_table_get_keys(layout), (GCompareFunc)strcmp) : NULL;
	json_t *members = json_object();
	json_t *switches = json_object();

	for (const GList *key = keys; key; key = key->next)
		json_object_set_new(members, key->data, json_text(g_hash_table_lookup(layout, key->data)));
	for (SurveyKind kind = 0; kind < SURVEY_KINDS; kind++)
		json_object_set_new(switches, graph_names[kind], json_boolean(snapshot->surveys[kind].on));
	json_writer_put_members(json, json_record({"surveys", switches}, {"layout", members},
	                                          {"interval_ns", json_count(snapshot->interval_ns)},
	                                          {"output_dropped", json_count(snapshot->output_dropped)}));
	json_writer_open(json, "output", '[');
	for (guint i = 0; snapshot->output && i < snapshot->output->len; i++)
		json_writer_put(json, NULL, json_text(snapshot->output->pdata[i]));
	json_writer_close(json, ']');
}

void json_write_session(const Snapshot *snapshot, GHashTable *layout, FILE *out)
{
	g_autoptr(GHashTable) frames = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) numbered_frames = g_ptr_array_new();
	Report report = {{.out = out}, true, frames, numbered_frames};

	json_writer_open(&report.json, NULL, '{');
	write_results(&report, snapshot);
	write_frame_table(&report);
	write_console_state(&report.json, snapshot, layout);
	json_writer_close(&report.json, '}');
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
	                   {"signature", json_text_if_any(point->signature)}, {"aliases", aliases},
	                   {"obstacle", json_text_if_any(point->obstacle)});
}

void json_write_points(const GPtrArray *lists, FILE *out)
{
	JsonWriter json = {.out = out};

	json_writer_open(&json, NULL, '{');
	json_writer_put(&json, "version", json_integer(JSON_VERSION));
	json_writer_open(&json, "points", '[');
	for (guint i = 0; i < lists->len; i++) {
		const PointList *list = lists->pdata[i];

		for (size_t j = 0; j < list->count; j++)
			json_writer_put(&json, NULL, point_json(&list->points[j]));
	}
	json_writer_close(&json, ']');
	json_writer_close(&json, '}');
}
