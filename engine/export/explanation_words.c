#include "engine/export/explanation_words.h"

#include <inttypes.h>

#include "engine/export/units.h"
#include "engine/results/cause.h"
#include "engine/results/error_origin.h"
#include "engine/results/event_values.h"
#include "engine/results/waits.h"
#include "engine/system/arrays.h"
#include "symbols/names.h"
#include "symbols/values/meanings.h"

static void append_function(GString *text, const char *before, const char *function)
{
	g_string_append_printf(text, "%s%.*s", before, (int)name_bare_length(function), function);
}

char *waker_words(const Path *waker)
{
	if (!waker)
		return g_strdup("a waker that the kernel did not report");
	if (g_strcmp0(waker->thread, WAKER_TIMER) == 0)
		return g_strdup("a timer");

	GString *text = g_string_new(waker_is_thread(waker) ? waker->thread : "an interrupt");
	const Frame *frame = waker_landmark(waker);

	if (waker_was_exiting(waker))
		g_string_append(text, " as it exited");
	else if (frame)
		append_function(text, " in ", frame->function);
	return g_string_free(text, FALSE);
}

static void append_wait(GString *text, const Slice *slice, const Frame *under)
{
	append_function(text, "blocked in ", wait_name(slice->path));
	if (slice->path->lock)
		g_string_append_printf(text, " on %s", slice->path->lock);
	if (under)
		append_function(text, " under ", under->function);
}

/* Of one wait among several, which need not all have had the same waker. A sum has none. */
static void append_waker(GString *text, const Slice *slice, bool is_one_of_several)
{
	g_autofree char *waker = waker_words(slice->path->waker);

	if (!slice->summed)
		g_string_append_printf(text, "%s woken by %s", is_one_of_several ? "; the longest was" : ",", waker);
}

static void append_rival(GString *text, const char *rival)
{
	g_string_append(text, "waiting for a CPU");
	if (rival)
		g_string_append_printf(text, " behind %s", rival);
}

static void append_samples(GString *text, const Cause *cause)
{
	if (!cause->under)
		return;
	append_function(text, ", in ", cause->under->function);
	g_string_append_printf(text, " (%u of %u samples)", cause->samples, cause->all_samples);
}

static const char *decoded_result(const Event *call)
{
	EventValues values = event_values(call);

	for (EventValue value; event_values_next(&values, &value);)
		if (value.is_result)
			return value.decoded;
	return "?";
}

static char *describe_origin(const SlowCall *call, const Slice *origin)
{
	GString *text = g_string_new(decoded_result(&call->event));
	const Slice *caller = NULL, *earlier = explanation_earlier_failure(call->explanation, origin);

	for (const Slice *slice = explanation_slice(call->explanation, 0); slice < origin; slice++)
		if (slice + slice->descendants >= origin)
			caller = slice;
	append_function(text, earlier ? " came back from " : " first came back from ", origin->name);
	if (g_strcmp0(call->event.result, origin->call.result) != 0)
		g_string_append_printf(text, " (as %s)", decoded_result(&origin->call));
	if (caller)
		append_function(text, " under ", caller->name);
	if (call->explanation->origin_may_be_cut)
		g_string_append(text, ", or from a call that was cut");
	if (earlier)
		append_function(text, "; earlier, also from ", earlier->name);
	return g_string_free(text, FALSE);
}

char *explanation_sentence(const SlowCall *call)
{
	const Slice *origin = explanation_origin(call->explanation);

	if (origin)
		return describe_origin(call, origin);

	Cause cause = explanation_cause(call->explanation);
	GString *text = g_string_new(units_duration(cause.ns).text);

	g_string_append_printf(text, " of %s ", units_duration(call->event.duration_ns).text);
	if (cause.kind == CAUSE_BLOCKED && cause.slice) {
		append_wait(text, cause.slice, cause.under);
		append_waker(text, cause.slice, cause.slice->duration_ns < cause.ns / 2);
	} else if (cause.kind == CAUSE_WAITING)
		append_rival(text, cause.slice ? cause.slice->name : NULL);
	else
		g_string_append(text, cause.kind == CAUSE_BLOCKED   ? "blocked"
		                      : cause.kind == CAUSE_RUNNING ? "running"
		                                                    : "not known to be running or waiting");
	if (cause.all_samples)
		append_samples(text, &cause);

	const Slice *failed = explanation_failed_syscall(call->explanation, &call->event);

	if (failed)
		g_string_append_printf(text, "; %s had failed with %s", failed->name,
		                       meaning_error_name(-(uint64_t)failed->result) ?: "an error");
	return g_string_free(text, FALSE);
}

static void append_count(GString *text, uint64_t count, const char *thing)
{
	if (count)
		g_string_append_printf(text, "%s%" PRIu64 " %s%s", text->len ? ", " : "", count, thing,
		                       count == 1 ? "" : "s");
}

char *explanation_counts(const Explanation *explanation)
{
	GString *text = g_string_new(NULL);
	uint64_t counts[SLICE_KINDS] = {0};

	ARRAY_FOREACH (const Slice, slice, explanation->slices)
		counts[slice->kind] += slice_count(slice);
	append_count(text, counts[SLICE_SYSCALL] + explanation->cut.syscalls, "system call");
	append_count(text, explanation->minor_faults + explanation->major_faults, "page fault");
	if (explanation->major_faults)
		g_string_append_printf(text, " (%" PRIu64 " major)", explanation->major_faults);
	append_count(text, counts[SLICE_SAMPLE] + explanation->cut.samples, "CPU sample");
	if (counts[SLICE_SAMPLE])
		g_string_append_printf(text, " at %u Hz", explanation->sample_hz);
	return g_string_free(text, FALSE);
}

char *explanation_shortfalls(const Explanation *explanation)
{
	GString *text = g_string_new(NULL);

	append_count(text, explanation->cut.calls, "call");
	append_count(text, explanation->cut.syscalls, "system call");
	append_count(text, explanation->cut.waits, "wait");
	append_count(text, explanation->cut.samples, "sample");
	if (text->len)
		g_string_prepend(text, "cut for lack of room: ");
	if (explanation->note)
		g_string_append_printf(text, "%s%s", text->len ? "; " : "", explanation->note);
	return g_string_free(text, text->len == 0);
}

static void append_syscall(GString *text, const Slice *first, uint64_t count)
{
	const char *error = slice_has_failed(first) ? meaning_error_name(-(uint64_t)first->result) : NULL;

	g_string_append_printf(text, "syscall %s", first->name);
	if (first->errors)
		g_string_append_printf(text, ", %" PRIu32 " failed", first->errors);
	else if (error)
		g_string_append_printf(text, " = -%s", error);
	else if ((count == 1 && !first->summed) || slice_has_failed(first))
		g_string_append_printf(text, first->result > INT32_MAX ? " = 0x%" PRIx64 : " = %" PRId64,
		                       first->result);
}

/* Who had the CPU during a row's waits; NULL if that is not known. A row of brief waits may have several. */
static const char *rival_of(const GPtrArray *slices)
{
	const char *rival = ((const Slice *)slices->pdata[0])->name;

	for (guint i = 1; i < slices->len; i++)
		if (((const Slice *)slices->pdata[i])->name != rival)
			return "various threads";
	return rival;
}

char *waterfall_label(const WaterfallRow *row)
{
	const Slice *first = row->slices->pdata[0];
	const Frame *landmark = first->path ? path_landmark(first->path) : NULL;
	GString *text = g_string_new(NULL);

	if (first->summed || row->count > 1)
		g_string_printf(text, "%" PRIu64 "%s ", row->count, first->summed ? " more:" : "x");
	if (first->kind == SLICE_CALL)
		append_function(text, "", first->name);
	else if (first->kind == SLICE_SYSCALL)
		append_syscall(text, first, row->count);
	else if (first->kind == SLICE_BLOCKED)
		append_wait(text, first, landmark);
	else if (first->kind == SLICE_WAITING)
		append_rival(text, rival_of(row->slices));
	else
		append_function(text, "sampled in ",
		                landmark             ? landmark->function
		                : first->path->depth ? first->path->frames[0]->function
		                                     : "?");
	if (first->kind == SLICE_BLOCKED)
		append_waker(text, slices_longest(row->slices), row->count > 1);
	return g_string_free(text, FALSE);
}
