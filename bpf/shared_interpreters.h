// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Interpreted frames: their words, the records that name them, and where CPython keeps them. */
#pragma once

#include <linux/types.h>

/*
 * An interpreted frame's word has a tag that no image's id reaches, a hash of its function's code, and its
 * position in that code. They follow the native frames, innermost first, and the engine weaves the two.
 */
#define INTERPRETED_TAG (2ULL << 62)
#define INTERPRETED_ENDS_RUN (1ULL << 61) /* the outermost frame of one call of the interpreter's loop */
#define INTERPRETED_CODE_BITS 44
#define INTERPRETED_CODE_MASK ((1ULL << INTERPRETED_CODE_BITS) - 1)
/* A position is 1 before the first instruction and 2 at it, or 0 if it is unknown. */
#define INTERPRETED_POSITIONS (1 << 17)
/* So many have room even in a stack whose native frames would fill it. */
#define INTERPRETED_FRAMES_LEAST 80
#define IS_INTERPRETED(word) ((word) >> 62 == INTERPRETED_TAG >> 62)

/* In place of a hash. */
enum {
	CODE_CUT,     /* the frames from here on could not be read */
	CODE_NOTHING, /* no frame, for a word that only ends a run */
	CODE_FIRST,
};

/* Processes with the same program at the same addresses, such as a parent and its forks, share one. */
struct interpreter {
	__u64 bias;
	__u64 image;
};

/* Their key, from two of the addresses that execve() chose. */
static inline __u64 program_name(__u64 start_stack, __u64 end_code)
{
	return start_stack * 0x9e3779b97f4a7c15ULL + end_code;
}

/* in() knows a function by so many bytes of its name, padded with zeros, and by their number. */
#define CODE_NAME_WORDS 16

static inline __attribute__((always_inline)) __u64 code_name_hash(const __u64 *words, __u64 length)
{
	for (int i = 0; i < CODE_NAME_WORDS; i++) {
		length = (length ^ words[i]) * 0x9e3779b97f4a7c15ULL;
		length ^= length >> 29;
	}
	return length;
}

#define CODE_TEXT_BYTES 512
#define CODE_LINES_BYTES_MAX 65536
#define CODE_LINES_UNREAD 0xffffffffU

struct code_text {
	__u32 length; /* of the whole text, in characters */
	__u32 width;  /* the bytes of one; 0 if it could not be read */
	__u8 bytes[CODE_TEXT_BYTES];
};

struct code_record {
	__u32 type;
	__u32 image;
	__u64 code;
	__u32 first_line;
	__u32 lines_length; /* or CODE_LINES_UNREAD, also for a table that is too long */
	struct code_text name;
	struct code_text file;
	__u8 lines[];
};

enum python_frames {
	PYTHON_FRAME_OBJECTS, /* each is a run of its own, and counts its instructions */
	PYTHON_MARKED_FRAMES, /* a flag ends a run */
	PYTHON_SHIM_FRAMES,   /* a frame without code does, and its owner says so */
};

/* Fields of a frame or of a code object must lie within so many bytes. */
#define PYTHON_OBJECT_BYTES 256

/* All but the first four are offsets. */
struct python_layout {
	__u64 runtime; /* these three are addresses in the file */
	__u64 code_type;
	__u64 first_code; /* where its lowest executable segment starts */
	__u32 frames;     /* enum python_frames */
	__u32 first_interpreter;
	__u32 next_interpreter;
	__u32 first_thread;
	__u32 next_thread;
	__u32 thread_id;
	__u32 thread_frame;
	__u32 frame_in_holder; /* one more than its offset, if thread_frame leads to a holder of it; or 0 */
	__u32 frame_previous;
	__u32 frame_code;
	__u32 frame_instruction;
	__u32 frame_mark;
	__u32 frame_bytes; /* as many as cover those four */
	__u32 code_name;
	__u32 code_file;
	__u32 code_lines;
	__u32 code_first_line;
	__u32 code_bytes; /* likewise */
	__u32 code_instructions;
	__u32 ascii_characters;
	__u32 other_characters;
};
