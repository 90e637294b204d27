/*
 * Each call of the interpreter's loop has one run of interpreted frames. The innermost may have none yet, or
 * none any more, so the two lists are matched from the outside where both reach that far.
 */
#include "engine/interpreters/weaving.h"

typedef struct {
	const struct stack_record *stack;
	GArray *words;
	uint32_t next; /* interpreted frame */
} Weave;

uint32_t stack_native_depth(const struct stack_record *stack)
{
	uint32_t depth = stack->depth;

	while (depth > 0 && IS_INTERPRETED(stack->frames[depth - 1]))
		depth--;
	return depth;
}

static void add_run(Weave *weave)
{
	for (bool has_ended = false; !has_ended && weave->next < weave->stack->depth; weave->next++) {
		has_ended = weave->stack->frames[weave->next] & INTERPRETED_ENDS_RUN;
		g_array_append_val(weave->words, weave->stack->frames[weave->next]);
	}
}

static void add_all_runs(Weave *weave)
{
	while (weave->next < weave->stack->depth)
		add_run(weave);
}

/* The probed function stays, and so do the first frame and one whose caller is in doubt. */
static bool must_stay(const struct stack_record *stack, uint32_t index, uint32_t native_depth)
{
	return (index == 0 && !stack->is_sample) || index + 1 == native_depth ||
	       stack->frames[index] & FRAME_BY_POINTER;
}

const char *weave_by_roles(const NativeRole *roles, const struct stack_record *stack, uint32_t first,
                           bool keeps_native, GArray *words)
{
	uint32_t native_depth = stack_native_depth(stack), loops = 0, runs = 0;
	Weave weave = {stack, words, native_depth};

	for (uint32_t i = first; i < native_depth; i++)
		loops += roles[i] == NATIVE_LOOP;
	for (uint32_t i = native_depth; i < stack->depth; i++)
		runs += (stack->frames[i] & INTERPRETED_ENDS_RUN) != 0;

	bool has_interpreted = native_depth < stack->depth;
	bool is_cut = has_interpreted && (stack->frames[stack->depth - 1] & INTERPRETED_CODE_MASK) == CODE_CUT;
	bool are_whole = stack->end == END_COMPLETE && !is_cut;
	bool skips_loop = are_whole && loops == runs + 1;
	/* Where the lists disagree, the interpreted frames stay together, in their own order. */
	bool disagree = are_whole && loops != runs && !skips_loop;

	for (uint32_t i = first; i < native_depth; i++) {
		NativeRole role = roles[i];

		if (role == NATIVE_LOOP && !skips_loop)
			(disagree ? add_all_runs : add_run)(&weave);
		skips_loop &= role != NATIVE_LOOP;
		if (keeps_native || !has_interpreted || role == NATIVE_FOREIGN || role == NATIVE_AWAITS_LOCK ||
		    must_stay(stack, i, native_depth))
			g_array_append_val(words, stack->frames[i]);
	}
	add_all_runs(&weave);
	if (is_cut)
		return stack->depth >= USER_FRAMES_MAX ? "cut: too many interpreted frames"
		                                       : "an interpreted frame could not be read";
	if (!has_interpreted && loops > 0)
		return "its interpreted frames were not read";
	return disagree ? "its interpreted frames do not match the native ones" : NULL;
}

const char *weave_frames(Interpreters *interpreters, const struct stack_record *stack, uint32_t first,
                         bool keeps_native, GArray *words)
{
	NativeRole roles[FRAMES_MAX] = {};

	for (uint32_t i = first, end = stack_native_depth(stack); i < end; i++)
		roles[i] = interpreters_role(interpreters, stack->frames[i]);
	return weave_by_roles(roles, stack, first, keeps_native, words);
}
