#include "engine/session/parse.h"

#include "engine/export/json.h"
#include "engine/export/words.h"
#include "engine/results/merge.h"
#include "engine/session/parse_parts.h"
#include "symbols/error.h"
#include "symbols/text.h"

#include <inttypes.h>
#include <signal.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static void read_process_hits(Record *record, void *groups)
{
	ProcessHits group = {record_text_or(record, "process", UNKNOWN), record_count(record, "hits")};

	g_array_append_val(groups, group);
}

static Measures read_measures(Record *record)
{
	json_auto_t *words = record_value(record, "measures", JSON_ARRAY);
	Measures measures = MEASURE_COUNT;
	size_t i;
	json_t *word;

	json_array_foreach (words, i, word)
		measures |= 1U << record_inner_choice(record, "measures", word, measure_words);
	for (unsigned bit = 0; !words && measure_words[bit]; bit++)
		measures |= (unsigned)record_has(record, measure_words[bit]) << bit;
	return measures;
}

static PointKind read_point_kind(Record *record)
{
	const char *words[POINT_SYSCALL + 2] = {NULL};

	for (PointKind kind = 0; kind <= POINT_SYSCALL; kind++)
		words[kind] = point_kind_name(kind);
	return (PointKind)record_choice(record, "kind", words, POINT_FUNCTION);
}

static void read_probe(Record *record, void *probes)
{
	Probe probe = {
		.name = record_text(record, "name") ?: record_text(record, "spec"),
		.spec = record_text(record, "spec") ?: record_text(record, "name"),
		.id = record_text(record, "id"),
		.end = record_text(record, "end"),
		.module = record_text_or(record, "module", ""),
		.module_path = record_text(record, "module_path"),
		.file = record_text(record, "file"),
		.line = record_number32(record, "line"),
		.kind = read_point_kind(record),
		.values = record_text(record, "values"),
		.by = record_text(record, "by"),
		.condition = record_text(record, "condition"),
		.at_return = record_flag(record, "at_return", false),
		.measures = read_measures(record),
		.state = (ProbeState)record_choice(record, "state", probe_state_words, PROBE_ATTACHED),
		.note = record_text(record, "note"),
		.sites = record_text(record, "sites"),
		.attached_ns = record_count(record, "attached_ns"),
		.hits = record_count(record, "hits"),
		.recent_hits = record_count(record, "recent_hits"),
		.estimated = {record_count(record, "off_ns"), record_count(record, "estimated_hits")},
		.recent_estimated = {record_count(record, "recent_off_ns"),
	                         record_count(record, "recent_estimated_hits")},
		.cost_ns = record_count(record, "cost_ns"),
		.cost = record_share(record, "recent_cost"),
		.stacks = parse_stacks(record, "stacks"),
		.open = parse_stacks(record, "open"),
		.latency = parse_latency(record),
		.hist = parse_hist(record),
		.explained = parse_explained(record),
		.inside = parse_inside(record),
		.by_process = record_array(record, "by_process", sizeof(ProcessHits), read_process_hits),
	};

	probe.groups = parse_groups(record, &probe);
	if (!probe.spec)
		record_fail(record, "spec", "a probe needs a \"spec\"");
	g_array_append_val(probes, probe);
}

/* Only a file that says so has a command for its target. */
static TargetKind read_target_kind(Record *record)
{
	TargetKind otherwise = record_has(record, "path") ? TARGET_BINARY : TARGET_KERNEL;

	return (TargetKind)record_choice(record, "kind", target_kind_words,
	                                 record_has(record, "pid") ? TARGET_PROCESS : (int)otherwise);
}

static Target read_target(Record *session)
{
	g_auto(Record) record = record_child(session, "target", RECORD_SMALL);

	return (Target){
		.kind = read_target_kind(&record),
		.state = TARGET_ENDED,
		.name = record_text(&record, "name"),
		.command = record_text(&record, "command"),
		.path = record_text(&record, "path"),
		.pid = record_number32(&record, "pid"),
		.processes = record_number32(&record, "processes"),
		.threads = record_number32(&record, "threads"),
		.exit_code =
			record_has(&record, "exit_code") ? (int)record_number(&record, "exit_code", UINT8_MAX) : -1,
		.signal = (int)record_number(&record, "signal", NSIG - 1),
		.children = record_count(&record, "children"),
		.missed_children = record_count(&record, "missed_children"),
		.unobserved_ns = record_count(&record, "unobserved_ns"),
	};
}

static Losses read_losses(Record *session)
{
	g_auto(Record) record = record_child(session, "lost", RECORD_SMALL);

	return (Losses){
		.hits = record_count(&record, "hits"),
		.stacks = record_count(&record, "stacks"),
		.events = record_count(&record, "events"),
		.calls = record_count(&record, "calls"),
		.allocations = record_count(&record, "allocations"),
		.samples = record_count(&record, "samples"),
	};
}

static Heap read_heap(Record *leaks)
{
	return (Heap){
		.allocator = record_text(leaks, "allocator"),
		.allocations = record_count(leaks, "allocations"),
		.frees = record_count(leaks, "frees"),
		.older_frees = record_count(leaks, "older_frees"),
		.recent_allocations = record_count(leaks, "recent_allocations"),
		.recent_frees = record_count(leaks, "recent_frees"),
		.recent_bytes = record_signed(leaks, "recent_bytes"),
		.marked_ns = record_count(leaks, "marked_ns"),
		.since_mark = parse_stacks(leaks, "since_mark"),
	};
}

static void read_thread(Record *record, void *threads)
{
	Thread thread = {
		.name = record_text_or(record, "name", UNKNOWN),
		.pid = record_number32(record, "pid"),
		.tid = record_number32(record, "tid"),
		.total = {record_count(record, "running_ns"), record_count(record, "waiting_ns"),
	              record_count(record, "blocked_ns")},
		.recent = {record_count(record, "recent_running_ns"), record_count(record, "recent_waiting_ns"),
	               record_count(record, "recent_blocked_ns")},
	};

	g_array_append_val(threads, thread);
}

static Threads read_threads(Record *threads)
{
	return (Threads){record_array(threads, "list", sizeof(Thread), read_thread),
	                 record_count(threads, "watched_ns"), record_count(threads, "recent_watched_ns")};
}

static void read_profiles(Record *session, Snapshot *results)
{
	g_auto(Record) leaks = record_child(session, "leaks", RECORD_LARGE);
	g_auto(Record) threads = record_child(session, "threads", RECORD_LARGE);
	g_auto(Record) switches = record_child(session, "surveys", RECORD_SMALL);

	for (ProfileKind kind = 0; kind < PROFILE_KINDS; kind++) {
		const char *name = graph_names[kind];
		g_autofree char *note = g_strconcat(name, "_note", NULL);
		g_autofree char *automatic = g_strconcat(name, "_automatic", NULL);

		results->profiles[kind] = (Profile){
			.on = record_flag(&switches, name, record_has(session, name)),
			.automatic = record_flag(&switches, automatic, false),
			.hz = kind == PROFILE_CPU ? record_number32(session, "profile_hz") : 0,
			.note = record_text(session, note),
			.stacks = kind == PROFILE_LEAKS     ? parse_stacks(&leaks, "stacks")
		              : kind == PROFILE_THREADS ? parse_stacks(&threads, "sampled_stacks")
		                                        : parse_stacks(session, name),
		};
	}
	results->heap = read_heap(&leaks);
	results->threads = read_threads(&threads);
}

static GPtrArray *read_lines(Record *session, const char *key)
{
	GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
	json_auto_t *listed = record_value(session, key, JSON_ARRAY);
	size_t i;
	json_t *line;

	json_array_foreach (listed, i, line)
		g_ptr_array_add(lines, record_inner_text(session, key, line));
	return lines;
}

static void read_results(Record *session, Snapshot *results)
{
	g_autoptr(GPtrArray) warnings = read_lines(session, "warnings");

	results->finished = true;
	results->target = read_target(session);
	results->started_ns = record_count(session, "started_ns");
	results->started_unix_ns = record_count(session, "started_unix_ns");
	results->host = record_text(session, "host");
	results->runs = (uint32_t)record_number(session, "runs", INT32_MAX);
	results->narrowed_to = record_text(session, "narrowed_to");
	results->is_basic = record_flag(session, "basic_tier", false);
	results->is_range = record_flag(session, "is_range", false);
	results->elapsed_ns = record_count(session, "elapsed_ns");
	results->interval_ns = record_count(session, "interval_ns");
	results->lost = read_losses(session);
	results->output = read_lines(session, "output");
	results->output_dropped = record_count(session, "output_dropped");
	for (guint i = 0; i < warnings->len; i++)
		results_add_warning(results, warnings->pdata[i]);

	record_each(session, "frames", RECORD_SMALL, parse_frame, session->source->frames);
	results->probes = probe_array_new();
	record_each(session, "probes", RECORD_LARGE, read_probe, results->probes);
	parse_finish_groups(session->source, results);
	probes_sort(results->probes);
	results->timeline = parse_timeline(session);
	read_profiles(session, results);
	results->history = parse_history(session, results);
}

static void read_layout(Record *session, GHashTable *layout)
{
	json_auto_t *members = record_value(session, "layout", JSON_OBJECT);
	const char *key;
	json_t *value;

	json_object_foreach (members, key, value)
		if (json_is_string(value))
			g_hash_table_insert(layout, text_escape(key), text_escape(json_string_value(value)));
}

static void check_version(Record *session)
{
	uint64_t version = record_count(session, "version");

	if (version > JSON_VERSION)
		record_fail(session, "version",
		            "this is version %" PRIu64
		            " of the format, and this probetop reads up to %d; open it with a newer one",
		            version, JSON_VERSION);
	else if (!version)
		record_fail(session, "version", "this is no probetop session, which would have \"version\": %d",
		            JSON_VERSION);
	else if (!record_has(session, "target") && !record_has(session, "probes"))
		record_fail(session, "target",
		            "this is no probetop session, which would have a \"target\" or \"probes\"");
}

static Span without_preamble(const char *text, size_t length)
{
	size_t mark = strlen(BYTE_ORDER_MARK);
	size_t skipped = length >= mark && memcmp(text, BYTE_ORDER_MARK, mark) == 0 ? mark : 0;

	return (Span){json_spans_skip_space(text + skipped, text + length), text + length};
}

bool session_check_beginning(const char *text, size_t length, const char *name, GError **error)
{
	Span body = without_preamble(text, length);

	if (body.start == body.end)
		return refuse(error, ERROR_FAILED, "%s, line 1: it is empty, and so is no session.", name);
	if (length > 4 && memchr(text, '\0', 4) && memchr(text, '{', 4))
		return refuse(error, ERROR_FAILED, "%s, line 1: it is encoded as UTF-16; save it as UTF-8.", name);
	if (*body.start != '{')
		return refuse(error, ERROR_FAILED,
		              "%s, line 1: this is no probetop session, which would begin with {.", name);
	return true;
}

Session *session_parse_into(Store *store, const char *text, size_t length, const char *name, GError **error)
{
	if (!session_check_beginning(text, length, name, error))
		return NULL;

	g_autoptr(GPtrArray) frames = g_ptr_array_new();
	g_autoptr(GArray) grouped = rows_new();
	g_autoptr(GArray) recent_grouped = rows_new();
	Source source = {name, {text, text + length}, store, frames, NULL, grouped, recent_grouped};
	g_auto(Record) record = record_open(&source, without_preamble(text, length), RECORD_LARGE);
	g_autoptr(Session) session = g_new(Session, 1);

	*session = (Session){snapshot_new(store), g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
	check_version(&record);
	read_results(&record, session->results);
	read_layout(&record, session->layout);
	if (!source.error)
		return g_steal_pointer(&session);
	g_propagate_error(error, source.error);
	return NULL;
}

Session *session_parse(const char *text, size_t length, const char *name, GError **error)
{
	g_autoptr(Store) store = store_new();

	return session_parse_into(store, text, length, name, error);
}

void session_free(Session *session)
{
	if (!session)
		return;
	snapshot_unref(session->results);
	g_hash_table_unref(session->layout);
	g_free(session);
}
