// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What the kernel side knows about arm64. */
#pragma once

#define REGISTER_RESULT 0
#define REGISTER_SECOND_ARGUMENT 1
#define REGISTER_THIRD_ARGUMENT 2
#define REGISTER_FP 29
#define REGISTER_LINK 30
#define REGISTER_SP 31
#define REGISTER_GOROUTINE 28
#define REGISTER_SYSCALL_NUMBER 8
#define REGISTER_SYSCALL_ARGUMENT 0 /* the first */

/* How far a return raises the stack pointer. */
#define RETURN_POPS 0

/* In the signal frame, from the stack pointer that the handler returns with. */
#define SIGNAL_FP_OFFSET 544
#define SIGNAL_LINK_OFFSET 552
#define SIGNAL_SP_OFFSET 560
#define SIGNAL_PC_OFFSET 568

#define STATE_IS_32_BIT 0x10
#define USER_ADDRESS_BITS 48

struct machine_registers {
	__u64 general[31];
	__u64 sp, pc, state;
};

struct thread_struct {
	struct {
		unsigned long tp_value;
	} KERNEL_TYPE uw;
} KERNEL_TYPE;

struct task_struct___thread {
	struct thread_struct thread;
} KERNEL_TYPE;

static __always_inline void registers_by_dwarf_number(__u64 *out, const struct machine_registers *in)
{
#pragma unroll
	for (int number = 0; number < REGISTER_SP; number++)
		out[number] = in->general[number];
	out[REGISTER_SP] = in->sp;
}

/* Whether these are the registers of a 64-bit program. */
static __always_inline bool registers_are_native(const struct machine_registers *registers)
{
	return !(registers->state & STATE_IS_32_BIT);
}

/* Within a system call: whether it is a 32-bit one. */
static __always_inline bool syscall_is_compat(struct task_struct *task __attribute__((unused)),
                                              const struct machine_registers *registers)
{
	return !registers_are_native(registers);
}

#define SYSCALL_FUTEX 98

static __always_inline bool syscall_is_probe(__u64 number __attribute__((unused)))
{
	return false;
}

/* The number of the system call that a task is in, if any, and its first two arguments. */
static __always_inline __s32 pending_syscall(const struct machine_registers *saved, __u64 *first,
                                             __u64 *second)
{
	/* The kernel keeps the original first argument, and then the number, after the registers. */
	const __u64 *original = (const __u64 *)(saved + 1);
	__s32 number = -1;

	bpf_probe_read_kernel(&number, sizeof(number), original + 1);
	bpf_probe_read_kernel(first, sizeof(*first), original);
	bpf_probe_read_kernel(second, sizeof(*second), &saved->general[1]);
	return number;
}

/* The row of a jump's truth table: NZCV. */
static __always_inline __u32 flags_row(const struct machine_registers *registers)
{
	return registers->state >> 28 & 15;
}

static __always_inline __u64 link_register(const __u64 *registers)
{
	return registers[REGISTER_LINK];
}

/* Where the call before a return address goes, if it is a direct one. The four bytes are those before it. */
static __always_inline __u64 direct_call_target(__u64 return_address, __s32 last_bytes)
{
	return return_address - sizeof(last_bytes) + ((__s32)((__u32)last_bytes << 6) >> 4);
}

static __always_inline __u64 without_signature(__u64 return_address)
{
	return return_address & ((1ULL << USER_ADDRESS_BITS) - 1);
}

#define GOROUTINE_REGISTER_IN(registers) (&(registers)->general[REGISTER_GOROUTINE])

/* At a function's entry or return, where `entry_sp` is the stack pointer that it was entered with. */
static __always_inline __u64 return_address_at(const __u64 *registers, __u64 entry_sp __attribute__((unused)))
{
	return without_signature(registers[REGISTER_LINK]);
}

/* The C library keeps a thread's control block just above its stack. */
static __always_inline __u64 thread_pointer(struct task_struct *task)
{
	return BPF_CORE_READ((struct task_struct___thread *)task, thread.uw.tp_value);
}

/* Other CPUs see the word only after all that was stored before it. Using the result keeps it an exchange. */
static __always_inline void store_last(__u64 *word, __u64 value)
{
	__u64 former = __sync_lock_test_and_set(word, value);

	asm volatile("" : "+r"(former));
}
