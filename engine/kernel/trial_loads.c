#include "engine/kernel/trial_loads.h"

#include "cgroup.skel.h"
#include "engine/links/uprobe_links.h"
#include "inside.skel.h"
#include "kernel.skel.h"
#include "leaks.skel.h"
#include "profile.skel.h"
#include "scheduler.skel.h"
#include "slab.skel.h"
#include "threads.skel.h"
#include "uprobe.skel.h"

static void choose_uprobes(struct bpf_object *object, UprobeMechanism mechanism)
{
	struct bpf_program *program;

	uprobe_choose_program(object, &(UprobeProgram){"", mechanism});
	bpf_object__for_each_program(program, object)
	{
		bpf_program__set_autoload(program, true);
	}
}

static void as_perf_uprobes(struct bpf_object *object, G_GNUC_UNUSED void *data)
{
	choose_uprobes(object, UPROBE_PERF);
}

static void as_best_uprobes(struct bpf_object *object, G_GNUC_UNUSED void *data)
{
	choose_uprobes(object, uprobe_best_mechanism());
}

/* The programs that follow the target's threads serve every kind of kernel point, so are always loaded. */
static void as_kernel_points(struct bpf_object *object, void *data)
{
	Ability ability = *(const Ability *)data;
	struct bpf_program *program;

	bpf_object__for_each_program(program, object)
	{
		enum bpf_attach_type attach_type = bpf_program__expected_attach_type(program);

		if (bpf_program__type(program) == BPF_PROG_TYPE_TRACEPOINT ||
		    g_str_has_prefix(bpf_program__name(program), "on_syscall_")) {
			bpf_program__set_autoload(program, ability == ABILITY_TRACEPOINTS);
		} else if (bpf_program__type(program) == BPF_PROG_TYPE_KPROBE) {
			bpf_program__set_autoload(program,
			                          ability == ABILITY_KPROBES || ability == ABILITY_MULTI_KPROBES);
			if (ability == ABILITY_MULTI_KPROBES)
				bpf_program__set_expected_attach_type(program, BPF_TRACE_KPROBE_MULTI);
		} else if (attach_type == BPF_TRACE_FENTRY || attach_type == BPF_TRACE_FEXIT) {
			bpf_program__set_autoload(program, ability == ABILITY_TRAMPOLINES);
			if (ability == ABILITY_TRAMPOLINES)
				bpf_program__set_attach_target(program, 0, IDLE_FUNCTION);
		}
	}
}

/* programs_new() has loaded the one object that is not here. */
static const struct {
	Ability ability;
	ObjectBytes *object;
	ObjectSetup *setup;
} LOADS[] = {
	{ABILITY_PROGRAMS, uprobe_bpf__elf_bytes, as_perf_uprobes},
	{ABILITY_PROGRAMS, cgroup_bpf__elf_bytes, NULL},
	{ABILITY_MULTI_UPROBES, uprobe_bpf__elf_bytes, as_best_uprobes},
	{ABILITY_TRACEPOINTS, kernel_bpf__elf_bytes, as_kernel_points},
	{ABILITY_SAMPLES, profile_bpf__elf_bytes, NULL},
	{ABILITY_SWITCHES, scheduler_bpf__elf_bytes, NULL},
	{ABILITY_SWITCHES, threads_bpf__elf_bytes, NULL},
	{ABILITY_HEAP, leaks_bpf__elf_bytes, as_best_uprobes},
	{ABILITY_INSIDE, inside_bpf__elf_bytes, as_best_uprobes},
	{ABILITY_INSIDE, scheduler_bpf__elf_bytes, NULL},
	{ABILITY_MULTI_KPROBES, kernel_bpf__elf_bytes, as_kernel_points},
	{ABILITY_TRAMPOLINES, kernel_bpf__elf_bytes, as_kernel_points},
	{ABILITY_KPROBES, kernel_bpf__elf_bytes, as_kernel_points},
	{ABILITY_KPROBES, slab_bpf__elf_bytes, NULL},
};

bool trial_load(Programs *programs, Ability ability, GError **error)
{
	for (size_t i = 0; i < G_N_ELEMENTS(LOADS); i++) {
		if (LOADS[i].ability != ability)
			continue;

		struct bpf_object *object = programs_load(programs, LOADS[i].object, LOADS[i].setup, &ability, error);

		if (!object)
			return false;
		bpf_object__close(object);
	}
	return true;
}
