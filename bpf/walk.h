// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Walks up the current task's user stack by its files' unwind rules. */
#pragma once

#include "bpf/rules.h"

#define WINDOW_BYTES 1024
#define PAGE_BYTES 4096 /* the smallest there are */
#define RETURN_PROBES_MAX 64
#define LOWEST_CODE_ADDRESS 0x10000
#define COPIES_REMEMBERED 32

/* How far bpf/mapping_report.h has come with one area. */
struct path_cursor {
	__u64 start;
	__u64 end;
	__u64 first_page;
	__u64 file;
	__u64 entry;
	__u64 mount;
};

/* How the runtime's `g` begins, in every release. Its thread's record begins with the `g` of its own stack.
 */
struct goroutine {
	__u64 stack_low;
	__u64 stack_high;
	__u64 unused[4];
	__u64 thread;
	__u64 saved_sp;
};

/* How far bpf/stack_copy_go.h has come in looking for a thread's other stack. */
struct stack_search {
	struct goroutine record; /* the last one read */
	__u64 start;             /* of the running goroutine's stack */
	__u64 end;
	__u64 word; /* the last one read */
	__u64 goroutine;
	__u64 other_stack;  /* 0 until it is found */
	__u64 other_length; /* 0 if unknown */
};

/* How far a walk of an interpreter's frames has come. */
struct interpreted_walk {
	__u64 image;
	__u64 bias;
	__u64 thread_pointer;
	__u64 state_slot;
	__u64 interpreter; /* these two are the next to be searched for the thread */
	__u64 state;
	__u64 frame;
	__u64 code_address; /* the last code object and file name that were read, each with its hash */
	__u64 code;
	__u64 file_address;
	__u64 file;
};

/* Scratch space for one stack. Nothing else may use it between stack_begin() and the stack's last use. */
struct unwinder {
	struct walk_start start;
	struct lookup lookup;
	struct path_cursor cursor;
	union {
		struct stack_search search;
		struct interpreted_walk interpreted;
	};
	__u64 pc;
	__u64 sp;
	__u64 fp;
	__u64 link;
	__u64 trampoline; /* what return probes put in place of return addresses; 0 if none is pending */
	__u64 instance;   /* the next of the kernel's return_instances to look at */
	__u64 fingerprint;
	__u64 copies;
	__u64 copied[COPIES_REMEMBERED]; /* the fingerprints of recent copies, which outlast the stack */
	bool has_user_stack;
	bool is_lasting; /* a copy gets STACK_ID_LASTING */
	bool pc_is_exact;
	__u64 window_start;
	__u64 window_length;
	__u8 window[WINDOW_BYTES];
	struct stack_record stack;
};

struct walk_loop {
	struct unwinder *unwinder;
};

/* An id that any number of hits may share. It is never 0. */
static __always_inline __u64 shared_id(__u64 hash)
{
	return (hash & ~(__u64)STACK_ID_COPIED) | 2;
}

/* What a thread's name changes in a stack's id, whose lowest two bits are flags. */
static __always_inline __u64 name_bits(const union task_name *name)
{
	return name->words[0] ? mix(mix(0, name->words[0]), name->words[1]) << 2 : 0;
}

/* Reads ahead, but never past the page: a read that crosses the top of the stack fails whole. */
__noinline int fill_window(struct unwinder *unwinder, __u64 address)
{
	__u64 length = PAGE_BYTES - address % PAGE_BYTES;

	if (!unwinder)
		return false;
	if (length < sizeof(__u64))
		length = sizeof(__u64);
	PIN(length);
	if (length > WINDOW_BYTES)
		length = WINDOW_BYTES;
	unwinder->window_length = 0;
	if (read_user(unwinder->window, length, address))
		return false;
	unwinder->window_start = address;
	unwinder->window_length = length;
	return true;
}

/* Without the promise of alignment, clang would read it a byte at a time. */
static __always_inline __u64 window_word(const struct unwinder *unwinder, __u64 offset)
{
	PIN(offset);
	return *(const __u64 *)__builtin_assume_aligned(
		&unwinder->window[offset & (WINDOW_BYTES - sizeof(__u64))], sizeof(__u64));
}

static __always_inline bool read_stack(struct unwinder *unwinder, __u64 address, __u64 *word)
{
	__u64 offset = address - unwinder->window_start;

	if (offset >= WINDOW_BYTES || offset % sizeof(__u64) ||
	    offset + sizeof(__u64) > unwinder->window_length) {
		if (!fill_window(unwinder, address))
			return false;
		offset = 0;
	}
	*word = window_word(unwinder, offset);
	return true;
}

/* The address that return probes return to, if the task has any pending; otherwise 0. */
static __always_inline __u64 pending_trampoline(struct task_struct *task)
{
	if (!task->utask || !task->utask->return_instances)
		return 0;
	return task->mm->uprobes_state.xol_area->vaddr;
}

static long find_swapped_return(__u32 step __attribute__((unused)), struct walk_loop *loop)
{
	struct unwinder *unwinder = loop->unwinder;
	struct return_instance *instance = (struct return_instance *)unwinder->instance;

	if (!instance)
		return 1;
	if (BPF_CORE_READ(instance, stack) + RETURN_POPS >= unwinder->sp) {
		unwinder->pc = BPF_CORE_READ(instance, orig_ret_vaddr);
		return 1;
	}
	unwinder->instance = (__u64)BPF_CORE_READ(instance, next);
	return 0;
}

__noinline int restore_swapped_return(struct unwinder *unwinder)
{
	struct walk_loop loop = {.unwinder = unwinder};

	if (unwinder)
		bpf_loop(RETURN_PROBES_MAX, find_swapped_return, &loop, 0);
	return 0;
}

static __always_inline long stop_walk(struct unwinder *unwinder, enum stack_end end)
{
	unwinder->stack.end = end;
	return 1;
}

static __always_inline long return_to(struct unwinder *unwinder, __u64 pc, __u64 sp)
{
	unwinder->pc = without_signature(pc);
	unwinder->sp = sp;
	unwinder->pc_is_exact = false;
	if (!pc)
		return stop_walk(unwinder, END_NO_RULE);
	if (pc == unwinder->trampoline)
		restore_swapped_return(unwinder);
	return 0;
}

static __always_inline long leave_frame(struct unwinder *unwinder, __u64 cfa, __s64 fp_offset,
                                        __s64 return_offset)
{
	__u64 pc = unwinder->link;

	if (cfa < unwinder->sp || (!return_offset && !unwinder->pc_is_exact))
		return stop_walk(unwinder, END_NO_RULE);
	if (fp_offset && !read_stack(unwinder, cfa + fp_offset, &unwinder->fp))
		return stop_walk(unwinder, END_UNREADABLE);
	if (return_offset && !read_stack(unwinder, cfa + return_offset, &pc))
		return stop_walk(unwinder, END_UNREADABLE);
	return return_to(unwinder, pc, cfa);
}

static __always_inline __s64 from_frame_address(union rule large, __s64 offset)
{
	return offset ? offset - 8 - large.cfa_offset : 0;
}

static __always_inline long leave_signal_frame(struct unwinder *unwinder)
{
	__u64 frame = unwinder->sp;

	if (!read_stack(unwinder, frame + SIGNAL_FP_OFFSET, &unwinder->fp) ||
	    (SIGNAL_LINK_OFFSET && !read_stack(unwinder, frame + SIGNAL_LINK_OFFSET, &unwinder->link)) ||
	    !read_stack(unwinder, frame + SIGNAL_SP_OFFSET, &unwinder->sp) ||
	    !read_stack(unwinder, frame + SIGNAL_PC_OFFSET, &unwinder->pc))
		return stop_walk(unwinder, END_UNREADABLE);
	unwinder->pc_is_exact = true;
	return 0;
}

/* Go's frame has the return address at its bottom unless the call pushed it, and below that the frame
 * pointer. */
__noinline int leave_for_goroutine(struct unwinder *unwinder)
{
	if (!unwinder)
		return 1;

	union rule rule = unwinder->lookup.rule;
	__s64 return_offset = RETURN_POPS ? -RETURN_POPS : -rule.cfa_offset;
	__u64 goroutine, depth, top = 0;

	if (!read_stack(unwinder, unwinder->sp + rule.fp_offset, &goroutine) ||
	    !read_stack(unwinder, unwinder->sp + rule.return_offset, &depth) ||
	    (goroutine &&
	     read_user(&top, sizeof(top), goroutine + __builtin_offsetof(struct goroutine, stack_high))))
		return stop_walk(unwinder, END_UNREADABLE);
	unwinder->sp = goroutine ? top - depth : depth;
	return leave_frame(unwinder, unwinder->sp + rule.cfa_offset + RETURN_POPS,
	                   rule.cfa_offset ? return_offset - 8 : 0, return_offset);
}

static __always_inline void push_frame(struct stack_record *stack, __u64 frame)
{
	__u64 depth = stack->depth;

	PIN(depth);
	if (depth < FRAMES_MAX) {
		stack->frames[depth] = frame;
		stack->depth = depth + 1;
	}
	stack->id = mix(stack->id, frame);
	if (frame >> FRAME_IMAGE_SHIFT == IMAGE_ANONYMOUS)
		stack->id = mix(stack->id, stack->pid);
}

/* Most entries have a rule, so their return address is read only on demand. */
static __always_inline __u64 known_caller(struct walk_start *start)
{
	if (!start->caller_pc && start->caller_use == CALLER_IF_NO_RULE)
		start->caller_pc = return_address_at(start->registers, start->caller_sp - RETURN_POPS);
	return start->caller_pc;
}

static long walk_one_frame(__u32 index, struct walk_loop *loop)
{
	struct unwinder *unwinder = loop->unwinder;
	enum lookup_result found = lookup_address(&unwinder->lookup, unwinder->pc - !unwinder->pc_is_exact);

	if (found != LOOKUP_FOUND)
		return stop_walk(unwinder, found == LOOKUP_NOT_CODE ? END_NOT_CODE : END_NEEDS_ENGINE);

	union rule rule = unwinder->lookup.rule;
	__u64 frame = unwinder->lookup.frame;
	__u32 caller_use = index == 0 ? unwinder->start.caller_use : CALLER_UNKNOWN;

	if (caller_use == CALLER_ALWAYS || (caller_use == CALLER_IF_NO_RULE && rule.kind == RULE_NONE)) {
		push_frame(&unwinder->stack, frame);
		return return_to(unwinder, known_caller(&unwinder->start), unwinder->start.caller_sp);
	}

	/* Nothing called the signal return code, so the byte before it is some other function's. */
	if (rule.kind == RULE_SIGNAL)
		frame += !unwinder->pc_is_exact;
	if (rule.kind == RULE_NONE && frame >> FRAME_IMAGE_SHIFT != IMAGE_ANONYMOUS)
		frame |= FRAME_BY_POINTER;
	push_frame(&unwinder->stack, frame);

	switch (rule.kind) {
	case RULE_NONE:
		if (unwinder->fp < unwinder->sp || unwinder->fp % sizeof(__u64))
			return stop_walk(unwinder, END_NO_RULE);
		return leave_frame(unwinder, unwinder->fp + 16, -16, -8);
	case RULE_FROM_SP:
		return leave_frame(unwinder, unwinder->sp + rule.cfa_offset, rule.fp_offset, rule.return_offset);
	case RULE_FROM_FP:
		/* The frame may be on another stack, which may lie lower. */
		unwinder->sp = 0;
		return leave_frame(unwinder, unwinder->fp + rule.cfa_offset, rule.fp_offset, rule.return_offset);
	case RULE_LARGE:
		return leave_frame(unwinder, unwinder->sp + rule.cfa_offset, from_frame_address(rule, rule.fp_offset),
		                   from_frame_address(rule, rule.return_offset));
	case RULE_PLT:
		return leave_frame(unwinder, unwinder->sp + ((__s32)(unwinder->pc & 15) >= rule.cfa_offset ? 16 : 8),
		                   0, -8);
	case RULE_SIGNAL:
		return leave_signal_frame(unwinder);
	case RULE_GOROUTINE:
		return opaque(leave_for_goroutine(unwinder)) != 0;
	case RULE_OUTERMOST:
		return stop_walk(unwinder, END_COMPLETE);
	default:
		return stop_walk(unwinder, END_NEEDS_ENGINE);
	}
}

/* Adds the user frames to unwinder->stack, and says there how they end. */
static __always_inline void walk_user_stack(struct unwinder *unwinder, const struct settings *current)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct walk_loop loop = {.unwinder = unwinder};

	lookup_begin(&unwinder->lookup, current, task);
	unwinder->trampoline = pending_trampoline(task);
	unwinder->instance = unwinder->trampoline ? (__u64)BPF_CORE_READ(task, utask, return_instances) : 0;
	unwinder->pc = unwinder->start.pc;
	unwinder->sp = unwinder->start.registers[REGISTER_SP];
	unwinder->fp = unwinder->start.registers[REGISTER_FP];
	unwinder->link = link_register(unwinder->start.registers);
	unwinder->pc_is_exact = true;
	unwinder->window_length = 0;
	unwinder->stack.end = END_TOO_DEEP;
	bpf_loop(USER_FRAMES_MAX, walk_one_frame, &loop, 0);
}
