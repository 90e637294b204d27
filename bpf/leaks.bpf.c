// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The handler that keeps a table of the target's live heap blocks. A block enters it when its allocation has
 * returned, and leaves it before the allocator is given it back, so no other thread can be handed the address
 * meanwhile.
 */
#include "bpf/user_trap.h"

#include "bpf/blocks.h"
#include "bpf/stack.h"

#define STRING_PIECE 256
#define STRING_PIECES_MAX (1 << 23)

/* An allocator call that is open. One that an exception left open is replaced by the next in its frame. */
struct allocation {
	__u64 serial;
	__u64 return_address;
	__u64 function;
	__u64 size;
	__u64 result_pointer; /* 0 if the block is returned */
	__u16 site;
	__u16 roles;
	__u16 epoch;
	bool frees_only;  /* the old block is gone even if no new one comes */
	__u64 resized;    /* the block that was taken out of the table, should the call fail */
	struct block old; /* its time is 0 if it is older than the trace */
};

_Static_assert(sizeof(struct allocation) <= sizeof(struct call), "it must fit a slot");

struct thread {
	struct user_thread user;
	__u16 epoch;
	__u64 serial;
	__u64 last_freed;
	struct {
		__u64 serial;
		__u64 address;
		__u64 size;
	} last_block;
	struct allocation call; /* that is being opened or closed */
	char string_piece[STRING_PIECE];
	struct unwinder unwinder;
};

TASK_MAP(heap_threads, struct thread);
HASH_MAP(blocks, struct block_key, struct block, BLOCKS_MAX);

static __always_inline struct block_key key_of(__u32 pid, __u16 epoch, __u64 address)
{
	const struct task_struct *task = bpf_get_current_task_btf();

	return (struct block_key){.address = address, .pid = pid, .exec_id = task->self_exec_id, .epoch = epoch};
}

/* False if this is the same free again, passed on from one allocator function to another. */
static __always_inline bool free_block(struct thread *thread, const struct block_key *key)
{
	bool is_known = remove_block(&blocks, key);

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
static __always_inline __u64 block_to_free(union heap_hook hook, __u64 argument)
{
	if (!(hook.roles & HEAP_FREES))
		return 0;
	if (hook.roles & HEAP_STORES_RESULT && read_user(&argument, sizeof(argument), argument))
		return 0;
	return argument;
}

__noinline int release_resized(struct thread *thread, struct allocation *call, __u64 address)
{
	if (!thread || !call)
		return 0;

	struct block_key key = key_of(thread->user.pid, thread->epoch, address);
	const struct block *old = bpf_map_lookup_elem(&blocks, &key);

	call->old = old ? *old : (struct block){};
	call->resized = free_block(thread, &key) ? address : 0;
	return 0;
}

__noinline int open_call(struct thread *thread, const struct site *site, __u64 hook_bits, __u32 id, __u64 pc)
{
	if (!thread || !site)
		return 0;

	union heap_hook hook = {.bits = hook_bits};
	__u64 entry_sp = register_value(thread, REGISTER_SP) + site->stack_depth;
	__u64 return_address = return_address_at(thread->unwinder.start.registers, entry_sp);
	struct call_key key = frame_key(&thread->user, entry_sp, OPEN_ALLOCATION, 0);
	struct allocation *former = call_find(&key);
	bool is_tail_call = former && is_same_frame(former->return_address, return_address) && former->site != id;
	__u64 block = register_value(thread, hook.block_register);

	if (is_tail_call || (hook.roles & HEAP_UNLESS_GIVEN && block))
		return 0;

	struct allocation *call = &thread->call;
	__u64 freed = block_to_free(hook, block);
	__u64 size = register_value(thread, hook.size_register);
	__u64 elements = hook.roles & HEAP_HAS_COUNT ? register_value(thread, hook.count_register) : 1;

	call->serial = ++thread->serial;
	call->return_address = return_address;
	call->function = pc - site->past_entry;
	call->size = size * elements;
	call->result_pointer = hook.roles & HEAP_STORES_RESULT ? block : 0;
	call->site = id;
	call->roles = hook.roles;
	call->epoch = thread->epoch;
	call->frees_only = !size || !elements || hook.roles & HEAP_ALWAYS_FREES;
	call->resized = 0;
	if (freed)
		release_resized(thread, call, freed);
	if (!call_replace(&key, former, call, sizeof(*call)))
		count_loss(LOSS_ALLOCATIONS);
	return 0;
}

/* STACK_ID_LOST if there was no room for it. */
static __always_inline __u64 take_stack(struct thread *thread, __u64 entry_sp, __u64 return_address)
{
	struct unwinder *unwinder = &thread->unwinder;
	struct block_stack_record record = {};

	stack_begin(unwinder, thread->user.pid);
	unwinder->start.pc = thread->call.function;
	unwinder->start.caller_use = CALLER_ALWAYS;
	unwinder->start.caller_pc =
		may_be_unknown_trampoline(return_address) ? thread->call.return_address : return_address;
	unwinder->start.caller_sp = entry_sp + RETURN_POPS;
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
                                      __u64 stack)
{
	struct block_key key = key_of(thread->user.pid, thread->epoch, thread->last_block.address);
	bool is_passed_on = thread->last_block.serial > call->serial &&
	                    address - thread->last_block.address <= thread->last_block.size;
	struct block block = {.size = call->size, .stack = stack};

	/* The outer call is the one that the program made. */
	if (is_passed_on)
		remove_block(&blocks, &key);
	else
		count(thread->epoch, HEAP_ALLOCATIONS, 1);
	key.address = address;
	block.time_ns = bpf_ktime_get_ns();
	insert_block(&blocks, &key, &block);
	thread->last_block.serial = call->serial;
	thread->last_block.address = address;
	thread->last_block.size = call->size;
}

__noinline int restore_resized(struct thread *thread, const struct allocation *call)
{
	if (!thread || !call)
		return 0;

	struct block_key key = key_of(thread->user.pid, thread->epoch, call->resized);
	struct block old = call->old;

	count(thread->epoch, old.time_ns ? HEAP_FREED : HEAP_FREED_OLDER, -1);
	if (old.time_ns)
		insert_block(&blocks, &key, &old);
	thread->last_freed = 0;
	return 0;
}

struct string_end {
	struct thread *thread;
	__u64 address;
	bool is_unread;
};

static long pass_string_piece(__u32 piece __attribute__((unused)), struct string_end *end)
{
	long copied =
		bpf_probe_read_user_str(end->thread->string_piece, STRING_PIECE, (const void *)end->address);

	if (copied > 0)
		end->address += copied - 1;
	end->is_unread = copied < 0;
	return copied < STRING_PIECE;
}

/* With its NUL. False if it cannot be read, which happens only in the basic tier. */
__noinline int take_size_from_string(struct thread *thread, struct allocation *call, __u64 address)
{
	struct string_end end = {thread, address, false};

	if (!thread || !call)
		return 0;
	bpf_loop(STRING_PIECES_MAX, pass_string_piece, &end, 0);
	call->size = end.address - address + 1;
	return !end.is_unread;
}

/* At an exit, the return address tells whether the open call is this frame's. A return probe knows that it
 * is. */
__noinline int close_call(struct thread *thread, __u64 entry_sp, __u64 return_address, __u32 is_at_exit)
{
	if (!thread)
		return 0;

	struct call_key key = frame_key(&thread->user, entry_sp, OPEN_ALLOCATION, 0);
	const struct allocation *found = call_find(&key);
	struct allocation *call = &thread->call;
	__u64 result = register_value(thread, REGISTER_RESULT);
	__u64 address = result;

	if (!found || (is_at_exit && !is_same_frame(found->return_address, return_address)))
		return 0;
	*call = *found;
	if (!call_remove(&key))
		return 0;

	bool is_unread = false;

	if (call->result_pointer && (__u32)result)
		address = 0;
	else if (call->result_pointer)
		is_unread = read_user(&address, sizeof(address), call->result_pointer);
	if (call->roles & HEAP_IN_PLACE)
		address = result >= call->size ? call->resized : 0;
	if (address && call->roles & HEAP_IS_STRING)
		is_unread = !take_size_from_string(thread, call, address);
	if (is_unread)
		count_loss(LOSS_ALLOCATIONS);
	else if (address)
		add_block(thread, call, address, take_stack(thread, entry_sp, return_address));
	else if (call->resized && !call->frees_only && call->epoch == thread->epoch)
		restore_resized(thread, call);

	struct heap_site *entry = site_row(call->site, sizeof(*entry));

	if (entry && !entry->has_served)
		entry->has_served = true;
	return 0;
}

/* False while leaks are not tracked. */
static __always_inline bool begin_hit(struct thread *thread, const struct trap *trap)
{
	thread->epoch = trap->current->heap_epoch;
	registers_by_dwarf_number(thread->unwinder.start.registers, trap->registers);
	return thread->epoch;
}

/* A free must never be missed, even when there is no memory for the thread's own state. */
static __attribute__((noinline)) void serve_without_state(const struct machine_registers *registers,
                                                          __u64 hook_bits, __u32 pid, __u16 epoch)
{
	union heap_hook hook = {.bits = hook_bits};
	__u64 values[REGISTERS] = {};

	registers_by_dwarf_number(values, registers);

	struct block_key key = key_of(pid, epoch, block_to_free(hook, values[hook.block_register % REGISTERS]));

	if (hook.roles & HEAP_FREES_MANY)
		count(epoch, HEAP_MASS_FREES, 1);
	if (key.address && remove_block(&blocks, &key))
		count(epoch, HEAP_FREED, 1);
	if (hook.roles & HEAP_ALLOCATES)
		count_loss(LOSS_ALLOCATIONS);
}

static __always_inline void serve_site(struct thread *thread, const struct trap *trap, union heap_hook hook)
{
	__u64 block = block_to_free(hook, register_value(thread, hook.block_register));
	__u64 sp = register_value(thread, REGISTER_SP);

	if (hook.roles & HEAP_ALLOCATES) {
		open_call(thread, trap->row, hook.bits, cookie_site(trap->cookie), trap->registers->pc);
	} else if (hook.roles & HEAP_FREES_MANY) {
		count(thread->epoch, HEAP_MASS_FREES, 1);
	} else if (block) {
		struct block_key key = key_of(thread->user.pid, thread->epoch, block);

		free_block(thread, &key);
	}
	if (trap->roles & ROLE_RETURN)
		close_call(thread, sp, return_address_at(thread->unwinder.start.registers, sp), true);
}

SEC("uprobe.s")
int on_site(struct machine_registers *registers)
{
	struct trap trap;

	if (!trap_begin(&trap, registers, sizeof(struct heap_site)))
		return 0;

	const volatile struct heap_site *row = trap.row;
	union heap_hook hook = {.bits = row->hook.bits};
	struct thread *thread = thread_storage(&heap_threads, BPF_LOCAL_STORAGE_GET_F_CREATE);

	if (!thread && trap.current->heap_epoch)
		serve_without_state(registers, hook.bits, trap.pid, trap.current->heap_epoch);
	if (!thread || !trap_admit(&trap, &thread->user) || !begin_hit(thread, &trap))
		return 0;
	serve_site(thread, &trap, hook);
	trap_end(&trap, COST_OF_SITE);
	return 0;
}

SEC("uretprobe.s")
int on_return(struct machine_registers *registers)
{
	struct thread *thread = thread_storage(&heap_threads, 0);
	struct trap trap;

	if (!thread || !trap_begin_return(&trap, registers, &thread->user) || !begin_hit(thread, &trap))
		return 0;
	close_call(thread, registers->sp - RETURN_POPS, registers->pc, false);
	trap_end(&trap, COST_OF_RETURN_PROBE);
	return 0;
}
