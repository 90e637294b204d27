// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What the kernel side knows about x86-64. */
#pragma once

#define REGISTER_RESULT 0
#define REGISTER_SECOND_ARGUMENT 4
#define REGISTER_THIRD_ARGUMENT 1
#define REGISTER_FP 6
#define REGISTER_SP 7
#define REGISTER_GOROUTINE 14
#define REGISTER_SYSCALL_NUMBER 0
#define REGISTER_SYSCALL_ARGUMENT 5 /* the first */

/* How far a return raises the stack pointer. */
#define RETURN_POPS 8

/* In the signal frame, from the stack pointer that the handler returns with. */
#define SIGNAL_FP_OFFSET 120
#define SIGNAL_SP_OFFSET 160
#define SIGNAL_PC_OFFSET 168
#define SIGNAL_LINK_OFFSET 0

struct machine_registers {
	__u64 r15, r14, r13, r12, bp, bx, r11, r10, r9, r8, ax, cx, dx, si, di;
	__u64 original_ax, pc, cs, flags, sp, ss;
};

struct thread_struct {
	unsigned long fsbase;
} KERNEL_TYPE;

struct thread_info {
	__u32 status;
} KERNEL_TYPE;

#define TS_COMPAT 0x2

struct task_struct___thread {
	struct thread_info thread_info;
	struct thread_struct thread;
} KERNEL_TYPE;

static __always_inline void registers_by_dwarf_number(__u64 *out, const struct machine_registers *in)
{
	out[0] = in->ax;
	out[1] = in->dx;
	out[2] = in->cx;
	out[3] = in->bx;
	out[4] = in->si;
	out[5] = in->di;
	out[6] = in->bp;
	out[7] = in->sp;
	out[8] = in->r8;
	out[9] = in->r9;
	out[10] = in->r10;
	out[11] = in->r11;
	out[12] = in->r12;
	out[13] = in->r13;
	out[14] = in->r14;
	out[15] = in->r15;
}

/* Whether these are the registers of a 64-bit program. */
static __always_inline bool registers_are_native(const struct machine_registers *registers)
{
	return (registers->cs & 0xffff) == 0x33;
}

/* Within a system call: whether it is a 32-bit one, which a 64-bit program can make too, by int 0x80. */
static __always_inline bool
syscall_is_compat(struct task_struct *task, const struct machine_registers *registers __attribute__((unused)))
{
	return ((struct task_struct___thread *)task)->thread_info.status & TS_COMPAT;
}

#define SYSCALL_FUTEX 202

/* Linux 6.11 and later enter some probes by system calls of their own. */
static __always_inline bool syscall_is_probe(__u64 number)
{
	return number == 335 || number == 336;
}

/* The number of the system call that a task is in, if any, and its first two arguments. */
static __always_inline __s32 pending_syscall(const struct machine_registers *saved, __u64 *first,
                                             __u64 *second)
{
	__s32 number = -1;

	bpf_probe_read_kernel(&number, sizeof(number), &saved->original_ax);
	bpf_probe_read_kernel(first, sizeof(*first), &saved->di);
	bpf_probe_read_kernel(second, sizeof(*second), &saved->si);
	return number;
}

/* The row of a jump's truth table: CF, PF, ZF, SF and OF. */
static __always_inline __u32 flags_row(const struct machine_registers *registers)
{
	__u64 flags = registers->flags;

	return (flags & 1) | (flags >> 1 & 2) | (flags >> 4 & 12) | (flags >> 7 & 16);
}

static __always_inline __u64 link_register(const __u64 *registers __attribute__((unused)))
{
	return 0;
}

#define GOROUTINE_REGISTER_IN(registers) (&(registers)->r14)

/* At a function's entry or return, where `entry_sp` is the stack pointer that it was entered with. */
static __always_inline __u64 return_address_at(const __u64 *registers __attribute__((unused)), __u64 entry_sp)
{
	__u64 address = 0;

	bpf_probe_read_user(&address, sizeof(address), (const void *)entry_sp);
	return address;
}

/* Where the call before a return address goes, if it is a direct one. The four bytes are those before it. */
static __always_inline __u64 direct_call_target(__u64 return_address, __s32 last_bytes)
{
	return return_address + last_bytes;
}

static __always_inline __u64 without_signature(__u64 return_address)
{
	return return_address;
}

/* Go keeps its goroutine this far below the thread pointer too, since other code may borrow the register. */
#define GOROUTINE_BELOW_THREAD_POINTER 8

/* The C library keeps a thread's control block just above its stack. */
static __always_inline __u64 thread_pointer(struct task_struct *task)
{
	return BPF_CORE_READ((struct task_struct___thread *)task, thread.fsbase);
}

/* Other CPUs see the word only after all that was stored before it. This processor keeps stores in order. */
static __always_inline void store_last(__u64 *word, __u64 value)
{
	asm volatile("" ::: "memory");
	*(volatile __u64 *)word = value;
}
