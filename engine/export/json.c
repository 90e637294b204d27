#include "engine/export/json.h"

#include "engine/export/json_parts.h"
#include "engine/export/words.h"
#include "engine/results/groups.h"
#include "engine/system/arrays.h"

static void write_histogram(JsonWriter *json, const Histogram *histogram, const HistogramWords *words)
{
	json_writer_put_members(json, json_record({"count", json_count(histogram->count)},
	                                          {words->sum, json_integer(histogram->sum)},
	                                          {words->min, json_integer(histogram->min)},
	                                          {words->max, json_integer(histogram->max)},
	                                          {words->p50, record_of_percentile(histogram, 0.5)},
	                                          {words->p90, record_of_percentile(histogram, 0.9)},
	                                          {words->p99, record_of_percentile(histogram, 0.99)}));
	json_writer_open(json, "buckets", '[');
	ARRAY_FOREACH (const Bucket, bucket, histogram->buckets)
		json_writer_put(json, NULL,
		                json_record({words->low, json_integer(bucket->low)},
		                            {words->high, json_integer(bucket->high)},
		                            {"count", json_count(bucket->count)}));
	json_writer_close(json, ']');
}

static void write_hist(Report *report, const Hist *hist, uint64_t time_ns)
{
	JsonWriter *json = &report->json;

	json_writer_open(json, "hist", '{');
	json_writer_put(json, "value", json_text(hist->value));
	write_histogram(json, &hist->total, &value_words);
	json_writer_put(json, "sum_rate",
	                json_real(time_ns ? (double)hist->total.sum * 1e9 / (double)time_ns : 0));
	if (report->is_session) {
		json_writer_open(json, "recent", '{');
		write_histogram(json, &hist->recent, &value_words);
		json_writer_close(json, '}');
	}
	json_writer_close(json, '}');
}

static void write_recent_latency(JsonWriter *json, const Latency *latency)
{
	json_t *trend = json_array();

	for (size_t i = 0; i < TREND_LENGTH; i++)
		json_array_append_new(trend, json_count(latency->trend_ns[i]));
	json_writer_put(json, "trend_ns", trend);
	json_writer_open(json, "recent", '{');
	write_histogram(json, &latency->recent, &duration_words);
	json_writer_close(json, '}');
}

static void write_slow_calls(Report *report, const char *key, const GArray *calls)
{
	json_writer_open(&report->json, key, '[');
	ARRAY_FOREACH (const SlowCall, call, calls)
		report_write_with_path(report, report_slow_call(report, call), call->path);
	json_writer_close(&report->json, ']');
}

static void write_latency(Report *report, const Latency *latency, bool is_span)
{
	JsonWriter *json = &report->json;

	json_writer_open(json, "latency", '{');
	json_writer_put(json, "unfinished", json_count(latency->unfinished));
	if (latency->cut_short)
		json_writer_put(json, "cut_short", json_count(latency->cut_short));
	if (is_span)
		json_writer_put_members(json, json_record({"unmatched_ends", json_count(latency->unmatched_ends)},
		                                          {"begun_again", json_count(latency->begun_again)}));
	json_writer_put(json, "floor_ns", json_count_or_null(latency->floor_ns));
	write_histogram(json, &latency->total, &duration_words);
	write_slow_calls(report, "slowest", latency->slowest);
	if (report->is_session)
		write_recent_latency(json, latency);
	json_writer_close(json, '}');
}

/* What a probe and each of its groups have alike. */
static void write_measures(Report *report, const Snapshot *snapshot, const Probe *probe)
{
	if (probe->stacks || probe->measures & MEASURE_STACKS)
		report_write_stacks(report, "stacks", probe->hist ? GRAPH_HIST : GRAPH_STACKS, probe->stacks);
	if (probe->latency || probe->measures & MEASURE_LATENCY)
		write_latency(report, probe->latency ?: &(Latency){0}, probe->end);
	if (probe->hist)
		write_hist(report, probe->hist, probe_time_ns(snapshot, probe));
}

static void write_groups(Report *report, const Snapshot *snapshot, const Probe *probe)
{
	JsonWriter *json = &report->json;

	json_writer_put(json, "ungrouped_hits", json_count(probe_ungrouped_hits(probe)));
	json_writer_open(json, "groups", '[');
	ARRAY_FOREACH (const Group, group, probe->groups) {
		g_auto(Probe) part = probe_of_group(snapshot, probe, group->key);

		json_writer_open(json, NULL, '{');
		json_writer_put_members(json, record_of_group_key(group->key));
		json_writer_put_members(
			json, json_record({"hits", json_count(group->hits)},
		                      {"recent_hits", report_recent(report, (int64_t)group->recent_hits)}));
		write_measures(report, snapshot, &part);
		json_writer_close(json, '}');
	}
	json_writer_close(json, ']');
}

static void write_estimated(Report *report, const Snapshot *snapshot, const Probe *probe)
{
	const Estimated *recent = &probe->recent_estimated;

	json_writer_put_members(
		&report->json, json_record({"duty", json_real(probe_duty(snapshot, probe, false))},
	                               {"off_ns", json_count(probe->estimated.off_ns)},
	                               {"estimated_hits", json_count(probe->estimated.hits)},
	                               {"recent_off_ns", report_recent(report, (int64_t)recent->off_ns)},
	                               {"recent_estimated_hits", report_recent(report, (int64_t)recent->hits)}));
}

static void write_probe(Report *report, const Snapshot *snapshot, const Probe *probe, uint64_t wall_ns)
{
	json_writer_open(&report->json, NULL, '{');
	json_writer_put_members(&report->json, record_of_probe(probe));
	if (probe_is_estimated(probe, false))
		write_estimated(report, snapshot, probe);
	if (wall_ns)
		json_writer_put(&report->json, "total_rate", json_real(rate_over(probe->hits, wall_ns)));
	if (report->is_session)
		json_writer_put_members(&report->json, json_record({"recent_hits", json_count(probe->recent_hits)},
		                                                   {"recent_cost", json_real(probe->cost)}));
	write_measures(report, snapshot, probe);
	if (probe->open)
		report_write_stacks(report, "open", GRAPH_STACKS, probe->open);
	if (probe->explained)
		write_slow_calls(report, "explained", probe->explained);
	if (probe->groups)
		write_groups(report, snapshot, probe);
	if (probe->inside || probe->measures & MEASURE_INSIDE)
		report_write_inside(report, probe->inside);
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

static void write_leaks(Report *report, const Snapshot *snapshot)
{
	const Heap *heap = &snapshot->heap;
	JsonWriter *json = &report->json;

	json_writer_open(json, "leaks", '{');
	json_writer_put_members(json, record_of_heap(heap));
	json_writer_put_members(
		json, json_record({"recent_allocations", report_recent(report, (int64_t)heap->recent_allocations)},
	                      {"recent_bytes", report_recent(report, heap->recent_bytes)},
	                      {"recent_frees", report_recent(report, (int64_t)heap->recent_frees)}));
	report_write_stacks(report, "stacks", GRAPH_LEAKS, snapshot->profiles[PROFILE_LEAKS].stacks);
	if (heap->since_mark)
		report_write_stacks(report, "since_mark", GRAPH_LEAKS, heap->since_mark);
	json_writer_close(json, '}');
}

static json_t *record_of_thread(const Report *report, const Thread *thread)
{
	return json_record({"name", json_text(thread->name)}, {"pid", json_count_or_null(thread->pid)},
	                   {"tid", json_count_or_null(thread->tid)},
	                   {"running_ns", json_count(thread->total.running_ns)},
	                   {"waiting_ns", json_count(thread->total.waiting_ns)},
	                   {"blocked_ns", json_count(thread->total.blocked_ns)},
	                   {"recent_running_ns", report_recent(report, (int64_t)thread->recent.running_ns)},
	                   {"recent_waiting_ns", report_recent(report, (int64_t)thread->recent.waiting_ns)},
	                   {"recent_blocked_ns", report_recent(report, (int64_t)thread->recent.blocked_ns)});
}

static void write_threads(Report *report, const Snapshot *snapshot)
{
	const Threads *threads = &snapshot->threads;
	JsonWriter *json = &report->json;

	json_writer_open(json, "threads", '{');
	json_writer_put_members(
		json, json_record({"watched_ns", json_count(threads->watched_ns)},
	                      {"recent_watched_ns", report_recent(report, (int64_t)threads->recent_watched_ns)}));
	json_writer_open(json, "list", '[');
	ARRAY_FOREACH (const Thread, thread, threads->list)
		json_writer_put(json, NULL, record_of_thread(report, thread));
	json_writer_close(json, ']');
	report_write_stacks(report, "sampled_stacks", GRAPH_THREADS, snapshot->profiles[PROFILE_THREADS].stacks);
	json_writer_close(json, '}');
}

static void write_profiles(Report *report, const Snapshot *snapshot)
{
	const Profile *profiles = snapshot->profiles;
	unsigned measured = graphs_measured(snapshot);

	if (measured & 1U << GRAPH_PROFILE)
		json_writer_put(&report->json, "profile_hz", json_count(profiles[PROFILE_CPU].hz));
	for (GraphKind kind = 0; kind < GRAPH_STACKS; kind++) {
		if (!(measured & 1U << kind))
			continue;
		if (kind == GRAPH_LEAKS)
			write_leaks(report, snapshot);
		else if (kind == GRAPH_THREADS)
			write_threads(report, snapshot);
		else if (kind == GRAPH_OFFCPU && profiles[PROFILE_WAKERS].stacks && !report->is_session)
			report_write_woken(report, profiles[kind].stacks, profiles[PROFILE_WAKERS].stacks);
		else
			report_write_stacks(report, graph_names[kind], kind, profiles[kind].stacks);
	}
	for (ProfileKind kind = 0; kind < PROFILE_KINDS; kind++) {
		g_autofree char *key = g_strconcat(graph_names[kind], "_note", NULL);

		json_writer_put_members(&report->json, json_record({key, json_text_if_any(profiles[kind].note)}));
	}
}

static void write_results(Report *report, const Snapshot *snapshot)
{
	JsonWriter *json = &report->json;
	uint64_t wall_ns = snapshot_wall_ns(snapshot);

	json_writer_put(json, "version", json_integer(JSON_VERSION));
	json_writer_put_members(json, record_of_run(snapshot));
	json_writer_open(json, "probes", '[');
	ARRAY_FOREACH (const Probe, probe, snapshot->probes)
		write_probe(report, snapshot, probe, wall_ns);
	json_writer_close(json, ']');
	write_events(json, snapshot->timeline);
	write_profiles(report, snapshot);
}

void json_write_report(const Snapshot *snapshot, const Snapshot *baseline, FILE *out)
{
	g_autoptr(GHashTable) frames = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	Report report = {.json.out = out, .spelt_frames = frames};

	json_writer_open(&report.json, NULL, '{');
	write_results(&report, snapshot);
	if (baseline)
		report_write_changes(&report, snapshot, baseline);
	json_writer_close(&report.json, '}');
}

static void write_frame_table(Report *report)
{
	json_writer_open(&report->json, "frames", '[');
	for (guint i = 0; i < report->numbered_frames->items->len; i++) {
		const Frame *frame = report->numbered_frames->items->pdata[i];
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
	/* Loading a session starts only what the user switched on. */
	for (ProfileKind kind = 0; kind < PROFILE_KINDS; kind++)
		json_object_set_new(switches, graph_names[kind],
		                    json_boolean(snapshot->profiles[kind].on && !snapshot->profiles[kind].automatic));
	for (ProfileKind kind = 0; kind < PROFILE_KINDS; kind++) {
		g_autofree char *key = g_strconcat(graph_names[kind], "_automatic", NULL);

		if (snapshot->profiles[kind].automatic)
			json_object_set_new(switches, key, json_true());
	}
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
	g_auto(Numbering) frames = numbering_new();
	Report report = {.json.out = out, .is_session = true, .numbered_frames = &frames};

	json_writer_open(&report.json, NULL, '{');
	write_results(&report, snapshot);
	/* One interval would only repeat the totals. */
	if (history_size(snapshot->history) > 1 || (snapshot->history && snapshot->runs))
		report_write_history(&report, snapshot->history);
	write_frame_table(&report);
	write_console_state(&report.json, snapshot, layout);
	json_writer_close(&report.json, '}');
}
