// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Keeps a table of the kernel's live slab objects, each with the kernel stack that allocated it. */
#include "bpf/blocks.h"
#include "bpf/cost.h"
#include "bpf/interrupts.h"
#include "bpf/stack.h"

/* What kmalloc(0) returns. */
#define ZERO_SIZE_POINTER 16
#define BULK_FREES_MAX 4096

struct kmem_cache {
	unsigned int object_size;
} KERNEL_TYPE;

/* Allocated beforehand: an entry that came from the slab would itself need an entry, without end. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, SLAB_OBJECTS_MAX);
	__uint(key_size, sizeof(struct block_key));
	__uint(value_size, sizeof(struct block));
} slab_objects SEC(".maps");

/* The kernel never runs a program twice at once on a CPU, so one for each program is enough. */
enum allocator {
	BY_SIZE,
	BY_CACHE,
	ALLOCATORS,
};

ARRAY_MAP(own_unwinders, BPF_MAP_TYPE_PERCPU_ARRAY, 0, struct unwinder, ALLOCATORS);

static __always_inline int add_object(void *context, __u32 allocator, __u64 address, __u64 size)
{
	const struct settings *current = settings_get();
	struct unwinder *unwinder = bpf_map_lookup_elem(&own_unwinders, &allocator);

	if (!current || !unwinder || !current->tracing || !current->heap_epoch || address <= ZERO_SIZE_POINTER)
		return 0;

	__u32 pid = current_pid(current);

	if (pid == current->self_pid && !is_in_interrupt(current))
		return 0;

	__u64 began_ns = cost_begin(current);
	struct block_key key = {.address = address, .epoch = current->heap_epoch};
	struct block block = {.size = size, .stack = STACK_ID_LOST, .time_ns = bpf_ktime_get_ns()};

	stack_begin(unwinder, pid);
	stack_add_kernel_frames(unwinder, context, 0);
	if (stack_finish(unwinder) && stack_send_once(unwinder))
		block.stack = unwinder->stack.id;
	else
		count_loss(LOSS_STACKS);
	count(key.epoch, HEAP_ALLOCATIONS, 1);
	insert_block(&slab_objects, &key, &block);
	cost_end(began_ns, COST_OF_PROFILE, OWNER_LEAKS);
	return 0;
}

__noinline int remove_object(__u64 address)
{
	const struct settings *current = settings_get();

	if (!current || !current->tracing || !current->heap_epoch || address <= ZERO_SIZE_POINTER)
		return 0;

	__u64 began_ns = cost_begin(current);
	struct block_key key = {.address = address, .epoch = current->heap_epoch};
	bool is_known = remove_block(&slab_objects, &key);

	if (is_known || current_pid(current) != current->self_pid)
		count(key.epoch, is_known ? HEAP_FREED : HEAP_FREED_OLDER, 1);
	cost_end(began_ns, COST_OF_PROFILE, OWNER_LEAKS);
	return 0;
}

/* The four tracepoints all begin with the caller and the object. */
SEC("raw_tp/kfree")
int on_kfree(struct bpf_raw_tracepoint_args *context)
{
	remove_object(context->args[1]);
	return 0;
}

SEC("raw_tp/kmem_cache_free")
int on_cache_free(struct bpf_raw_tracepoint_args *context)
{
	remove_object(context->args[1]);
	return 0;
}

SEC("raw_tp/kmalloc")
int on_kmalloc(struct bpf_raw_tracepoint_args *context)
{
	return add_object(context, BY_SIZE, context->args[1], context->args[2]);
}

SEC("raw_tp/kmem_cache_alloc")
int on_cache_alloc(struct bpf_raw_tracepoint_args *context)
{
	const struct kmem_cache *cache = (const struct kmem_cache *)context->args[2];

	return add_object(context, BY_CACHE, context->args[1], BPF_CORE_READ(cache, object_size));
}

static long remove_listed(__u32 index, const __u64 *list)
{
	__u64 address = 0;

	bpf_probe_read_kernel(&address, sizeof(address), (const __u64 *)*list + index);
	remove_object(address);
	return 0;
}

/* kmem_cache_free_bulk(cache, count, objects) has no tracepoint, and kfree_rcu() and the network use it. */
SEC("kprobe/kmem_cache_free_bulk")
int on_bulk_free(struct machine_registers *registers)
{
	__u64 values[REGISTERS] = {};

	registers_by_dwarf_number(values, registers);

	__u64 objects = values[REGISTER_SECOND_ARGUMENT], list = values[REGISTER_THIRD_ARGUMENT];

	bpf_loop(objects < BULK_FREES_MAX ? objects : BULK_FREES_MAX, remove_listed, &list, 0);
	return 0;
}
