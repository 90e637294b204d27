// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * From an address in the current process to its frame word and unwind rule. A program that runs in the task's
 * own context, and may sleep, defines IN_USER_CONTEXT first.
 *
 * Nearly every address is found in a lock-free cache. One library can replace another at the same address, so
 * a cached file is checked against eight bytes of its build id in the target's memory. On a miss, user probes
 * read the kernel's own list of mappings, so fork, exec and dlopen need no help from the engine. Samples and
 * kernel probes may not lock that list, and use one that the engine uploads.
 */
#pragma once

#include "bpf/maps.h"

#define BISECTION_STEPS 24

struct lookup {
	__u64 space; /* names the process's address space, until its next exec */
	__u64 cache_salt;
	__u64 page_bytes;
	__u64 address;
	__u64 frame; /* the answer */
	union rule rule;
	__u32 stamped_image; /* the last one whose stamp this walk has checked */

	/* Bisections keep their bounds here, where the verifier does not follow them. */
	__u32 low;
	__u32 high;
	struct mapping mapping;
	__u32 result;
};

enum lookup_result {
	LOOKUP_FOUND,
	LOOKUP_UNKNOWN, /* the engine may know */
	LOOKUP_NOT_CODE,
};

struct lookup_loop {
	struct lookup *lookup;
	const struct chunk *chunk;
};

static __always_inline long read_user(void *into, __u64 size, __u64 address)
{
	long failed = bpf_probe_read_user(into, size, (const void *)address);

#ifdef IN_USER_CONTEXT
	if (failed)
		failed = bpf_copy_from_user(into, size, (const void *)address);
#endif
	return failed;
}

/* Whether the file that is mapped with this bias is still the image. */
static __always_inline bool stamp_agrees(const struct image *image, __u64 bias)
{
	__u64 stamp = 0;

	if (!image->stamp_address)
		return true;
	if (read_user(&stamp, sizeof(stamp), bias + image->stamp_address) == 0)
		return stamp == image->stamp;
#ifdef IN_USER_CONTEXT
	return false;
#else
	/* An absent page says nothing. The engine raises the mapping epoch moments after a change. */
	return true;
#endif
}

static long bisect_mappings(__u32 step __attribute__((unused)), struct lookup_loop *loop)
{
	struct lookup *lookup = loop->lookup;
	struct mapping_key key = {.space = lookup->space, .index = (lookup->low + lookup->high) / 2};
	const struct mapping *mapping = bpf_map_lookup_elem(&mappings, &key);

	if (!mapping || lookup->low >= lookup->high)
		return 1;
	if (lookup->address < mapping->start) {
		lookup->high = key.index;
	} else if (lookup->address >= mapping->end) {
		lookup->low = key.index + 1;
	} else {
		lookup->mapping = *mapping;
		return 1;
	}
	return 0;
}

static __always_inline bool find_listed_mapping(struct lookup *lookup)
{
	struct mapping_key key = {.space = lookup->space, .index = MAPPING_COUNT};
	const struct mapping *count = bpf_map_lookup_elem(&mappings, &key);
	struct lookup_loop loop = {.lookup = lookup};

	if (!count)
		return false;
	lookup->low = 0;
	lookup->high = count->end;
	lookup->mapping.end = 0;
	bpf_loop(BISECTION_STEPS, bisect_mappings, &loop, 0);
	return lookup->mapping.end != 0;
}

#ifdef IN_USER_CONTEXT
static long identify_area(struct task_struct *task, struct vm_area_struct *area, struct lookup_loop *loop)
{
	struct lookup *lookup = loop->lookup;
	struct inode *inode = BPF_CORE_READ(area, vm_file, f_inode);
	struct file_key key = {.inode = BPF_CORE_READ(inode, i_ino), .size = BPF_CORE_READ(inode, i_size)};
	const struct file_image *file = bpf_map_lookup_elem(&files, &key);

	if (!(area->vm_flags & VM_EXEC)) {
		lookup->result = LOOKUP_NOT_CODE;
	} else if (!inode && area->vm_start != (__u64)BPF_CORE_READ(task, mm, context.vdso)) {
		lookup->mapping.image = IMAGE_ANONYMOUS;
		lookup->mapping.bias = 0;
		lookup->result = LOOKUP_FOUND;
	} else if (file) {
		lookup->mapping.image = file->image;
		lookup->mapping.bias =
			area->vm_start - area->vm_pgoff * lookup->page_bytes - file->address_less_offset;
		lookup->result = LOOKUP_FOUND;
	}
	return 0;
}
#endif

/* Asks the kernel itself, which needs no help from the engine after a fork, an exec or a dlopen. */
static __always_inline enum lookup_result find_real_mapping(struct lookup *lookup __attribute__((unused)))
{
#ifdef IN_USER_CONTEXT
	struct lookup_loop loop = {.lookup = lookup};

	lookup->result = LOOKUP_UNKNOWN;
	if (bpf_find_vma(bpf_get_current_task_btf(), lookup->address, identify_area, &loop, 0) == -ENOENT)
		return LOOKUP_NOT_CODE;
	return lookup->result;
#else
	return LOOKUP_UNKNOWN;
#endif
}

static long bisect_chunks(__u32 step __attribute__((unused)), struct lookup_loop *loop)
{
	struct lookup *lookup = loop->lookup;
	struct chunk_key key = {.image = lookup->mapping.image, .index = (lookup->low + lookup->high) / 2};
	const struct chunk *chunk = bpf_map_lookup_elem(&chunks, &key);

	if (!chunk || key.index == lookup->low)
		return 1;
	if (chunk->addresses[0] <= (lookup->frame & FRAME_ADDRESS_MASK))
		lookup->low = key.index;
	else
		lookup->high = key.index;
	return 0;
}

static long bisect_rows(__u32 step, struct lookup_loop *loop)
{
	struct lookup *lookup = loop->lookup;
	__u32 row = (lookup->low + (CHUNK_ROWS / 2 >> step)) % CHUNK_ROWS;

	if (loop->chunk->addresses[row] <= (lookup->frame & FRAME_ADDRESS_MASK))
		lookup->low = row;
	return 0;
}

static __always_inline void find_row(struct lookup *lookup, const struct image *image)
{
	struct lookup_loop loop = {.lookup = lookup};

	lookup->low = 0;
	lookup->high = image->chunks;
	bpf_loop(BISECTION_STEPS, bisect_chunks, &loop, 0);

	struct chunk_key key = {.image = lookup->mapping.image, .index = lookup->low};
	const struct chunk *chunk = bpf_map_lookup_elem(&chunks, &key);

	if (!chunk || chunk->addresses[0] > (lookup->frame & FRAME_ADDRESS_MASK))
		return;
	loop.chunk = chunk;
	lookup->low = 0;
	bpf_loop(__builtin_ctz(CHUNK_ROWS), bisect_rows, &loop, 0);
	lookup->rule = chunk->rules[lookup->low % CHUNK_ROWS];
}

/* What a process has in common with its forks, and with no other program. */
static __always_inline __u64 program_of(struct task_struct *task)
{
	return program_name(BPF_CORE_READ(task, mm, start_stack), BPF_CORE_READ(task, mm, end_code));
}

static __always_inline void note_interpreter(struct lookup *lookup)
{
	__u64 program = program_of(bpf_get_current_task_btf());
	const struct interpreter *known = bpf_map_lookup_elem(&interpreters, &program);

	if (!known || known->bias != lookup->mapping.bias || known->image != lookup->mapping.image)
		bpf_map_update_elem(&interpreters, &program,
		                    &(struct interpreter){lookup->mapping.bias, lookup->mapping.image}, BPF_ANY);
}

/* Answers from lookup->mapping, unless its image is not in the kernel or is no longer mapped there. */
__noinline int lookup_in_mapping(struct lookup *lookup)
{
	if (!lookup)
		return false;

	__u32 id = lookup->mapping.image;
	const struct image *image = bpf_map_lookup_elem(&images, &id);

	lookup->rule.bits = 0;
	lookup->frame = (__u64)id << FRAME_IMAGE_SHIFT | (lookup->address - lookup->mapping.bias);
	if (id == IMAGE_ANONYMOUS)
		return true;
	if (!image || !stamp_agrees(image, lookup->mapping.bias))
		return false;
	if (image->is_interpreter)
		note_interpreter(lookup);
	find_row(lookup, image);
	lookup->rule.unloadable = image->unloadable;
	return true;
}

__noinline int lookup_uncached(struct lookup *lookup)
{
	if (!lookup)
		return LOOKUP_UNKNOWN;

	enum lookup_result result = find_real_mapping(lookup);

	if (result == LOOKUP_NOT_CODE)
		return result;
	if ((result == LOOKUP_FOUND || find_listed_mapping(lookup)) && lookup_in_mapping(lookup))
		return LOOKUP_FOUND;
	return LOOKUP_UNKNOWN;
}

static __always_inline bool is_still_mapped(struct lookup *lookup)
{
	__u32 id = lookup->frame >> FRAME_IMAGE_SHIFT;

	if (!lookup->rule.unloadable || id == lookup->stamped_image)
		return true;

	const struct image *image = bpf_map_lookup_elem(&images, &id);

	if (!image || !stamp_agrees(image, lookup->address - (lookup->frame & FRAME_ADDRESS_MASK)))
		return false;
	lookup->stamped_image = id;
	return true;
}

static __always_inline __u64 space_of(struct task_struct *task)
{
	return mix(mix(task->group_leader->start_time, task->self_exec_id), task->tgid);
}

static __always_inline void lookup_begin(struct lookup *lookup, const struct settings *current,
                                         struct task_struct *task)
{
	lookup->space = space_of(task);
	lookup->cache_salt = mix(lookup->space, current->mapping_epoch);
	lookup->page_bytes = current->page_bytes;
	lookup->stamped_image = IMAGE_ANONYMOUS;
}

static __always_inline enum lookup_result lookup_address(struct lookup *lookup, __u64 address)
{
	__u64 key = mix(lookup->cache_salt, address);
	__u32 slot = key >> (64 - RULE_CACHE_BITS);
	volatile struct cached_rule *cached = bpf_map_lookup_elem(&rule_cache, &slot);

	if (!cached)
		return LOOKUP_UNKNOWN;
	lookup->address = address;
	lookup->frame = cached->frame;
	lookup->rule.bits = cached->rule.bits;
	if ((cached->check ^ lookup->frame ^ lookup->rule.bits) == key && is_still_mapped(lookup))
		return LOOKUP_FOUND;

	enum lookup_result result = lookup_uncached(lookup);

	if (result == LOOKUP_FOUND) {
		cached->frame = lookup->frame;
		cached->rule.bits = lookup->rule.bits;
		cached->check = key ^ lookup->frame ^ lookup->rule.bits;
	}
	return result;
}
