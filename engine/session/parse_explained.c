/* Reads explained calls, as engine/export/json_explained.c writes them. */
#include "engine/session/parse_parts.h"

typedef struct {
	Explanation *explanation;
	const Event *call;
	Slice model; /* for the stretches that are being read */
	guint depth; /* of the calls that are */
} Reader;

static void add_stretch(Record *record, void *data)
{
	const Reader *reader = data;
	Slice slice = reader->model;
	uint64_t start_ns = record_count(record, "start_ns"), began_ns = event_start_ns(reader->call);

	slice.start_ns = MIN(start_ns - MIN(start_ns, began_ns), reader->call->duration_ns);
	slice.summed = slice.kind == SLICE_CALL ? 0 : record_number32(record, "summed");
	slice.errors = record_number32(record, "errors");
	slice.duration_ns = MIN(record_count(record, "duration_ns"),
	                        reader->call->duration_ns - (slice.summed ? 0 : slice.start_ns));
	slice.result = record_signed(record, "result");
	explanation_add(reader->explanation, &slice);
}

static void read_sum(Record *record, void *data)
{
	Reader reader = *(const Reader *)data;
	g_auto(Record) rival = record_child(record, "behind", RECORD_SMALL);
	bool is_syscall = reader.model.kind == SLICE_SYSCALL;

	reader.model.name = is_syscall ? record_text_or(record, "name", UNKNOWN) : record_text(&rival, "comm");
	reader.model.tid = record_number32(&rival, "tid");
	reader.model.path = is_syscall ? NULL : parse_path(record);
	record_each(record, "each", RECORD_SMALL, add_stretch, &reader);
}

static void read_call(Record *record, void *data)
{
	Reader reader = *(const Reader *)data;

	if (reader.depth++ > SLICES_DEEPEST)
		record_fail(record, "calls", "calls may lie at most %d deep", SLICES_DEEPEST);
	reader.model = (Slice){SLICE_CALL, .name = record_text_or(record, "name", UNKNOWN),
	                       .spec = record_text(record, "spec"), .call = parse_event(record),
	                       .is_origin = record_flag(record, "origin", false)};
	add_stretch(record, &reader);
	record_each(record, "calls", RECORD_LARGE, read_call, &reader);
}

static Explanation *read_explanation(Record *record, const Event *call)
{
	static const char *const lists[] = {[SLICE_SYSCALL] = "syscalls",
	                                    [SLICE_BLOCKED] = "blocked",
	                                    [SLICE_WAITING] = "waiting",
	                                    [SLICE_SAMPLE] = "samples"};
	Explanation *explanation = explanation_new();
	g_auto(Record) cut = record_child(record, "cut", RECORD_SMALL);

	*explanation = (Explanation){
		.running_ns = record_count(record, "running_ns"),
		.waiting_ns = record_count(record, "waiting_ns"),
		.blocked_ns = record_count(record, "blocked_ns"),
		.unsplit_ns = record_count(record, "unsplit_ns"),
		.minor_faults = record_count(record, "minor_faults"),
		.major_faults = record_count(record, "major_faults"),
		.sample_hz = record_number32(record, "sample_hz"),
		.has_passed = record_flag(record, "passed", false),
		.origin_may_be_cut = record_flag(record, "origin_may_be_cut", false),
		.cut = {record_count(&cut, "calls"), record_count(&cut, "syscalls"), record_count(&cut, "waits"),
	            record_count(&cut, "samples")},
		.note = record_text(record, "note"),
		.slices = explanation->slices,
	};
	record_each(record, "calls", RECORD_LARGE, read_call, &(Reader){explanation, .call = call});
	for (SliceKind kind = SLICE_SYSCALL; kind < SLICE_KINDS; kind++)
		record_each(record, lists[kind], RECORD_SMALL, read_sum,
		            &(Reader){explanation, call, .model.kind = kind});
	explanation_finish(explanation);
	return explanation;
}

const Explanation *parse_explanation(Record *record, const Event *call)
{
	return record_has(record, "running_ns") ? read_explanation(record, call) : NULL;
}

static void read_explained_call(Record *record, void *calls)
{
	SlowCall call = {parse_event(record), .path = record_has(record, "frames") ? parse_path(record) : NULL};

	call.explanation = read_explanation(record, &call.event);
	slow_calls_add(calls, &call);
	explanation_unref(call.explanation);
}

GArray *parse_explained(Record *probe)
{
	g_autoptr(GArray) calls = slow_calls_new();

	return record_each(probe, "explained", RECORD_LARGE, read_explained_call, calls)
	           ? slow_calls_merge(calls, NULL)
	           : NULL;
}
