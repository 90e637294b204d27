#include "engine/kernel/syscall_hooks.h"

#include <asm/unistd.h>
#include <errno.h>

#include "bpf/shared_syscalls.h"
#include "engine/programs/call_table.h"
#include "kernel.skel.h"
#include "symbols/error.h"

#define ROWS_BYTES (sizeof(struct syscall_row) * SYSCALL_ROWS)

typedef struct {
	uint16_t probe;
	uint16_t holds;
} Slot;

struct SyscallHooks {
	Programs *programs;
	struct bpf_object *object;
	struct bpf_program *on_entry, *on_exit;
	struct bpf_link *entry, *exit;
	volatile struct syscall_row *rows;
	unsigned holds;
	Slot slots[SYSCALL_ROWS][SITE_HOOKS];
};

static uint32_t row_of(const Syscall *call)
{
	if (call->number >= 0)
		return call->number;
	return call->number == SYSCALL_COMPAT ? SYSCALL_ROW_COMPAT : SYSCALL_ROW_UNKNOWN;
}

static void select_programs(struct bpf_object *object, void *data)
{
	SyscallHooks *hooks = data;
	struct bpf_program *program;

	hooks->on_entry = bpf_object__find_program_by_name(object, "on_syscall_entry");
	hooks->on_exit = bpf_object__find_program_by_name(object, "on_syscall_exit");
	bpf_object__for_each_program(program, object)
	{
		bpf_program__set_autoload(program, program == hooks->on_entry || program == hooks->on_exit);
	}
}

SyscallHooks *syscall_hooks_new(Programs *programs, GError **error)
{
	g_autofree SyscallHooks *hooks = g_new0(SyscallHooks, 1);

	hooks->programs = programs;
	hooks->object = programs_load(programs, kernel_bpf__elf_bytes, select_programs, hooks, error);
	if (!hooks->object)
		return NULL;
	hooks->rows = map_memory(programs_map(programs, "syscall_rows"), ROWS_BYTES);
	if (!hooks->rows) {
		g_set_error(error, PROBETOP_ERROR, ERROR_FAILED, "there is no memory for the table of system calls");
		bpf_object__close(hooks->object);
		return NULL;
	}
	for (const Syscall *call = syscalls_all(); call->name; call++)
		hooks->rows[row_of(call)].traits =
			SYSCALL_IS_NAMED | (syscall_never_returns(call) ? SYSCALL_NEVER_RETURNS : 0);
	hooks->rows[__NR_execve].traits |= SYSCALL_EXECUTES | SYSCALL_NAMES_PROGRAM;
	hooks->rows[__NR_execveat].traits |= SYSCALL_EXECUTES;
	return g_steal_pointer(&hooks);
}

/* Unlike the links of perf events, these close without waiting. */
static void close_links(SyscallHooks *hooks)
{
	bpf_link__destroy(g_steal_pointer(&hooks->entry));
	bpf_link__destroy(g_steal_pointer(&hooks->exit));
}

void syscall_hooks_free(SyscallHooks *hooks)
{
	if (!hooks)
		return;
	close_links(hooks);
	map_release_memory(programs_map(hooks->programs, "syscall_rows"), hooks->rows, ROWS_BYTES);
	bpf_object__close(hooks->object);
	g_free(hooks);
}

/* The exit comes first, so that no call is opened that nothing will close. */
static bool open_links(SyscallHooks *hooks, GError **error)
{
	hooks->exit = bpf_program__attach(hooks->on_exit);
	hooks->entry = hooks->exit ? bpf_program__attach(hooks->on_entry) : NULL;
	if (hooks->entry)
		return true;

	int failure = errno;

	close_links(hooks);
	return refuse(error, ERROR_UNSUPPORTED,
	              "the kernel allows no program on system calls (%s): see probetop --doctor",
	              g_strerror(failure));
}

/* The probe's own slot, or else a free one; SITE_HOOKS if there is neither. */
static uint32_t slot_for(const Slot *slots, uint16_t probe)
{
	uint32_t found = SITE_HOOKS;

	for (uint32_t i = SITE_HOOKS; i-- > 0;) {
		if (slots[i].holds && slots[i].probe == probe)
			return i;
		if (!slots[i].holds)
			found = i;
	}
	return found;
}

bool syscall_hooks_hold(SyscallHooks *hooks, const Syscall *call, uint16_t probe, GError **error)
{
	Slot *slots = hooks->slots[row_of(call)];
	uint32_t slot = slot_for(slots, probe);

	if (slot == SITE_HOOKS)
		return refuse(error, ERROR_FAILED, "a system call can carry at most %d probes", SITE_HOOKS);
	if (hooks->holds == 0 && !open_links(hooks, error))
		return false;
	hooks->holds++;
	slots[slot].probe = probe;
	slots[slot].holds++;
	return true;
}

void syscall_hooks_release(SyscallHooks *hooks, const Syscall *call, uint16_t probe)
{
	Slot *slots = hooks->slots[row_of(call)];

	slots[slot_for(slots, probe)].holds--;
	if (--hooks->holds > 0)
		return;
	close_links(hooks);
	syscall_hooks_give_up(hooks);
}

void syscall_hooks_set(SyscallHooks *hooks, const Syscall *call, uint16_t probe, union hook hook)
{
	volatile struct syscall_row *row = &hooks->rows[row_of(call)];
	uint32_t used = SITE_HOOKS;

	row->hooks[slot_for(hooks->slots[row_of(call)], probe)].bits = hook.bits;
	while (used > 0 && !row->hooks[used - 1].bits)
		used--;
	row->slots = used;
}

static void count_lost(void *programs, const struct call_key *key, G_GNUC_UNUSED const void *call)
{
	map_delete(programs_map(programs, "call_strings"), key);
	__sync_fetch_and_add(&programs_settings(programs)->lost[LOSS_HITS], 1);
}

void syscall_hooks_give_up(const SyscallHooks *hooks)
{
	call_table_sweep(hooks->programs, (CallSweep){.kinds = 1 << OPEN_POSTPONED_HIT,
	                                              .takes_all = true,
	                                              .on_taken = count_lost,
	                                              .data = hooks->programs});
}

uint64_t syscall_hooks_count_skipped(const SyscallHooks *hooks)
{
	return program_count_skipped(bpf_program__fd(hooks->on_entry));
}
