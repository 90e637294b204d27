// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Reads CPython's strings and code objects into the unwinder's window. Nothing in them is trusted. */
#pragma once

#include "bpf/interpreters.h"

/* These are the same in every supported version. */
#define PYTHON_TYPE 8
#define PYTHON_SIZE 16
#define PYTHON_TEXT_STATE 32
#define PYTHON_BYTES 32
#define PYTHON_TEXT_LEAST 48

/* The window holds a frame, its code, and the start or the end of a string. */
#define WINDOW_FRAME 0
#define WINDOW_CODE PYTHON_OBJECT_BYTES
#define WINDOW_TEXT (2 * PYTHON_OBJECT_BYTES)
#define TEXT_START_BYTES 128
#define TEXT_END_BYTES 64

/* What follows a field that is shorter than a word is left in the upper bits. */
static __always_inline __u64 field_of(const struct unwinder *unwinder, __u32 object, __u64 offset)
{
	return window_word(unwinder, object + offset) >> offset % sizeof(__u64) * 8;
}

static __always_inline bool read_object(struct unwinder *unwinder, const __u32 object, __u64 bytes,
                                        __u64 address, struct task_struct *other_task)
{
	PIN(bytes);
	return bytes <= PYTHON_OBJECT_BYTES &&
	       !read_of_task(&unwinder->window[object], bytes, address, other_task);
}

/* Of the string in the window. 0 unless its characters follow it directly. */
static __always_inline __u32 text_width(const struct unwinder *unwinder)
{
	__u64 state = field_of(unwinder, WINDOW_TEXT, PYTHON_TEXT_STATE);

	return (state >> 2 & 7) * (state >> 5 & 1);
}

static __always_inline __u32 text_start(const struct unwinder *unwinder, const struct python_layout *layout)
{
	return field_of(unwinder, WINDOW_TEXT, PYTHON_TEXT_STATE) >> 6 & 1 ? layout->ascii_characters
	                                                                   : layout->other_characters;
}

static __always_inline __u64 hash_text_words(const struct unwinder *unwinder, __u64 hash, __u64 start,
                                             __u64 end)
{
	FOR_BELOW (i, (end - start + sizeof(__u64) - 1) / sizeof(__u64), TEXT_START_BYTES / sizeof(__u64))
		hash = mix(hash, window_word(unwinder, WINDOW_TEXT + start + i * sizeof(__u64)));
	return hash;
}

/*
 * Of the contents of a string or, without a layout, of bytes. The next code object often gets the very
 * addresses of one that was freed. 0 if they cannot be read.
 */
static __always_inline __u64 hash_contents(struct unwinder *unwinder, const struct python_layout *layout,
                                           __u64 address, struct task_struct *other_task)
{
	__u64 bytes = PAGE_BYTES - address % PAGE_BYTES;

	bytes = bytes > TEXT_START_BYTES    ? TEXT_START_BYTES
	        : bytes < PYTHON_TEXT_LEAST ? PYTHON_TEXT_LEAST
	                                    : bytes;
	if (!read_object(unwinder, WINDOW_TEXT, bytes, address, other_task))
		return 0;

	__u64 start = layout ? text_start(unwinder, layout) : PYTHON_BYTES;
	__u64 end = start + field_of(unwinder, WINDOW_TEXT, PYTHON_SIZE) * (layout ? text_width(unwinder) : 1);
	__u64 hash = start < bytes ? hash_text_words(unwinder, end, start, end < bytes ? end : bytes) : end;

	if (end <= bytes)
		return hash;
	bytes = end - start < TEXT_END_BYTES ? end - start : TEXT_END_BYTES;
	/* The last word may be only partly read. */
	__builtin_memset(__builtin_assume_aligned(&unwinder->window[WINDOW_TEXT], sizeof(__u64)), 0,
	                 TEXT_END_BYTES);
	if (!read_object(unwinder, WINDOW_TEXT, bytes, address + end - bytes, other_task))
		return 0;
	return hash_text_words(unwinder, hash, 0, bytes);
}

__noinline __u64 hash_own_text(struct unwinder *unwinder, const struct python_layout *layout, __u64 address)
{
	return unwinder ? hash_contents(unwinder, layout, address, NULL) : 0;
}

static __always_inline __u64 hash_text(struct unwinder *unwinder, const struct python_layout *layout,
                                       __u64 address, struct task_struct *other_task)
{
	return other_task ? hash_contents(unwinder, layout, address, other_task)
	                  : hash_own_text(unwinder, layout, address);
}

static __always_inline void copy_text(struct code_text *text, struct unwinder *unwinder,
                                      const struct python_layout *layout, __u64 address,
                                      struct task_struct *other_task)
{
	bool is_read = read_object(unwinder, WINDOW_TEXT, PYTHON_TEXT_LEAST, address, other_task);
	__u32 length = field_of(unwinder, WINDOW_TEXT, PYTHON_SIZE);
	__u64 bytes = opaque((__u64)length * text_width(unwinder));

	if (bytes > CODE_TEXT_BYTES)
		bytes = CODE_TEXT_BYTES;
	is_read &= !read_of_task(text->bytes, bytes, address + text_start(unwinder, layout), other_task);
	text->length = length;
	text->width = is_read * text_width(unwinder);
}

static __always_inline bool send_code_of_size(struct unwinder *unwinder, const struct python_layout *layout,
                                              __u64 code, __u64 length, const __u64 capacity,
                                              struct task_struct *other_task)
{
	struct code_record *record = bpf_ringbuf_reserve(&records, sizeof(*record) + capacity, 0);

	if (!record)
		return false;
	PIN(length);
	if (length > capacity ||
	    read_of_task(record->lines, length,
	                 field_of(unwinder, WINDOW_CODE, layout->code_lines) + PYTHON_BYTES, other_task))
		length = CODE_LINES_UNREAD;
	record->type = RECORD_CODE;
	record->image = unwinder->interpreted.image;
	record->code = code;
	record->first_line = field_of(unwinder, WINDOW_CODE, layout->code_first_line);
	record->lines_length = length;
	copy_text(&record->name, unwinder, layout, field_of(unwinder, WINDOW_CODE, layout->code_name),
	          other_task);
	copy_text(&record->file, unwinder, layout, field_of(unwinder, WINDOW_CODE, layout->code_file),
	          other_task);
	bpf_ringbuf_submit(record, 0);
	return true;
}

/* Of the name of the code object in the window, as code_name_hash() has it. */
static __always_inline __u64 hash_name(struct unwinder *unwinder, const struct python_layout *layout,
                                       struct task_struct *other_task)
{
	__u64 *words = __builtin_assume_aligned(&unwinder->window[WINDOW_TEXT], sizeof(__u64));
	__u64 address = field_of(unwinder, WINDOW_CODE, layout->code_name);

	read_object(unwinder, WINDOW_TEXT, PYTHON_TEXT_LEAST, address, other_task);
	address += text_start(unwinder, layout);

	__u64 bytes = field_of(unwinder, WINDOW_TEXT, PYTHON_SIZE) * text_width(unwinder);

	__builtin_memset(words, 0, CODE_NAME_WORDS * sizeof(__u64));
	read_object(unwinder, WINDOW_TEXT,
	            bytes < CODE_NAME_WORDS * sizeof(__u64) ? bytes : CODE_NAME_WORDS * sizeof(__u64), address,
	            other_task);
	return code_name_hash(words, bytes);
}

/* Tells the engine about the code object in the window. A reservation's size must be a constant. */
static __always_inline bool send_code(struct unwinder *unwinder, const struct python_layout *layout,
                                      __u64 code, struct task_struct *other_task)
{
	__u64 lines = field_of(unwinder, WINDOW_CODE, layout->code_lines);
	__u64 length = read_object(unwinder, WINDOW_TEXT, PYTHON_BYTES, lines, other_task)
	                   ? field_of(unwinder, WINDOW_TEXT, PYTHON_SIZE)
	                   : CODE_LINES_UNREAD;
	bool is_sent =
		length <= CODE_LINES_BYTES_MAX / 32
			? send_code_of_size(unwinder, layout, code, length, CODE_LINES_BYTES_MAX / 32, other_task)
			: send_code_of_size(unwinder, layout, code, length, CODE_LINES_BYTES_MAX, other_task);

	if (is_sent)
		code_note_sent(code, hash_name(unwinder, layout, other_task));
	return is_sent;
}

__noinline int send_own_code(struct unwinder *unwinder, const struct python_layout *layout, __u64 code)
{
	return unwinder && layout && send_code(unwinder, layout, code, NULL);
}

/* The hash of the code object at an address, which the engine then knows; otherwise CODE_CUT. */
static __always_inline __u64 identify_code(struct unwinder *unwinder, const struct python_layout *layout,
                                           __u64 address, struct task_struct *other_task)
{
	struct interpreted_walk *walk = &unwinder->interpreted;

	if (address == walk->code_address)
		return walk->code;
	if (!read_object(unwinder, WINDOW_CODE, layout->code_bytes, address, other_task) ||
	    field_of(unwinder, WINDOW_CODE, PYTHON_TYPE) != walk->bias + layout->code_type)
		return CODE_CUT;

	__u64 file = field_of(unwinder, WINDOW_CODE, layout->code_file);

	if (file != walk->file_address)
		walk->file = hash_text(unwinder, layout, file, other_task);
	walk->file_address = file;

	walk->code = hash_text(unwinder, NULL, field_of(unwinder, WINDOW_CODE, layout->code_lines), other_task);

	__u64 name = hash_text(unwinder, layout, field_of(unwinder, WINDOW_CODE, layout->code_name), other_task);
	__u64 place = (__u64)(__u32)field_of(unwinder, WINDOW_CODE, layout->code_first_line) << 32 ^
	              field_of(unwinder, WINDOW_CODE, PYTHON_SIZE) ^ walk->image << 48;
	__u64 code = mix(mix(mix(name, place), walk->file), walk->code);

	code = (code & INTERPRETED_CODE_MASK) | CODE_FIRST;
	if (!name || !walk->file ||
	    !(code_is_sent(code) || (other_task ? send_code(unwinder, layout, code, other_task)
	                                        : send_own_code(unwinder, layout, code))))
		return CODE_CUT;
	walk->code_address = address;
	return walk->code = code;
}
