// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Keeps a table of the target's live heap blocks. A block enters it when its allocation has returned, and
 * leaves it before the allocator is given it back, so no other thread can be handed the address meanwhile.
 */
#include "bpf/user_link.h"

#include "bpf/cost.h"
#include "bpf/shared_profiles.h"
#include "bpf/stack.h"

/* Allocators nest two or three deep. A call that an exception left open is replaced in time. */
#define OPEN_CALLS 4
#define STRING_PIECE 256
#define STRING_PIECES_MAX (1 << 23)

struct allocation {
	__u64 serial; /* 0 if the slot is free */
	__u64 entry_sp;
	__u64 return_address;
	__u64 function;
	__u64 size;
	__u64 result_pointer; /* 0 if the block is returned */
	__u32 site;
	__u16 epoch;
	bool frees_only;  /* the old block is gone even if no new one comes */
	__u64 resized;    /* the block that was taken out of the table, should the call fail */
	struct block old; /* its time is 0 if it is older than the trace */
};

struct thread {
	struct link_memory link;
	__u32 pid;
	__u16 epoch;
	__u64 serial;
	__u64 last_freed;
	struct {
		__u64 serial;
		__u64 address;
		__u64 size;
	} last_block;
	struct allocation calls[OPEN_CALLS];
	char string_piece[STRING_PIECE];
	struct unwinder unwinder;
};

TASK_MAP(heap_threads, struct thread);
ARRAY_MAP(heap_sites, BPF_MAP_TYPE_ARRAY, 0, struct heap_site, HEAP_SITES_MAX);
HASH_MAP(blocks, struct block_key, struct block, BLOCKS_MAX);

__noinline int count(__u32 epoch, __u32 counter, __s64 change)
{
	struct tally *tally = tally_find(OWNER_LEAKS, TALLY_HITS, (__u64)epoch * HEAP_COUNTERS + counter);

	if (tally)
		__sync_fetch_and_add(&tally->count, change);
	else
		count_loss(LOSS_HITS);
	return 0;
}

static __always_inline struct block_key key_of(__u32 pid, __u16 epoch, __u64 address)
{
	const struct task_struct *task = bpf_get_current_task_btf();

	return (struct block_key){.address = address, .pid = pid, .exec_id = task->self_exec_id, .epoch = epoch};
}

/* False if it was not there. */
static __always_inline bool remove_block(const struct block_key *key)
{
	long failure = bpf_map_delete_elem(&blocks, key);
	struct block *stuck = failure && failure != -ENOENT ? bpf_map_lookup_elem(&blocks, key) : NULL;

	if (stuck)
		stuck->time_ns = 0;
	return !failure || stuck;
}

static __always_inline void insert_block(const struct block_key *key, const struct block *block)
{
	long failure = bpf_map_update_elem(&blocks, key, block, BPF_NOEXIST);
	struct block *former = failure ? bpf_map_lookup_elem(&blocks, key) : NULL;

	if (former && former->time_ns)
		count(key->epoch, HEAP_FREED_UNSEEN, 1);
	if (former)
		*former = *block;
	else if (failure)
		count_loss(LOSS_ALLOCATIONS);
}

/* False if this is the same free again, passed on from one allocator function to another. */
static __always_inline bool free_block(struct thread *thread, const struct block_key *key)
{
	bool is_known = remove_block(key);

	if (!is_known && thread->last_freed == key->address)
		return false;
	thread->last_freed = key->address;
	count(key->epoch, is_known ? HEAP_FREED : HEAP_FREED_OLDER, 1);
	return true;
}

static __always_inline __u64 register_value(const struct thread *thread, __u64 number)
{
	return thread->unwinder.start.registers[number % REGISTERS];
}

/* 0 if the call frees none. */
static __always_inline __u64 block_to_free(const struct heap_site *site, __u64 argument)
{
	if (!(site->roles & HEAP_FREES))
		return 0;
	if (site->roles & HEAP_STORES_RESULT && read_user(&argument, sizeof(argument), argument))
		return 0;
	return argument;
}

/* The call that is open in this frame or, if there is none, the slot that is least likely to be needed. */
static __always_inline struct allocation *slot_for(struct thread *thread, __u64 entry_sp)
{
	struct allocation *oldest = &thread->calls[0];

	for (int i = 0; i < OPEN_CALLS; i++) {
		struct allocation *call = &thread->calls[i];

		if (call->serial && call->entry_sp == entry_sp)
			return call;
		if (call->serial < oldest->serial)
			oldest = call;
	}
	return oldest;
}

static __always_inline bool is_open_at(const struct allocation *call, __u64 entry_sp, __u64 return_address)
{
	return call->serial && call->entry_sp == entry_sp &&
	       (call->return_address == return_address ||
	        return_address == pending_trampoline(bpf_get_current_task_btf()));
}

__noinline int release_resized(struct thread *thread, struct allocation *call, __u64 address)
{
	if (!thread || !call)
		return 0;

	struct block_key key = key_of(thread->pid, thread->epoch, address);
	const struct block *old = bpf_map_lookup_elem(&blocks, &key);

	call->old = old ? *old : (struct block){};
	call->resized = free_block(thread, &key) ? address : 0;
	return 0;
}

__noinline int open_call(struct thread *thread, const struct heap_site *site, __u32 id, __u64 pc)
{
	if (!thread || !site)
		return 0;

	__u64 entry_sp = register_value(thread, REGISTER_SP) + site->stack_depth;
	__u64 return_address = return_address_at(thread->unwinder.start.registers, entry_sp);
	struct allocation *call = slot_for(thread, entry_sp);
	bool is_tail_call = is_open_at(call, entry_sp, return_address) && call->site != id;
	__u64 block = register_value(thread, site->block_register);

	if (is_tail_call || (site->roles & HEAP_UNLESS_GIVEN && block))
		return 0;

	__u64 freed = block_to_free(site, block);
	__u64 size = register_value(thread, site->size_register);
	__u64 elements = site->roles & HEAP_HAS_COUNT ? register_value(thread, site->count_register) : 1;

	call->serial = ++thread->serial;
	call->entry_sp = entry_sp;
	call->return_address = return_address;
	call->function = pc - site->past_entry;
	call->size = size * elements;
	call->result_pointer = site->roles & HEAP_STORES_RESULT ? block : 0;
	call->site = id;
	call->epoch = thread->epoch;
	call->frees_only = !size || !elements || site->roles & HEAP_ALWAYS_FREES;
	call->resized = 0;
	if (freed)
		release_resized(thread, call, freed);
	return 0;
}

/* STACK_ID_LOST if there was no room for it. */
static __always_inline __u64 take_stack(struct thread *thread, const struct allocation *call,
                                        __u64 return_address)
{
	struct unwinder *unwinder = &thread->unwinder;
	struct block_stack_record record = {};

	stack_begin(unwinder, thread->pid);
	unwinder->start.pc = call->function;
	unwinder->start.caller_use = CALLER_ALWAYS;
	unwinder->start.caller_pc = return_address;
	unwinder->start.caller_sp = call->entry_sp + RETURN_POPS;
	unwinder->has_user_stack = true;

	bool is_sent = stack_finish(unwinder) && stack_send_once(unwinder);

	record.type = RECORD_BLOCK_STACK;
	record.id = unwinder->stack.id;
	if (is_sent && record.id & STACK_ID_COPIED)
		is_sent = bpf_ringbuf_output(&records, &record, sizeof(record), 0) == 0;
	if (!is_sent)
		count_loss(LOSS_STACKS);
	return is_sent ? record.id : STACK_ID_LOST;
}

static __always_inline void add_block(struct thread *thread, const struct allocation *call, __u64 address,
                                      __u64 return_address)
{
	struct block_key key = key_of(thread->pid, thread->epoch, thread->last_block.address);
	bool is_passed_on = thread->last_block.serial > call->serial &&
	                    address - thread->last_block.address <= thread->last_block.size;
	struct block block = {.size = call->size, .stack = take_stack(thread, call, return_address)};

	/* The outer call is the one that the program made. */
	if (is_passed_on)
		remove_block(&key);
	else
		count(thread->epoch, HEAP_ALLOCATIONS, 1);
	key.address = address;
	block.time_ns = bpf_ktime_get_ns();
	insert_block(&key, &block);
	thread->last_block.serial = call->serial;
	thread->last_block.address = address;
	thread->last_block.size = call->size;
}

__noinline int restore_resized(struct thread *thread, const struct allocation *call)
{
	if (!thread || !call)
		return 0;

	struct block_key key = key_of(thread->pid, thread->epoch, call->resized);
	struct block old = call->old;

	count(thread->epoch, old.time_ns ? HEAP_FREED : HEAP_FREED_OLDER, -1);
	if (old.time_ns)
		insert_block(&key, &old);
	thread->last_freed = 0;
	return 0;
}

struct string_end {
	struct thread *thread;
	__u64 address;
};

static long pass_string_piece(__u32 piece __attribute__((unused)), struct string_end *end)
{
	long copied =
		bpf_probe_read_user_str(end->thread->string_piece, STRING_PIECE, (const void *)end->address);

	if (copied > 0)
		end->address += copied - 1;
	return copied < STRING_PIECE;
}

/* With its NUL. The string has just been written, so its pages are in memory. */
__noinline int take_size_from_string(struct thread *thread, struct allocation *call, __u64 address)
{
	struct string_end end = {thread, address};

	if (!thread || !call)
		return 0;
	bpf_loop(STRING_PIECES_MAX, pass_string_piece, &end, 0);
	call->size = end.address - address + 1;
	return 0;
}

__noinline int close_call(struct thread *thread, __u64 entry_sp, __u64 return_address, __u64 result)
{
	if (!thread)
		return 0;

	struct allocation *call = slot_for(thread, entry_sp);
	__u32 id = call->site;
	struct heap_site *site = bpf_map_lookup_elem(&heap_sites, &id);
	__u64 address = result;

	if (!site || !call->serial || call->entry_sp != entry_sp)
		return 0;
	if (call->result_pointer && ((__u32)result || read_user(&address, sizeof(address), call->result_pointer)))
		address = 0;
	if (site->roles & HEAP_IN_PLACE)
		address = result >= call->size ? call->resized : 0;
	if (address && site->roles & HEAP_IS_STRING)
		take_size_from_string(thread, call, address);
	if (address)
		add_block(thread, call, address, return_address);
	else if (call->resized && !call->frees_only && call->epoch == thread->epoch)
		restore_resized(thread, call);
	if (!site->has_served)
		site->has_served = true;
	call->serial = 0;
	return 0;
}

static __always_inline struct thread *begin_hit(const struct machine_registers *registers, __u32 pid,
                                                __u16 epoch)
{
	struct thread *thread =
		bpf_task_storage_get(&heap_threads, bpf_get_current_task_btf(), NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);

	if (thread) {
		thread->pid = pid;
		thread->epoch = epoch;
		registers_by_dwarf_number(thread->unwinder.start.registers, registers);
	}
	return thread;
}

/* A free must never be missed, even when there is no memory for the thread's own state. */
static __noinline void serve_without_state(const struct machine_registers *registers,
                                           const struct heap_site *site, __u32 pid, __u16 epoch)
{
	__u64 values[REGISTERS] = {};

	registers_by_dwarf_number(values, registers);

	struct block_key key = key_of(pid, epoch, block_to_free(site, values[site->block_register % REGISTERS]));

	if (site->roles & HEAP_FREES_MANY)
		count(epoch, HEAP_MASS_FREES, 1);
	if (key.address && remove_block(&key))
		count(epoch, HEAP_FREED, 1);
	if (site->roles & HEAP_ALLOCATES)
		count_loss(LOSS_ALLOCATIONS);
}

static __always_inline void serve_site(struct thread *thread, const struct heap_site *site, __u32 id,
                                       __u64 pc)
{
	__u64 block = block_to_free(site, register_value(thread, site->block_register));
	__u64 sp = register_value(thread, REGISTER_SP);

	if (site->roles & HEAP_ALLOCATES) {
		open_call(thread, site, id, pc);
	} else if (site->roles & HEAP_FREES_MANY) {
		count(thread->epoch, HEAP_MASS_FREES, 1);
	} else if (block) {
		struct block_key key = key_of(thread->pid, thread->epoch, block);

		free_block(thread, &key);
	}
	if (!(site->roles & HEAP_RETURNS))
		return;

	__u64 return_address = return_address_at(thread->unwinder.start.registers, sp);

	if (is_open_at(slot_for(thread, sp), sp, return_address))
		close_call(thread, sp, return_address, register_value(thread, site->result_register));
}

SEC("uprobe.s")
int on_heap_site(struct machine_registers *registers)
{
	const struct settings *current = settings_get();
	__u64 cookie = bpf_get_attach_cookie(registers);
	__u32 id = cookie_site(cookie);
	const struct heap_site *site = bpf_map_lookup_elem(&heap_sites, &id);
	__u16 epoch = current ? current->heap_epoch : 0;
	__u32 pid = current && epoch ? link_pid(current, cookie) : 0;

	if (!site || !current || !pid)
		return 0;

	__u64 began_ns = cost_begin(current);
	struct thread *thread = begin_hit(registers, pid, epoch);

	if (!thread)
		serve_without_state(registers, site, pid, epoch);
	else if (!link_is_superseded(current, &thread->link, cookie))
		serve_site(thread, site, id, registers->pc);
	cost_end(began_ns, COST_OF_HEAP_SITE, id);
	return 0;
}

SEC("uretprobe.s")
int on_heap_return(struct machine_registers *registers)
{
	const struct settings *current = settings_get();
	__u64 cookie = bpf_get_attach_cookie(registers);
	__u32 id = cookie_site(cookie);
	const struct heap_site *site = bpf_map_lookup_elem(&heap_sites, &id);
	__u16 epoch = current ? current->heap_epoch : 0;
	__u32 pid = current && epoch ? link_pid(current, cookie) : 0;
	struct thread *thread = site && pid ? begin_hit(registers, pid, epoch) : NULL;

	if (!current || !site || !thread)
		return 0;

	__u64 began_ns = cost_begin(current);

	close_call(thread, registers->sp - RETURN_POPS, registers->pc,
	           register_value(thread, site->result_register));
	cost_end(began_ns, COST_OF_HEAP_RETURN, id);
	return 0;
}
