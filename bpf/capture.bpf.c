// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * All that the basic tier runs in the kernel: it copies out what the handlers will read, and the engine runs
 * them. It keeps to what Linux 4.19 allows: no BTF, loops, global data or rings, and 4,096 instructions.
 */
#include "bpf/platform.h"

#include "bpf/context.h"
#include "bpf/kernel_types.h"
#include "bpf/shared_capture.h"

#include PROCESSOR_HEADER

#define CLONE_THREAD 0x10000
#define SMALLEST_PAGE 4096
/* A system call's record is on the kernel's stack, perhaps near its end. */
#define SHORT_RECORD_BYTES 64

/* perf's header, the length, and padding. */
#define RECORD_OVERHEAD 16

/* A cache line for each CPU. */
struct ring_position {
	__u64 bytes;
	__u64 unused[7];
};

#define OUTPUT_MAP(name) ARRAY_MAP(name, BPF_MAP_TYPE_PERF_EVENT_ARRAY, 0, __u32, 0)

OUTPUT_MAP(hits);
OUTPUT_MAP(stacks);
OUTPUT_MAP(task_changes);
ARRAY_MAP(rows, BPF_MAP_TYPE_ARRAY, 0, struct capture_row, CAPTURE_ROWS_MAX);
/* The ids of the target's threads and processes. Before Linux 6.1 its entries must be allocated in advance.
 */
KEYED_MAP(followed, BPF_MAP_TYPE_HASH, 0, __u32, __u32, 65536);
/* Both by CAPTURE_RING(): the bytes that have gone into a ring, and how far the engine lets that go. */
ARRAY_MAP(written, BPF_MAP_TYPE_ARRAY, 0, struct ring_position, CAPTURE_RINGS_MAX);
ARRAY_MAP(allowed, BPF_MAP_TYPE_ARRAY, 0, __u64, CAPTURE_RINGS_MAX);
ARRAY_MAP(losses, BPF_MAP_TYPE_ARRAY, 0, struct capture_losses, 1);

#define AS_TEXT(text) #text
/* Loads a mark with one instruction, which the compiler cannot fold into others. */
#define MARKED(mark)                                                                                         \
	({                                                                                                       \
		__u64 number;                                                                                        \
		asm volatile("%0 = " AS_TEXT(mark) " ll" : "=r"(number));                                            \
		number;                                                                                              \
	})

/* They take turns, since a program has 512 bytes of stack. */
union parts {
	struct capture_header header;
	struct captured_stack stack;
	struct captured_memory memory;
	struct captured_hit hit;
};

static __always_inline __u64 read_context(__u64 context, __u64 offset, __u32 size)
{
	__u64 word = 0;

	bpf_probe_read_kernel(&word, size, (const void *)(context + offset));
	return word;
}

static __always_inline long read_anywhere(void *into, __u64 size, __u64 address)
{
	return (__s64)address < 0 ? bpf_probe_read_kernel(into, size, (const void *)address)
	                          : bpf_probe_read_user(into, size, (const void *)address);
}

/* False if there is no room. The program keeps its own account, since Linux 4.19 does not say when a ring is
 * full. */
static __always_inline bool send(void *context, void *ring, const union parts *parts, __u64 size)
{
	__u32 index = CAPTURE_RING(bpf_get_smp_processor_id(), ring == &task_changes);
	struct ring_position *position = bpf_map_lookup_elem(&written, &index);
	const __u64 *limit = bpf_map_lookup_elem(&allowed, &index);

	if (!position || !limit || position->bytes >= *limit ||
	    bpf_perf_event_output(context, ring, BPF_F_CURRENT_CPU, (void *)parts, size))
		return false;
	__sync_fetch_and_add(&position->bytes, size + RECORD_OVERHEAD);
	return true;
}

static __always_inline bool is_followed(__u32 id)
{
	return bpf_map_lookup_elem(&followed, &id);
}

static __always_inline void read_text(struct captured_memory *memory, __u64 address)
{
	__u64 length = SMALLEST_PAGE - address % SMALLEST_PAGE;

	memory->addresses[FETCH_LOADS] = address;
	if (read_anywhere(memory->text, sizeof(memory->text), address) == 0)
		memory->text_length = sizeof(memory->text);
	asm volatile("" : "+r"(length));
	if (!memory->text_length && length < sizeof(memory->text) &&
	    !read_anywhere(memory->text, length, address))
		memory->text_length = length;
}

static __always_inline void follow_chain(struct captured_memory *memory, const struct capture_chain *chain,
                                         __u64 context)
{
	__u64 value = chain->offsets[0] + (chain->flags & CHAIN_FROM_RECORD ? context : 0);

	if (chain->base != CAPTURE_NO_REGISTER)
		value += read_context(context, chain->base, sizeof(__u64));
	if (chain->scale)
		value += read_context(context, chain->index, sizeof(__u64)) * chain->scale;
#pragma unroll
	for (int load = 0; load < FETCH_LOADS; load++) {
		if (load >= chain->loads)
			break;

		__u64 size = load + 1 == chain->loads ? chain->last_size : sizeof(__u64);

		memory->addresses[load] = value;
		memory->words[load] = 0;
		asm volatile("" : "+r"(size));
		if (size > sizeof(__u64) || read_anywhere(&memory->words[load], size, value))
			return;
		memory->sizes[load] = size;
		value = memory->words[load] + chain->offsets[load + 1];
	}
	if (chain->flags & CHAIN_ENDS_IN_TEXT)
		read_text(memory, chain->flags & CHAIN_INTO_RECORD ? context + (value & 0xffff) : value);
}

/* What finds no room is missing when the handler asks for it, and is counted there. */
static __always_inline void send_memory(void *context, union parts *parts, const struct capture_row *row,
                                        __u64 address)
{
	__builtin_memset(&parts->header + 1, 0, sizeof(parts->memory) - sizeof(parts->header));
	parts->header.part = CAPTURED_MEMORY;
#pragma unroll
	for (__u32 i = 0; i < CAPTURE_CHAINS; i++) {
		if (i >= row->chains)
			break;
		__builtin_memset(parts->memory.sizes, 0, sizeof(parts->memory.sizes));
		parts->memory.text_length = 0;
		follow_chain(&parts->memory, &row->chain[i], address);
		send(context, &hits, parts, sizeof(parts->memory));
	}
}

/* In an epilogue, the unwind rules still name slots that have just been popped. */
static __always_inline void send_stack(void *context, union parts *parts, __u64 sp)
{
	parts->header.part = CAPTURED_STACK;
	bpf_probe_read_user(parts->stack.red_zone, CAPTURE_RED_ZONE, (const void *)(sp - CAPTURE_RED_ZONE));
	bpf_perf_event_output(context, &stacks, BPF_F_CURRENT_CPU, parts, sizeof(parts->stack));
}

static __always_inline void describe_hit(struct captured_hit *hit, const struct capture_row *row, __u64 sp,
                                         __u32 context_bytes)
{
	hit->header.part = CAPTURED_HIT;
	hit->cookie = MARKED(CAPTURE_COOKIE_MARK);
	hit->kind = MARKED(CAPTURE_ROW_MARK) >> 32;
	hit->pid = bpf_get_current_pid_tgid() >> 32;
	hit->uid = bpf_get_current_uid_gid();
	hit->cgroup = bpf_get_current_cgroup_id();
	hit->cpu = bpf_get_smp_processor_id();
	hit->stack_depth = row->stack_depth;
	hit->flags = row->flags;
	hit->tops[0] = hit->tops[1] = 0;
	hit->unread_tops =
		(__s64)sp <= 0 || bpf_probe_read_user(&hit->tops[0], sizeof(__u64), (const void *)sp) ||
		bpf_probe_read_user(&hit->tops[1], sizeof(__u64), (const void *)(sp + row->stack_depth));
	bpf_get_current_comm(hit->comm, sizeof(hit->comm));
	hit->context_length = context_bytes;
	if (bpf_probe_read_kernel(hit->context, context_bytes, (const void *)hit->context_address))
		hit->context_length =
			bpf_probe_read_kernel(hit->context, SHORT_RECORD_BYTES, (const void *)hit->context_address)
				? 0
				: SHORT_RECORD_BYTES;
}

static __always_inline void count_loss(__u64 loss)
{
	__u32 first = 0;
	struct capture_losses *so_far = bpf_map_lookup_elem(&losses, &first);

	asm volatile("" : "+r"(loss));
	if (so_far && loss < LOSS_KINDS)
		__sync_fetch_and_add(&so_far->lost[loss], 1);
}

/* `sp` is 0 where the context has no registers. */
static __always_inline void capture(void *context, __u64 address, const struct capture_row *row, void *ring,
                                    __u64 sp, __u32 context_bytes)
{
	__u32 first = 0;
	struct capture_losses *so_far = bpf_map_lookup_elem(&losses, &first);
	union parts parts;

	if (!so_far)
		return;
	parts.header =
		(struct capture_header){bpf_ktime_get_ns(), (__u32)bpf_get_current_pid_tgid(), CAPTURED_HIT};
	if (row->flags & CAPTURE_STACK)
		send_stack(context, &parts, sp);
	if (row->chains && ring == &hits)
		send_memory(context, &parts, row, address);
	parts.hit.context_address = address;
	describe_hit(&parts.hit, row, sp, context_bytes);
	parts.hit.gaps = CAPTURE_GAPS(so_far);
	parts.hit.spent_ns = bpf_ktime_get_ns() - parts.header.time_ns;
	parts.hit.clock_ns = parts.header.time_ns + (row->flags & CAPTURE_OPENS_CALL ? parts.hit.spent_ns : 0);
	if (!send(context, ring, &parts, __builtin_offsetof(struct captured_hit, context) + context_bytes))
		count_loss(row->loss);
}

static __always_inline const struct capture_row *own_row(void)
{
	__u32 slot = MARKED(CAPTURE_ROW_MARK);

	return bpf_map_lookup_elem(&rows, &slot);
}

static __always_inline bool is_wanted(const struct capture_row *row)
{
	__u32 pid = bpf_get_current_pid_tgid() >> 32;

	return row->flags & CAPTURE_ANY_TASK ? !row->spared_pid || pid != row->spared_pid : is_followed(pid);
}

static __always_inline __u32 task_field(const struct capture_row *row, __u64 record, int index)
{
	return row->task_fields[index] ? read_context(record, row->task_fields[index], sizeof(__u32)) : 0;
}

/* A link that is for one process fires in no other. */
SEC("kprobe")
int on_function(struct machine_registers *registers)
{
	const struct capture_row *row = own_row();
	__u32 kind = MARKED(CAPTURE_ROW_MARK) >> 32;
	bool is_for_one =
		CAPTURE_IS_SITE(kind) && (MARKED(CAPTURE_COOKIE_MARK) >> COOKIE_SITE_BITS) % (1 << COOKIE_PID_BITS);

	if (row && (is_for_one || is_wanted(row)))
		capture(registers, address_of(registers), row, &hits, registers->sp, sizeof(*registers));
	return 0;
}

SEC("perf_event")
int on_sample(struct machine_registers *registers)
{
	const struct capture_row *row = own_row();

	if (row && (__u32)bpf_get_current_pid_tgid() && is_wanted(row))
		capture(registers, 0, row, &hits, registers->sp, sizeof(__u64));
	return 0;
}

/* Any other result would hide the event from everybody else who is listening. */
SEC("tracepoint")
int on_tracepoint(void *context)
{
	const struct capture_row *row = own_row();
	__u64 record = address_of(context);

	if (row && (is_wanted(row) || is_followed(task_field(row, record, 0)) ||
	            is_followed(task_field(row, record, 1))))
		capture(context, record, row, &hits, 0, CAPTURE_CONTEXT_BYTES);
	return 1;
}

SEC("tracepoint")
int on_task_change(void *context)
{
	const struct capture_row *row = own_row();
	__u64 record = address_of(context);
	__u32 kind = MARKED(CAPTURE_ROW_MARK) >> 32;

	if (!row)
		return 1;

	__u32 id = task_field(row, record, 0);
	bool is_ours = kind == CAPTURE_TASK_GONE ? bpf_map_delete_elem(&followed, &id) == 0
	                                         : is_followed(bpf_get_current_pid_tgid() >> 32);

	if (is_ours && kind == CAPTURE_NEW_TASK &&
	    (row->flags & CAPTURE_FOLLOWS_CHILDREN || task_field(row, record, 1) & CLONE_THREAD) &&
	    bpf_map_update_elem(&followed, &id, &id, BPF_ANY))
		count_loss(LOSS_CHILDREN);
	if (is_ours || row->flags & CAPTURE_ANY_TASK)
		capture(context, record, row, &task_changes, 0, SHORT_RECORD_BYTES);
	return 1;
}
