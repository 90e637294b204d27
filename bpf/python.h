// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Adds a thread's Python frames to its stack. Every walk is bounded, since the lists may be changing.
 *
 * A frame's word holds a bytecode position and a hash of the code object's contents, since Python soon reuses
 * addresses. A code object's name, file and line table are sent once.
 */
#pragma once

#include "bpf/python_objects.h"

#define PYTHON_THREADS_MAX 4096
#define THREAD_STATE_SLOTS 1024
/* A frame's owner, where it has no code and ends a run. */
#define PYTHON_SHIM_OWNER 3
/* From Python 3.14 on, the lowest bits of a reference are flags. */
#define PYTHON_REFERENCE_FLAGS 3

/* Where a thread's state was last found. Threads share slots, since what is there is always checked. */
ARRAY_MAP(thread_states, BPF_MAP_TYPE_ARRAY, 0, __u64, THREAD_STATE_SLOTS);

static __always_inline __u64 word_of_task(__u64 address, struct task_struct *other_task)
{
	__u64 word = 0;

	read_of_task(&word, sizeof(word), address, other_task);
	return word;
}

/*
 * Leaves the state in the window, and sets the walk's frame if it is this thread's and has one. Python knows
 * a thread by its pthread_t, which lies at its thread pointer or just below.
 */
static __always_inline bool try_thread_state(struct unwinder *unwinder, const struct python_layout *layout,
                                             __u64 state, struct task_struct *other_task)
{
	struct interpreted_walk *walk = &unwinder->interpreted;

	if (!read_object(unwinder, WINDOW_FRAME, layout->thread_id + sizeof(__u64), state, other_task))
		return false;
	if (walk->thread_pointer - field_of(unwinder, WINDOW_FRAME, layout->thread_id) < PAGE_BYTES) {
		walk->frame = field_of(unwinder, WINDOW_FRAME, layout->thread_frame);
		if (layout->frame_in_holder)
			walk->frame = word_of_task(walk->frame + layout->frame_in_holder - 1, other_task);
	}
	return true;
}

static __always_inline long visit_thread_state(struct interpreter_loop *loop, struct task_struct *other_task)
{
	struct interpreted_walk *walk = &loop->unwinder->interpreted;
	const struct python_layout *layout = loop->layout;

	if (!walk->state && walk->interpreter) {
		walk->state = word_of_task(walk->interpreter + layout->first_thread, other_task);
		walk->interpreter = word_of_task(walk->interpreter + layout->next_interpreter, other_task);
		return 0;
	}
	if (!walk->state || !try_thread_state(loop->unwinder, layout, walk->state, other_task) || walk->frame)
		return 1;
	walk->state = field_of(loop->unwinder, WINDOW_FRAME, layout->next_thread);
	return 0;
}

static __always_inline __u64 position_in_code(const struct unwinder *unwinder,
                                              const struct python_layout *layout, __u64 code_address)
{
	__u64 instruction = field_of(unwinder, WINDOW_FRAME, layout->frame_instruction);
	__u64 position = layout->frames == PYTHON_FRAME_OBJECTS
	                     ? (__u32)(instruction + 2)
	                     : (instruction + 4 - code_address - layout->code_instructions) / 2;

	return position < INTERPRETED_POSITIONS ? position : 0;
}

static __always_inline long visit_frame(struct interpreter_loop *loop, struct task_struct *other_task)
{
	struct unwinder *unwinder = loop->unwinder;
	struct interpreted_walk *walk = &unwinder->interpreted;
	const struct python_layout *layout = loop->layout;

	/* One word is left for saying that the rest was cut. */
	if (unwinder->stack.depth >= FRAMES_MAX - 1 ||
	    !read_object(unwinder, WINDOW_FRAME, layout->frame_bytes, walk->frame, other_task))
		return 1;

	__u8 mark = field_of(unwinder, WINDOW_FRAME, layout->frame_mark);
	__u64 address = field_of(unwinder, WINDOW_FRAME, layout->frame_code) & ~(__u64)PYTHON_REFERENCE_FLAGS;
	bool is_shim = layout->frames == PYTHON_SHIM_FRAMES && mark >= PYTHON_SHIM_OWNER;
	bool ends_run = layout->frames == PYTHON_SHIM_FRAMES ? mark == PYTHON_SHIM_OWNER
	                                                     : layout->frames == PYTHON_FRAME_OBJECTS || mark;
	__u64 code = is_shim ? CODE_NOTHING : identify_code(unwinder, layout, address, other_task);
	__u64 position = is_shim ? 0 : position_in_code(unwinder, layout, address);

	if (code == CODE_CUT)
		return 1;
	push_frame(&unwinder->stack,
	           INTERPRETED_TAG | ends_run * INTERPRETED_ENDS_RUN | position << INTERPRETED_CODE_BITS | code);
	walk->frame = field_of(unwinder, WINDOW_FRAME, layout->frame_previous);
	return walk->frame == 0;
}

/* A program that cannot sleep must not contain the reads of another task, so each callback has two forms. */
static long visit_own_state(__u32 step __attribute__((unused)), struct interpreter_loop *loop)
{
	return opaque(visit_thread_state(loop, NULL)) != 0;
}

static long visit_own_frame(__u32 step __attribute__((unused)), struct interpreter_loop *loop)
{
	return opaque(visit_frame(loop, NULL)) != 0;
}

static long visit_other_state(__u32 step __attribute__((unused)), struct interpreter_loop *loop)
{
	return !loop->other_task || opaque(visit_thread_state(loop, loop->other_task)) != 0;
}

static long visit_other_frame(__u32 step __attribute__((unused)), struct interpreter_loop *loop)
{
	return !loop->other_task || opaque(visit_frame(loop, loop->other_task)) != 0;
}

static __always_inline const struct python_layout *layout_of(const struct interpreted_walk *walk)
{
	__u32 image = walk->image;

	return bpf_map_lookup_elem(&python_layouts, &image);
}

static __always_inline __u64 *remembered_state(const struct interpreted_walk *walk)
{
	__u32 slot = walk->state_slot;

	return bpf_map_lookup_elem(&thread_states, &slot);
}

/* A new process whose executable is the interpreter need not wait for the engine to hear of it. */
static __always_inline bool find_in_executable(struct interpreted_walk *walk, struct task_struct *task)
{
	struct inode *inode = BPF_CORE_READ(task, mm, exe_file, f_inode);
	struct file_key key = {.inode = BPF_CORE_READ(inode, i_ino), .size = BPF_CORE_READ(inode, i_size)};
	const struct file_image *file = bpf_map_lookup_elem(&files, &key);

	if (!file)
		return false;
	walk->image = file->image;

	const struct python_layout *layout = layout_of(walk);

	if (layout)
		walk->bias = BPF_CORE_READ(task, mm, start_code) - layout->first_code;
	return layout;
}

/* Starts the walk. False if the task is running no Python. */
static __always_inline bool find_python_frame(struct unwinder *unwinder, struct task_struct *task,
                                              const bool is_other)
{
	__u64 program = program_of(task);
	const struct interpreter *interpreter = bpf_map_lookup_elem(&interpreters, &program);
	struct interpreted_walk *walk = &unwinder->interpreted;
	struct task_struct *other_task = is_other ? task : NULL;

	*walk = (struct interpreted_walk){.thread_pointer = thread_pointer(task)};
	if (interpreter) {
		walk->image = interpreter->image;
		walk->bias = interpreter->bias;
	} else if (!find_in_executable(walk, task)) {
		return false;
	}
	walk->state_slot = mix(task->tgid, walk->thread_pointer) % THREAD_STATE_SLOTS;

	const struct python_layout *layout = layout_of(walk);
	struct interpreter_loop loop = {unwinder, other_task, layout};
	__u64 *state = remembered_state(walk);

	if (!layout || !state)
		return false;
	if (*state && try_thread_state(unwinder, layout, *state, other_task) && walk->frame)
		return true;
	walk->interpreter = word_of_task(walk->bias + layout->runtime + layout->first_interpreter, other_task);
	bpf_loop(PYTHON_THREADS_MAX, is_other ? visit_other_state : visit_own_state, &loop, 0);
	*state = walk->frame ? walk->state : 0;
	return walk->frame;
}

static __always_inline void add_python_frames(struct unwinder *unwinder, struct task_struct *task,
                                              const bool is_other)
{
	struct interpreter_loop loop = {unwinder, task, layout_of(&unwinder->interpreted)};

	/* Native frames that are cut anyway make room for the innermost of Python's. */
	if (unwinder->stack.end == END_TOO_DEEP &&
	    unwinder->stack.depth > USER_FRAMES_MAX - INTERPRETED_FRAMES_LEAST)
		unwinder->stack.depth -= INTERPRETED_FRAMES_LEAST;
	if (loop.layout)
		bpf_loop(FRAMES_MAX, is_other ? visit_other_frame : visit_own_frame, &loop, 0);

	__u64 *state = unwinder->interpreted.frame ? remembered_state(&unwinder->interpreted) : NULL;

	if (!state)
		return;
	push_frame(&unwinder->stack, INTERPRETED_TAG | CODE_CUT);
	*state = 0;
}

/* Each step has a frame of its own, for Linux 6.1's short stack. */
__noinline int find_own_python_frame(struct unwinder *unwinder)
{
	return unwinder && find_python_frame(unwinder, bpf_get_current_task_btf(), false);
}

__noinline int add_own_python_frames(struct unwinder *unwinder)
{
	if (unwinder)
		add_python_frames(unwinder, NULL, false);
	return 0;
}
