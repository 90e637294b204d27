// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A condition's tests of strings. A string longer than STRING_BYTES is known only up to there. */
#pragma once

#include "bpf/shared.h"

#define WORD_BYTES sizeof(__u64)

static __always_inline bool is_unreadable(const struct event_record *event, const struct term *term)
{
	return term->source == FROM_VALUE && event->failed >> (term->index % PLAN_VALUES) & 1;
}

static __always_inline __u64 length_of(const struct event_record *event, const struct term *term)
{
	return term->source == FROM_VALUE ? event->values[term->index % PLAN_VALUES] : term->number;
}

static __always_inline __u64 word_of_string(const struct values *values, const struct term *term, __u32 index)
{
	return ((const __u64 *)values->strings.slots[slot_number(term->string_slot)])[index];
}

__noinline int condition_same_text(const struct values *values, const struct condition *condition,
                                   const struct step *step)
{
	if (!values || !condition || !step)
		return OUTCOME_UNKNOWN;

	const struct event_record *event = &values->call.event;
	const struct term *left = &step->left, *right = &step->right;
	__u64 length = length_of(event, left);

	if (is_unreadable(event, left) || is_unreadable(event, right))
		return OUTCOME_UNKNOWN;
	if (length != length_of(event, right))
		return OUTCOME_LESS;
	for (__u32 i = 0; i < STRING_BYTES / WORD_BYTES && i * WORD_BYTES < opaque(length); i++) {
		__u64 other =
			right->source == FROM_VALUE
				? word_of_string(values, right, i)
				: condition->texts[(right->text / WORD_BYTES + i) % (CONDITION_TEXT_BYTES / WORD_BYTES)];
		__u64 difference = word_of_string(values, left, i) ^ other, rest = opaque(length) - i * WORD_BYTES;

		if (rest < WORD_BYTES ? difference << (WORD_BYTES - rest) * 8 : difference)
			return OUTCOME_LESS;
	}
	return length > STRING_BYTES ? OUTCOME_UNKNOWN : OUTCOME_EQUAL;
}

struct match_loop {
	struct matching *state;
	const char *string;
	const char *texts;
};

static __always_inline long end_match(struct matching *state, enum outcome outcome)
{
	state->outcome = outcome;
	return 1;
}

/* After a mismatch only the last star need take more, so the turns are at most the product of the lengths. */
static long match_next(__u32 turn __attribute__((unused)), struct match_loop *loop)
{
	struct matching *state = loop->state;
	char wanted = loop->texts[state->in_pattern % CONDITION_TEXT_BYTES];
	char found = loop->string[state->in_string % STRING_BYTES];
	bool is_at_end = state->in_string >= state->length;

	if (state->is_in_character && !is_at_end && (found & 0xc0) == 0x80) {
		state->in_string++;
		return 0;
	}
	if (wanted == '*') {
		state->past_star = ++state->in_pattern;
		state->star_end = state->in_string;
		state->is_in_character = false;
		return loop->texts[state->in_pattern % CONDITION_TEXT_BYTES] ? 0 : end_match(state, OUTCOME_EQUAL);
	}
	if (is_at_end && state->is_cut)
		return end_match(state, wanted || state->past_star || state->is_in_character ? OUTCOME_UNKNOWN
		                                                                             : OUTCOME_LESS);
	if (is_at_end)
		return end_match(state, wanted ? OUTCOME_LESS : OUTCOME_EQUAL);
	state->is_in_character = wanted == '?';
	if (wanted == '\\')
		wanted = loop->texts[++state->in_pattern % CONDITION_TEXT_BYTES];
	if (state->is_in_character || (wanted && wanted == found)) {
		state->in_pattern++;
		state->in_string++;
		return 0;
	}
	state->in_pattern = state->past_star;
	state->in_string = ++state->star_end;
	return state->past_star ? 0 : end_match(state, OUTCOME_LESS);
}

#define MATCH_TURNS ((STRING_BYTES + 2) * (2 * STRING_BYTES + 2))

/* `*` stands for any bytes and `?` for one UTF-8 character, and a backslash makes the next byte literal. */
__noinline int condition_match(struct values *values, const struct condition *condition,
                               const struct step *step)
{
	if (!values || !condition || !step || is_unreadable(&values->call.event, &step->left))
		return OUTCOME_UNKNOWN;

	__u64 length = length_of(&values->call.event, &step->left);
	struct match_loop loop = {
		.state = &values->workspace.matching,
		.string = values->strings.slots[slot_number(step->left.string_slot)],
		.texts = (const char *)condition->texts,
	};

	*loop.state = (struct matching){
		.length = length > STRING_BYTES ? STRING_BYTES : length,
		.is_cut = length > STRING_BYTES,
		.in_pattern = step->right.text,
	};
	bpf_loop(MATCH_TURNS, match_next, &loop, 0);
	return values->workspace.matching.outcome;
}
