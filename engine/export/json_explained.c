/* An explained call's members. Its slices' times are written on the report's clock, as every other time is.
 */
#include "engine/export/explanation_words.h"
#include "engine/export/json_parts.h"
#include "engine/system/arrays.h"

typedef struct {
	Report *report;
	const Explanation *explanation;
	uint64_t began_ns;
} Writing;

static json_t *record_of_stretch(const Writing *writing, const Slice *slice)
{
	return json_record(
		{"start_ns", json_count(writing->began_ns + slice->start_ns)},
		{"duration_ns", slice->kind == SLICE_SAMPLE ? NULL : json_count(slice->duration_ns)},
		{"result", slice->kind == SLICE_SYSCALL && !slice->summed ? json_integer(slice->result) : NULL},
		{"summed", json_count_if_any(slice->summed)}, {"errors", json_count_if_any(slice->errors)});
}

static json_t *record_of_sum(const Writing *writing, const SliceSum *sum)
{
	const Slice *first = sum->slices->pdata[0];
	bool is_syscall = first->kind == SLICE_SYSCALL;
	json_t *each = json_array();
	uint64_t errors = 0;

	for (guint i = 0; i < sum->slices->len; i++) {
		const Slice *slice = sum->slices->pdata[i];

		json_array_append_new(each, record_of_stretch(writing, slice));
		errors += slice_has_failed(slice) + slice->errors;
	}

	json_t *record =
		json_record({"name", is_syscall ? json_text(first->name) : NULL}, {"count", json_count(sum->count)},
	                {"errors", is_syscall ? json_count(errors) : NULL},
	                {"sum_ns", first->kind == SLICE_SAMPLE ? NULL : json_count(sum->sum_ns)},
	                {"behind", first->kind == SLICE_WAITING && first->name
	                               ? json_record({"comm", json_text(first->name)},
	                                             {"tid", json_count_or_null(first->tid)})
	                               : NULL},
	                {"each", each});

	if (first->path)
		json_object_update_new(record, report_path(writing->report, first->path));
	return record;
}

static json_t *list_sums(const Writing *writing, SliceKind kind)
{
	g_autoptr(GArray) sums = explanation_sums(writing->explanation, kind);
	json_t *list = json_array();

	ARRAY_FOREACH (const SliceSum, sum, sums)
		json_array_append_new(list, record_of_sum(writing, sum));
	return list;
}

/* Those among so many slices from the first on that lie within none of the others. */
static json_t *list_calls(const Writing *writing, guint first, guint count)
{
	json_t *calls = json_array();

	for (guint i = first; i < first + count;
	     i += explanation_slice(writing->explanation, i)->descendants + 1) {
		const Slice *slice = explanation_slice(writing->explanation, i);

		if (slice->kind != SLICE_CALL)
			continue;

		json_t *call = json_record({"name", json_text(slice->name)}, {"spec", json_text_if_any(slice->spec)});

		json_object_update_new(call, record_of_stretch(writing, slice));
		json_object_update_new(call, record_of_values(&slice->call));
		json_object_update_new(call, json_record({"origin", slice->is_origin ? json_true() : NULL},
		                                         {"calls", list_calls(writing, i + 1, slice->descendants)}));
		json_array_append_new(calls, call);
	}
	return calls;
}

static json_t *record_of_explanation(const Writing *writing)
{
	const Explanation *explanation = writing->explanation;
	const Cuts *cut = &explanation->cut;

	return json_record(
		{"running_ns", json_count(explanation->running_ns)},
		{"waiting_ns", json_count(explanation->waiting_ns)},
		{"blocked_ns", json_count(explanation->blocked_ns)},
		{"unsplit_ns", json_count(explanation->unsplit_ns)},
		{"minor_faults", json_count(explanation->minor_faults)},
		{"major_faults", json_count(explanation->major_faults)},
		{"sample_hz", json_count_or_null(explanation->sample_hz)},
		{"passed", json_boolean(explanation->has_passed)},
		{"cut", json_record({"calls", json_count(cut->calls)}, {"syscalls", json_count(cut->syscalls)},
	                        {"waits", json_count(cut->waits)}, {"samples", json_count(cut->samples)})},
		{"origin_may_be_cut", explanation->origin_may_be_cut ? json_true() : NULL},
		{"note", json_text_if_any(explanation->note)}, {"blocked", list_sums(writing, SLICE_BLOCKED)},
		{"waiting", list_sums(writing, SLICE_WAITING)}, {"samples", list_sums(writing, SLICE_SAMPLE)},
		{"syscalls", list_sums(writing, SLICE_SYSCALL)},
		{"calls", list_calls(writing, 0, explanation->slices->len)});
}

json_t *report_slow_call(Report *report, const SlowCall *call)
{
	json_t *record = record_of_event(&call->event);

	if (call->explanation) {
		g_autofree char *sentence = explanation_sentence(call);

		json_object_set_new(record, "summary", json_text(sentence));
		json_object_update_new(record, record_of_explanation(&(Writing){report, call->explanation,
		                                                                event_start_ns(&call->event)}));
	}
	return record;
}
