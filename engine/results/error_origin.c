#include "engine/results/error_origin.h"

#include "engine/results/event_values.h"
#include "symbols/values/meanings.h"

typedef struct {
	bool is_known;
	bool is_integer; /* and not a pointer or a truth value */
	int64_t number;
} Outcome;

/* Code without types returns an int in the lower half of a register, and the kernel hides errors in pointers.
 */
static Outcome outcome_of(const EventValue *value)
{
	g_autofree char *text = value->form >= FORM_LITERAL ? g_strndup(value->typed, value->typed_length) : NULL;
	char *end = NULL;

	if (g_strcmp0(value->text, "NULL") == 0)
		return (Outcome){true, false, 0};
	if (!text)
		return (Outcome){0};
	if (g_str_equal(text, "true") || g_str_equal(text, "false"))
		return (Outcome){true, false, *text == 't'};

	uint64_t number = g_ascii_strtoull(text, &end, 0);

	return (Outcome){end != text && !*end, value->form == FORM_LITERAL,
	                 number >> 32 == 0 ? (int32_t)number : (int64_t)number};
}

static Outcome result_of(const Event *call)
{
	EventValues values = event_values(call);

	for (EventValue value; event_values_next(&values, &value);)
		if (value.is_result)
			return outcome_of(&value);
	return (Outcome){0};
}

static bool is_errno(Outcome outcome)
{
	return outcome.is_known && outcome.number < 0 && outcome.number >= -ERRNO_MAX;
}

/* A null pointer or `false` can be a failure, but the 0 of an integer is too common to be followed. */
static bool is_same(Outcome error, Outcome other)
{
	return other.is_known && other.number == error.number &&
	       (error.number || (!error.is_integer && !other.is_integer));
}

/* Such a call, as one that logs an error, only hands it on. */
static bool was_given(const Event *call, Outcome error)
{
	EventValues values = event_values(call);

	for (EventValue value; error.number && error.number != -1 && event_values_next(&values, &value);)
		if (!value.is_result && is_same(error, outcome_of(&value)))
			return true;
	return false;
}

/* Of the calls that returned this error or, with `any_errno`, some negative one: the outermost that ended
 * last. */
static Slice *find_last(Slice *first, const Slice *end, Outcome error, bool any_errno)
{
	Slice *found = NULL;

	for (Slice *slice = first; slice < end; slice++) {
		Outcome result = slice->kind == SLICE_CALL ? result_of(&slice->call) : (Outcome){0};

		if ((any_errno ? is_errno(result) : is_same(error, result)) && !was_given(&slice->call, result)) {
			found = slice;
			slice += slice->descendants;
		}
	}
	return found;
}

const Slice *explanation_mark_origin(Explanation *explanation, const Event *call, bool is_judged)
{
	Outcome error = result_of(call);
	Slice *first = (Slice *)explanation->slices->data, *origin = NULL;
	guint count = is_judged || is_errno(error) ? explanation->slices->len : 0;

	while (error.is_known && count > 0) {
		/* These only say that something failed, and stand for whichever error that was. */
		bool is_vague = error.number == -1 || (!error.is_integer && error.number == 0);
		Slice *found = find_last(first, first + count, error, false)
		                   ?: is_vague ? find_last(first, first + count, error, true)
		                               : NULL;

		if (!found)
			break;
		origin = found;
		error = result_of(&found->call);
		first = found + 1;
		count = found->descendants;
	}
	if (origin)
		origin->is_origin = true;
	return origin;
}

const Slice *explanation_earlier_failure(const Explanation *explanation, const Slice *origin)
{
	Outcome error = result_of(&origin->call);
	const Slice *found = NULL;

	for (const Slice *slice = explanation_slice(explanation, 0); slice < origin; slice++) {
		if (slice->kind == SLICE_CALL && slice + slice->descendants < origin &&
		    is_same(error, result_of(&slice->call)) && !was_given(&slice->call, error)) {
			found = slice;
			slice += slice->descendants;
		}
	}
	return found;
}

const Slice *explanation_failed_syscall(const Explanation *explanation, const Event *call)
{
	Outcome error = result_of(call);
	const Slice *found = NULL;

	for (guint i = 0; is_errno(error) && i < explanation->slices->len; i++) {
		const Slice *slice = explanation_slice(explanation, i);

		if (slice->kind == SLICE_SYSCALL && !slice->summed && slice_has_failed(slice) &&
		    (error.number == -1 || error.number == slice->result))
			found = slice;
	}
	return found;
}
