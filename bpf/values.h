// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Fetches a plan's values. */
#pragma once

#include "bpf/builtins.h"

/* An event is sent from here with its strings, so they must follow it directly. */
struct values {
	struct call call;
	struct strings strings;
	/* The verifier cannot see that joined words stay in their slot, and wants a slot's length after the last.
	 */
	__u64 registers[REGISTERS];
	__u64 site_address;
	__u64 record_address;
	__u64 task;               /* whose hit it is, if not the current one's; otherwise 0 */
	__u64 text_length;        /* of the words that are being joined */
	__u64 interpreted_caller; /* the word of the innermost interpreted frame; or 0 */
	__u64 settled;            /* a bit for each value that has been fetched already; nearly always 0 */
	struct condition_workspace workspace;
};

static __always_inline __u64 slot_number(__u64 index)
{
	PIN(index);
	if (index >= PLAN_STRINGS)
		index = 0;
	return index;
}

struct values_loop {
	struct values *values;
	const struct plan *plan;
	__u32 phase; /* FETCH_AT_RETURN or 0 */
};

static __always_inline long read_memory(void *into, __u64 size, __u64 address)
{
#ifndef IN_USER_CONTEXT
	if ((__s64)address < 0)
		return bpf_probe_read_kernel(into, size, (const void *)address);
#endif
	return read_user(into, size, address);
}

static __always_inline long copy_string(char *into, __u32 size, __u64 address)
{
#ifdef IN_USER_CONTEXT
	long length = bpf_probe_read_user_str(into, size, (const void *)address);

	/* Touch the string's first page, and the next only if it does run on into it. */
	if (length < 0 && bpf_copy_from_user(into, 1, (const void *)address) == 0)
		length = bpf_probe_read_user_str(into, size, (const void *)address);
	else
		return length;
	if (length < 0 && bpf_copy_from_user(into, 1, (const void *)(address + STRING_BYTES + 1)) == 0)
		length = bpf_probe_read_user_str(into, size, (const void *)address);
	return length;
#else
	if ((__s64)address < 0)
		return bpf_probe_read_kernel_str(into, size, (const void *)address);
	return bpf_probe_read_user_str(into, size, (const void *)address);
#endif
}

/* The length with the NUL, or an error. Older kernels give 0 for an empty string of a program's. */
static __always_inline long read_string(char *into, __u32 size, __u64 address)
{
	return copy_string(into, size, address) ?: 1;
}

static __always_inline __u64 extract_bits(const struct fetch *fetch, __u64 word)
{
	__u32 unused_bits = (64U - fetch->bits) % 64;
	__u64 value = word >> (fetch->shift % 64) << unused_bits;

	return fetch->flags & FETCH_SIGNED ? (__u64)((__s64)value >> unused_bits) : value >> unused_bits;
}

static __always_inline __u64 start_of(const struct values *values, const struct fetch *fetch)
{
	__u64 value =
		fetch->offsets[0] + values->registers[fetch->index_register % REGISTERS] * fetch->index_scale;

	if (fetch->base == FETCH_REGISTER)
		value += values->registers[fetch->base_register % REGISTERS];
	else if (fetch->base == FETCH_SITE)
		value += fetch->flags & FETCH_AT_RETURN ? values->call.entry_pc : values->site_address;
	else if (fetch->base == FETCH_RECORD)
		value += values->record_address;
#ifndef IN_USER_CONTEXT
	else if (fetch->base == FETCH_TASK)
		value += values->task ?: bpf_get_current_task();
#endif
	return value;
}

/* The entry's share of a fetch that ends at the return. It waits in the value's own place. */
__noinline int fetch_start(struct values *values, const struct fetch *fetch, __u32 index)
{
	if (!values || !fetch)
		return 0;

	__u64 value = start_of(values, fetch);

	if (fetch->entry_loads && read_memory(&value, sizeof(value), value))
		values->call.event.failed |= 1ULL << (index % PLAN_VALUES);
	values->call.event.values[index % PLAN_VALUES] = value + (fetch->entry_loads ? fetch->offsets[1] : 0);
	return 0;
}

__noinline int fetch_number(const struct values *values, const struct fetch *fetch, __u32 index,
                            __u64 *number)
{
	if (!values || !fetch || !number)
		return false;

	const struct event_record *event = &values->call.event;
	__u64 value = fetch->starts_at_entry ? event->values[index % PLAN_VALUES] : start_of(values, fetch);

	if (fetch->starts_at_entry && event->failed >> (index % PLAN_VALUES) & 1)
		return false;
	FOR_BELOW (load, fetch->loads, FETCH_LOADS) {
		__u64 size = load + 1 == fetch->loads ? fetch->size : sizeof(__u64);
		__u64 loaded = 0;

		if (load < fetch->entry_loads)
			continue;
		*number = value;
		PIN(size);
		if (size > sizeof(loaded) || read_memory(&loaded, size, value))
			return false;
		value = loaded + fetch->offsets[load + 1];
	}

	*number = extract_bits(fetch, value);
	if (fetch->flags & FETCH_MAY_BE_INT && *number >> 32 == 0)
		*number = (__s32)*number;
	if (fetch->flags & FETCH_RECORD_OFFSET)
		*number = values->record_address + (*number & 0xffff);
	return true;
}

/* These three turn *number from the string's address into its length. */
static __always_inline bool fetch_terminated_string(char *slot, const struct fetch *fetch, __u64 *number)
{
	__u64 size = fetch->string_limit ? fetch->string_limit + 1 : STRING_BYTES + 2;

	PIN(size);
	if (size > STRING_BYTES + 2)
		size = STRING_BYTES + 2;

	long length = read_string(slot, size, *number);

	if (length > 0)
		*number = length - 1;
	return length > 0;
}

static __always_inline bool fetch_counted_string(char *slot, const struct event_record *event,
                                                 __u32 length_index, __u64 *number)
{
	__u64 length = event->values[length_index % PLAN_VALUES];

	PIN(length);
	if (length > STRING_BYTES)
		length = STRING_BYTES + 1;
	if (event->failed >> (length_index % PLAN_VALUES) & 1 || (length && read_memory(slot, length, *number)))
		return false;
	slot[length] = 0;
	*number = length;
	return true;
}

/* libc++'s std::string. Its characters end in NUL, which shows that its words were understood. */
static __always_inline bool fetch_flagged_string(char *slot, bool is_flag_first, __u64 *number)
{
	const __u64 *words = (const __u64 *)slot;

	if (read_memory(slot, 3 * sizeof(*words), *number))
		return false;

	__u8 flags = is_flag_first ? words[0] : words[2] >> 56;
	bool is_long = is_flag_first ? flags & 1 : flags >> 7;
	__u64 length = is_long ? words[1] : (__u64)flags >> is_flag_first;

	if (!is_long && length >= 3 * sizeof(*words) - 1)
		return false;
	*number = !is_long ? *number + is_flag_first : is_flag_first ? words[2] : words[0];
	PIN(length);
	if (length > STRING_BYTES)
		length = STRING_BYTES + 1;
	if (read_memory(slot, length + 1, *number) || (length <= STRING_BYTES && slot[length]))
		return false;
	slot[length] = 0;
	*number = length;
	return true;
}

static __always_inline bool fetch_bytes(char *slot, __u64 length, __u64 *number)
{
	PIN(length);
	if (length > STRING_BYTES || read_memory(slot, length, *number))
		return false;
	slot[length] = 0;
	*number = length;
	return true;
}

static __always_inline bool fetch_two_words(char *slot, const struct event_record *event, __u32 second,
                                            __u64 *number)
{
	__u64 *words = (__u64 *)slot;

	words[0] = *number;
	words[1] = event->values[second % PLAN_VALUES];
	words[2] = 0;
	if (event->failed >> (second % PLAN_VALUES) & 1)
		return false;
	*number = 2 * sizeof(*words);
	return true;
}

enum joining {
	JOINING_GOES_ON,
	JOINING_IS_DONE,
	JOINING_FAILED,
};

/* Adds the word that `pointer` leads to, after a space. */
static __always_inline enum joining join_word(struct values *values, __u32 slot_index, __u64 pointer,
                                              __u32 is_first)
{
	__u64 word = 0;

	if (read_memory(&word, sizeof(word), pointer))
		return JOINING_FAILED;
	if (!word)
		return JOINING_IS_DONE;

	char *slot = values->strings.slots[slot_number(slot_index)];
	__u64 start = opaque(values->text_length + !is_first);

	if (start > STRING_BYTES + 1)
		return JOINING_IS_DONE;
	if (start)
		slot[start - 1] = ' ';

	__u64 room = opaque(STRING_BYTES + 2 - start);
	long length = room > STRING_BYTES + 2 ? -1 : read_string(slot + start, room, word);

	if (length <= 0)
		return JOINING_FAILED;
	values->text_length = start + length - 1;
	return values->text_length > STRING_BYTES ? JOINING_IS_DONE : JOINING_GOES_ON;
}

struct argv_loop {
	struct values *values;
	__u64 address;
	__u32 slot_index;
	__u32 state;
};

static long join_next_word(__u32 index, struct argv_loop *loop)
{
	loop->state =
		join_word(loop->values, loop->slot_index, loop->address + index * sizeof(__u64), index == 0);
	return loop->state != JOINING_GOES_ON;
}

static __always_inline bool fetch_argv(struct values *values, __u32 slot_index, __u64 *number)
{
	struct argv_loop loop = {.values = values, .address = *number, .slot_index = slot_index};

	values->text_length = 0;
	values->strings.slots[slot_number(slot_index)][0] = 0;
	bpf_loop(STRING_BYTES + 2, join_next_word, &loop, 0);
	if (loop.state != JOINING_IS_DONE)
		return false;
	*number = values->text_length;
	return true;
}

/* Turns *number from what leads to the string into its length. */
__noinline int fetch_string(struct values *values, const struct fetch *fetch, __u64 *number)
{
	if (!values || !fetch || !number)
		return false;

	const struct event_record *event = &values->call.event;
	char *slot = values->strings.slots[slot_number(fetch->string_slot)];

	switch (fetch->string_layout) {
	case FETCH_STRING_PLAIN:
		return fetch->length_value ? fetch_counted_string(slot, event, fetch->length_value - 1, number)
		                           : fetch_terminated_string(slot, fetch, number);
	case FETCH_STRING_BYTES:
		return fetch_bytes(slot, fetch->string_limit, number);
	case FETCH_STRING_TWO_WORDS:
		return fetch_two_words(slot, event, fetch->length_value - 1, number);
	case FETCH_STRING_ARGV:
		return fetch_argv(values, fetch->string_slot, number);
	default:
		return fetch_flagged_string(slot, fetch->string_layout == FETCH_STRING_FLAG_FIRST, number);
	}
}

__noinline __u64 take_step(const struct fetch *fetch, __u64 number, __u32 pid, __u64 interpreted_caller)
{
	switch (fetch ? fetch->step : FETCH_AS_IT_IS) {
	case FETCH_ERROR_OF_RESULT:
		return -number <= ERRNO_MAX ? -number : 0;
	case FETCH_SWAP_BYTES:
		return __builtin_bswap64(number) >> (64U - fetch->bits) % 64;
	case FETCH_IS_EQUAL:
		return number == fetch->operand;
	case FETCH_IS_UNEQUAL:
		return number != fetch->operand;
	case FETCH_NOTE_CALLER:
		return note_caller(number, pid, interpreted_caller);
	case FETCH_NOTE_ADDRESS:
		if ((__s64)number > 0)
			note_value(NOTE_ADDRESS, number, pid, 0);
		return number;
	default:
		return number;
	}
}

static __always_inline void fetch_value(struct values *values, const struct fetch *fetch, __u32 index)
{
	struct event_record *event = &values->call.event;
	__u64 number = 0;
	bool fetched = true;

	if (fetch->base != FETCH_BUILTIN)
		fetched = fetch_number(values, fetch, index, &number);
	else if (fetch->builtin == FETCH_ERRNO)
		fetched = fetch_errno(fetch, values->call.entry_pc, &number);
	else
		number = extract_bits(fetch, builtin_number(event, fetch->builtin, values->task));
	if (fetched && fetch->flags & FETCH_STRING)
		fetched = fetch_string(values, fetch, &number);
	else if (fetched && fetch->step)
		number = take_step(fetch, number, event->pid, values->interpreted_caller);
	event->values[index % PLAN_VALUES] = number;
	if (!fetched)
		event->failed |= 1ULL << (index % PLAN_VALUES);
}

static __always_inline __u64 fetch_register(const __u64 *registers, const struct fetch *fetch)
{
	return extract_bits(fetch, registers[fetch->base_register % REGISTERS] + fetch->offsets[0]);
}

/* The lowest bit of `zeros` is the top one of the first NUL, and the product adds up the bytes below it. */
static __always_inline __u64 bytes_before_nul(__u64 word)
{
	const __u64 ones = 0x0101010101010101;
	__u64 zeros = (word - ones) & ~word & ones << 7;

	return ((((zeros & -zeros) >> 7) - 1) & ones) * ones >> 56;
}

/* Conditions test it at every hit, so its length is found a word at a time. */
__noinline int fetch_comm(struct values *values, __u32 slot_index, __u32 index)
{
	if (!values)
		return 0;

	__u64 *words = (__u64 *)values->strings.slots[slot_number(slot_index)];

	read_comm((char *)words, values->task);

	__u64 length = bytes_before_nul(words[0]);

	values->call.event.values[index % PLAN_VALUES] =
		length < sizeof(*words) ? length : length + bytes_before_nul(words[1]);
	return 0;
}

static long fetch_one(__u32 index, struct values_loop *loop)
{
	const struct fetch *fetch = &loop->plan->fetch[index % PLAN_VALUES];
	struct values *values = loop->values;

	if (values->settled >> (index % PLAN_VALUES) & 1)
		return 0;
	if (fetch->starts_at_entry && !loop->phase)
		return fetch_start(values, fetch, index) != 0;
	if (fetch->base == FETCH_NOTHING || (fetch->flags & FETCH_AT_RETURN) != loop->phase)
		return 0;
	if (fetch->base == FETCH_REGISTER && !fetch->loads && !fetch->step && !fetch->index_scale &&
	    !(fetch->flags & ~(FETCH_SIGNED | FETCH_AT_RETURN)))
		values->call.event.values[index % PLAN_VALUES] = fetch_register(values->registers, fetch);
	else if (fetch->base == FETCH_BUILTIN && fetch->flags & FETCH_STRING)
		fetch_comm(values, fetch->string_slot, index);
	else if (fetch->base == FETCH_BUILTIN && fetch->builtin <= FETCH_TID && !fetch->step)
		values->call.event.values[index % PLAN_VALUES] = extract_bits(
			fetch, fetch->builtin == FETCH_PID ? values->call.event.pid : values->call.event.tid);
	else
		fetch_value(values, fetch, index);
	return 0;
}

/* Fetches the values of one phase into the event. */
static __always_inline void values_fetch(struct values *values, const struct plan *plan, __u32 phase)
{
	struct values_loop loop = {.values = values, .plan = plan, .phase = phase};

	values->strings.used = plan->strings;
	bpf_loop(plan->values, fetch_one, &loop, 0);
}
