// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Tells the engine which files a stack points into. With a binary as the target, nothing records what
 * processes map, and one may be gone before the engine can ask.
 */
#pragma once

#include "bpf/walk.h"

#ifdef IN_USER_CONTEXT

#define WORDS_SEARCHED 2048
#define PATH_STEPS 48

LRU_MAP(own_reported, struct mapping_key, bool, 1024);

struct path_loop {
	struct mapping_record *record;
	struct path_cursor *cursor;
};

static __always_inline bool is_first_mention(__u64 space, __u64 address)
{
	struct mapping_key key = {.space = space, .index = address};
	bool mentioned = true;

	return bpf_map_update_elem(&own_reported, &key, &mentioned, BPF_NOEXIST) == 0;
}

static long climb_path(__u32 step __attribute__((unused)), struct path_loop *loop)
{
	struct dentry *entry = (struct dentry *)loop->cursor->entry;
	struct mount *mount = (struct mount *)loop->cursor->mount;
	__u64 length = loop->record->length;

	if (entry == BPF_CORE_READ(mount, mnt.mnt_root)) {
		loop->cursor->entry = (__u64)BPF_CORE_READ(mount, mnt_mountpoint);
		loop->cursor->mount = (__u64)BPF_CORE_READ(mount, mnt_parent);
		return loop->cursor->mount == (__u64)mount;
	}
	PIN(length);
	if (length > PATH_BYTES - NAME_BYTES)
		return 1;
	loop->record->length += bpf_probe_read_kernel_str(&loop->record->names[length], NAME_BYTES,
	                                                  BPF_CORE_READ(entry, d_name.name));
	loop->cursor->entry = (__u64)BPF_CORE_READ(entry, d_parent);
	return loop->cursor->entry == (__u64)entry;
}

static long note_code_area(struct task_struct *task __attribute__((unused)), struct vm_area_struct *area,
                           struct walk_loop *loop)
{
	struct path_cursor *cursor = &loop->unwinder->cursor;

	if (area->vm_flags & VM_EXEC) {
		cursor->file = (__u64)BPF_CORE_READ(area, vm_file);
		cursor->start = area->vm_start;
		cursor->end = area->vm_end;
		cursor->first_page = area->vm_pgoff;
	}
	return 0;
}

__noinline int report_mapping_at(struct unwinder *unwinder, __u64 address)
{
	struct walk_loop loop = {.unwinder = unwinder};

	if (!unwinder)
		return 0;

	struct path_cursor *cursor = &unwinder->cursor;

	cursor->file = 0;
	bpf_find_vma(bpf_get_current_task_btf(), address, note_code_area, &loop, 0);
	if (!cursor->file || !is_first_mention(unwinder->lookup.space, cursor->start))
		return 0;

	struct file *file = (struct file *)cursor->file;
	struct mapping_record *record = bpf_ringbuf_reserve(&records, sizeof(*record), 0);

	if (!record)
		return 0;
	record->type = RECORD_MAPPING;
	record->pid = unwinder->stack.pid;
	record->time_ns = bpf_ktime_get_ns();
	record->space = unwinder->lookup.space;
	record->start = cursor->start;
	record->end = cursor->end;
	record->offset = cursor->first_page * unwinder->lookup.page_bytes;
	record->inode = BPF_CORE_READ(file, f_inode, i_ino);
	record->device = BPF_CORE_READ(file, f_inode, i_sb, s_dev);
	record->length = 0;
	cursor->entry = (__u64)BPF_CORE_READ(file, f_path.dentry);
	cursor->mount = (__u64)BPF_CORE_READ(file, f_path.mnt) - bpf_core_field_offset(struct mount, mnt);
	bpf_loop(PATH_STEPS, climb_path, &(struct path_loop){.record = record, .cursor = cursor}, 0);
	bpf_ringbuf_submit(record, 0);
	return 0;
}

static long try_stack_word(__u32 index, struct walk_loop *loop)
{
	__u64 word;

	if (!read_stack(loop->unwinder, loop->unwinder->start.registers[REGISTER_SP] + index * sizeof(word),
	                &word))
		return 1;
	if (word >= LOWEST_CODE_ADDRESS)
		report_mapping_at(loop->unwinder, without_signature(word));
	return 0;
}

/* After a walk that stopped at unwinder->lookup.address. Any word on the stack may be a later return address.
 */
static __always_inline void report_mappings(struct unwinder *unwinder, const struct settings *current)
{
	struct walk_loop loop = {.unwinder = unwinder};

	if (!current->system_wide || !is_first_mention(unwinder->lookup.space, unwinder->lookup.address | 1))
		return;
	report_mapping_at(unwinder, unwinder->start.pc);
	report_mapping_at(unwinder, unwinder->lookup.address);
	bpf_loop(WORDS_SEARCHED, try_stack_word, &loop, 0);
}

#else

/* Elsewhere the areas cannot be searched, and the engine records what is mapped. */
static __always_inline void report_mappings(struct unwinder *unwinder __attribute__((unused)),
                                            const struct settings *current __attribute__((unused)))
{
}

#endif
