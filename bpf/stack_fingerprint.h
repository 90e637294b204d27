// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Recognises a stack that has just been copied, without any unwind rules. A path follows from the addresses
 * on the stack, so two stacks that differ only in words which cannot be addresses have the same path.
 *
 * New mappings and rules reach the kernel tens of milliseconds late, which can be thousands of hits. So each
 * copy has a hash of its place and of every stack word that points into code or the stack (outside user
 * probes, that could be an address). After two copies, hits with that hash are only counted.
 */
#pragma once

#include "bpf/stack_copy_go.h"

#ifdef IN_USER_CONTEXT
/* Sets cursor.file to what tells this code from any other at its place, or to 0 for data. */
static long note_area(struct task_struct *task __attribute__((unused)), struct vm_area_struct *area,
                      struct walk_loop *loop)
{
	struct path_cursor *cursor = &loop->unwinder->cursor;

	cursor->start = area->vm_start;
	cursor->end = area->vm_end;
	cursor->file = 0;
	if (area->vm_flags & VM_EXEC)
		cursor->file =
			mix(mix(BPF_CORE_READ(area, vm_file, f_inode, i_ino), area->vm_pgoff), area->vm_start) | 1;
	return 0;
}
#endif

/* What a word adds to the fingerprint: nothing if it can be neither a return address nor a frame's. */
static __always_inline __u64 bearing_on_path(struct walk_loop *loop, __u64 word)
{
	struct unwinder *unwinder = loop->unwinder;
	struct task_struct *task = bpf_get_current_task_btf();

	word = without_signature(word);
	if (word < LOWEST_CODE_ADDRESS || word >> FRAME_IMAGE_SHIFT)
		return 0;
	if (word - (unwinder->search.start - RED_ZONE) <= COPY_PIECES_MAX * COPY_PIECE)
		return word;
#ifdef IN_USER_CONTEXT
	const struct path_cursor *area = &unwinder->cursor;
	long failure = word >= area->start && word < area->end ? 0 : bpf_find_vma(task, word, note_area, loop, 0);

	if (failure == -ENOENT || (!failure && !area->file))
		return 0;
	if (!failure)
		return mix(area->file, word);
#endif
	/* It may be code, and other code at the same address would have had to be faulted in. */
	return mix(task->min_flt + task->maj_flt, word);
}

/* A window that cannot be read is all zeros, as it is absent from a copy. */
static long mix_stack_word(__u32 index, struct walk_loop *loop)
{
	struct unwinder *unwinder = loop->unwinder;
	__u64 address = unwinder->search.start + (__u64)index * sizeof(__u64);
	__u64 offset = address % WINDOW_BYTES;

	if (index == 0 || offset < sizeof(__u64))
		bpf_probe_read_user(unwinder->window, WINDOW_BYTES, (const void *)(address - offset));
	PIN(offset);

	__u64 word = *(const __u64 *)__builtin_assume_aligned(
		&unwinder->window[offset & (WINDOW_BYTES - sizeof(__u64))], sizeof(__u64));

	unwinder->fingerprint = mix(unwinder->fingerprint, bearing_on_path(loop, word));
	return 0;
}

/*
 * Sets unwinder->fingerprint. False if the path depends on more than this stack: on a Go thread's other
 * stack, or on the addresses that return probes have taken off it.
 */
__noinline int take_fingerprint(struct unwinder *unwinder)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct walk_loop loop = {.unwinder = unwinder};

	if (!unwinder || unwinder->trampoline || may_run_go(task))
		return false;

	const struct walk_start *start = &unwinder->start;
	__u64 hash = mix(unwinder->stack.id, unwinder->lookup.cache_salt);

	/* The word below the stack pointer may be a return address that has just been popped. */
	unwinder->search.start = start->registers[REGISTER_SP] - sizeof(__u64);
	unwinder->cursor.end = 0;
	hash = mix(mix(hash, start->registers[REGISTER_SP]), unwinder->stack.by_process);
	hash = mix(mix(hash, start->pc), bearing_on_path(&loop, start->pc));
	hash = mix(hash, bearing_on_path(&loop, start->registers[REGISTER_FP]));
	hash = mix(hash, bearing_on_path(&loop, link_register(start->registers)));
	hash = mix(hash, name_bits(&unwinder->stack.thread));
	unwinder->fingerprint = mix(hash, start->caller_use == CALLER_UNKNOWN ? 0 : start->caller_pc);
	unwinder->window_length = 0;

	__u64 length = stack_extent(task, unwinder->search.start);

	bpf_loop((length < COPY_BYTES_MAX ? length : COPY_BYTES_MAX) / sizeof(__u64), mix_stack_word, &loop, 0);
	return true;
}

/* If not, it notes the fingerprint in place of the oldest. */
__noinline int was_copied_lately(struct unwinder *unwinder)
{
	if (!unwinder)
		return false;
	for (int i = 0; i < COPIES_REMEMBERED; i++)
		if (unwinder->copied[i] == unwinder->fingerprint)
			return true;
	unwinder->copied[unwinder->copies++ % COPIES_REMEMBERED] = unwinder->fingerprint;
	return false;
}

/*
 * Gives its id to a stack that only the engine can walk, and says whether the engine has it already. The
 * first copy's id serves once. The second copy of the same stack gets an ordinary one, which later hits
 * share.
 */
__noinline int identify_copy(struct unwinder *unwinder)
{
	if (!unwinder)
		return false;
	if (take_fingerprint(unwinder)) {
		__u64 id = shared_id(unwinder->fingerprint);
		bool is_sent = bpf_map_lookup_elem(&sent_stacks, &id) != NULL;

		if (is_sent || was_copied_lately(unwinder)) {
			unwinder->stack.id = id;
			return is_sent;
		}
	}
	unwinder->stack.id = mix(mix(unwinder->stack.id, bpf_ktime_get_ns()), bpf_get_current_pid_tgid()) << 2 |
	                     STACK_ID_COPIED | unwinder->is_lasting * STACK_ID_LASTING;
	return false;
}

/* Call once the copy is on its way. */
__noinline int remember_copy(struct unwinder *unwinder)
{
	__u64 id = unwinder ? unwinder->stack.id : STACK_ID_COPIED;
	__u8 is_sent = true;

	if (!(id & STACK_ID_COPIED))
		bpf_map_update_elem(&sent_stacks, &id, &is_sent, BPF_ANY);
	return true;
}
