// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Says whether a process outside the target maps a file. It reads the tree of mappings from which the kernel
 * itself places breakpoints, so it sees every namespace, and costs nothing for processes without the file.
 * The tree is not locked: while it changes, a mapping may be passed over.
 */
#include "bpf/base.h"
#include "bpf/shared_mappers.h"

#define STEPS_MAX (1 << 20)
#define RB_COLOUR_BITS 3UL
#define VM_MAYSHARE 0x80
#define TASK_NEW 0x800

struct search {
	const struct settings *current;
	struct address_space *file;
	struct rb_node *node;
	struct rb_node *previous;
	__u32 answer;
	__u32 stranger;
};

static __always_inline void visit(struct search *search, struct rb_node *node)
{
	struct vm_area_struct *area = (void *)node - bpf_core_field_offset(struct vm_area_struct, shared.rb);
	struct task_struct *task = BPF_CORE_READ(area, vm_mm, owner);
	__u64 flags = BPF_CORE_READ(area, vm_flags);

	/* A child has its mappings before it joins the target, and may keep them after it has left. */
	if (!task || BPF_CORE_READ(task, __state) & TASK_NEW || BPF_CORE_READ(task, flags) & PF_EXITING ||
	    flags & VM_MAYSHARE || BPF_CORE_READ(area, vm_file, f_mapping) != search->file)
		return;

	__u32 self = search->current->self_pid;
	__u32 pid = task_pid(search->current, task);
	bool is_own = pid == self || task_pid(search->current, BPF_CORE_READ(task, real_parent)) == self;

	if (bpf_map_lookup_elem(&processes, &pid) || (is_own && !(flags & VM_EXEC)))
		return;
	search->answer = MAPPERS_INCLUDE_STRANGER;
	search->stranger = pid;
}

/* Goes along one edge of the tree: down to the left, then to the right, then back up. */
static long take_step(__u32 step __attribute__((unused)), struct search *search)
{
	struct rb_node *node = search->node;

	if (!node) {
		search->answer = MAPPERS_ARE_TRACED;
		return 1;
	}

	struct rb_node *parent = (struct rb_node *)(BPF_CORE_READ(node, __rb_parent_color) & ~RB_COLOUR_BITS);
	struct rb_node *left = BPF_CORE_READ(node, rb_left);
	struct rb_node *right = BPF_CORE_READ(node, rb_right);

	if (search->previous == parent) {
		visit(search, node);
		search->node = left ?: right ?: parent;
	} else {
		search->node = search->previous == left && right ? right : parent;
	}
	search->previous = node;
	return search->answer != MAPPERS_UNKNOWN;
}

SEC("syscall")
int find_stranger(struct mapper_query *query)
{
	struct file **files = BPF_CORE_READ((struct task_struct *)bpf_get_current_task(), files, fdt, fd);
	struct search search = {.current = settings_get()};
	struct file *file;

	if (!search.current || bpf_probe_read_kernel(&file, sizeof(void *), &files[query->fd]))
		return 0;

	struct address_space *mapped = BPF_CORE_READ(file, f_mapping);

	search.file = mapped;
	search.node = BPF_CORE_READ(mapped, i_mmap.rb_root.rb_node);
	bpf_loop(STEPS_MAX, take_step, &search, 0);
	query->answer = search.answer;
	query->stranger = search.stranger;
	return 0;
}
