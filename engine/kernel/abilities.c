#include "engine/kernel/abilities.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "engine/basic/tier.h"
#include "engine/kernel/causes.h"
#include "engine/kernel/trial_loads.h"
#include "engine/links/uprobe_links.h"
#include "engine/programs/perf_events.h"
#include "engine/system/procfs.h"
#include "symbols/kernel/tracefs.h"
#include "symbols/kernel/vmlinux.h"

/* A kernel that gets as far as missing this name would have taken a real one. */
#define NO_SUCH_FUNCTION "probetop_trial"

typedef struct {
	const char *name;
	const char *purpose;
	char *(*try)(const Needs *needs); /* gives the obstacle */
	Needs needs;
	const char *word; /* for PROBETOP_KERNEL_MECHANISM */
} Trial;

/* Closes the descriptor. Failing with `expected` is as good as succeeding. */
static char *judge(int fd, int expected, const Needs *needs)
{
	if (fd >= 0)
		close(fd);
	return fd >= 0 || errno == expected ? NULL : cause_of(errno, needs);
}

static int load_empty_program(enum bpf_prog_type type, enum bpf_attach_type attach_type, int function)
{
	LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = attach_type, .attach_btf_id = function);

	return program_load_empty(type, &options);
}

static char *try_link(int program, enum bpf_attach_type type, const struct bpf_link_create_opts *options,
                      const Needs *needs)
{
	if (program < 0)
		return cause_of(errno, needs);

	char *obstacle = judge(bpf_link_create(program, 0, type, options), ESRCH, needs);

	close(program);
	return obstacle;
}

static char *try_btf(const Needs *needs)
{
	return access("/sys/kernel/btf/vmlinux", R_OK) == 0 ? NULL : cause_of(errno, needs);
}

static char *try_programs(const Needs *needs)
{
	return judge(load_empty_program(BPF_PROG_TYPE_TRACEPOINT, 0, 0), 0, needs);
}

static char *try_uprobes(const Needs *needs)
{
	return judge(perf_open_probe("uprobe", "/", 0, false), EINVAL, needs);
}

static char *try_multi_uprobes(const Needs *needs)
{
	if (uprobe_best_mechanism() == UPROBE_MULTI)
		return NULL;
	return try_programs(needs) ?: cause_of(EOPNOTSUPP, needs);
}

static char *try_tracepoints(const Needs *needs)
{
	g_autoptr(GError) error = NULL;
	int tracefs = tracefs_open(&error);

	if (tracefs < 0)
		return g_strdup(error->message);
	close(tracefs);
	/* No tracepoint has this id, which the kernel finds out only after it has checked our privileges. */
	return judge(perf_open_tracepoint(UINT16_MAX), EINVAL, needs);
}

static char *try_samples(const Needs *needs)
{
	return judge(perf_open_clock(), 0, needs);
}

static char *try_addresses(G_GNUC_UNUSED const Needs *needs)
{
	FILE *symbols = fopen(KALLSYMS_PATH, "re");
	char line[512];
	bool is_code = false;

	while (symbols && !is_code && fgets(line, sizeof(line), symbols))
		is_code = strstr(line, " T ");
	if (symbols)
		fclose(symbols);
	return is_code && g_ascii_strtoull(line, NULL, 16) ? NULL : cause_of_hidden_addresses();
}

static char *try_ftrace(const Needs *needs)
{
	return procfs_read_setting("/proc/sys/kernel/ftrace_enabled") == 0 ? cause_of(ENODEV, needs) : NULL;
}

static char *try_multi_kprobes(const Needs *needs)
{
	const char *names[] = {NO_SUCH_FUNCTION};
	LIBBPF_OPTS(bpf_link_create_opts, options, .kprobe_multi = {.cnt = 1, .syms = names});

	return try_link(load_empty_program(BPF_PROG_TYPE_KPROBE, BPF_TRACE_KPROBE_MULTI, 0),
	                BPF_TRACE_KPROBE_MULTI, &options, needs)
	           ?: try_ftrace(needs);
}

static char *try_trampolines(const Needs *needs)
{
	int function = libbpf_find_vmlinux_btf_id(IDLE_FUNCTION, BPF_TRACE_FENTRY);

	return try_link(load_empty_program(BPF_PROG_TYPE_TRACING, BPF_TRACE_FENTRY, MAX(function, 0)),
	                BPF_TRACE_FENTRY, NULL, needs)
	           ?: try_ftrace(needs);
}

static char *try_kprobes(const Needs *needs)
{
	return judge(perf_open_probe("kprobe", NO_SUCH_FUNCTION, 0, false), ENOENT, needs) ?: try_ftrace(needs);
}

static const Trial TRIALS[ABILITIES] = {
	[ABILITY_BTF] = {"BTF",
                     "the kernel's own types, needed by the full tier",
                     try_btf,
                     {{"DEBUG_INFO_BTF"}, "5.4", false},
                     NULL},
	[ABILITY_PROGRAMS] = {"BPF programs",
                          "needed by every probe",
                          try_programs,
                          {{"BPF_SYSCALL", "BPF_EVENTS"}, "4.19", false},
                          NULL},
	[ABILITY_UPROBES] = {"uprobes",
                         "functions, lines and markers of programs",
                         try_uprobes,
                         {{"UPROBE_EVENTS"}, "4.17", false},
                         NULL},
	[ABILITY_MULTI_UPROBES] = {"multi-uprobes",
                               "the same, attached and detached faster",
                               try_multi_uprobes,
                               {{"UPROBES"}, "6.10", false},
                               NULL},
	[ABILITY_TRACEPOINTS] =
		{"tracepoints", "t: points", try_tracepoints, {{"EVENT_TRACING"}, "4.7", false}, NULL},
	[ABILITY_SAMPLES] = {"timer samples", "--profile", try_samples, {{"PERF_EVENTS"}, "4.9", false}, NULL},
	[ABILITY_SWITCHES] = {"context switches", "--offcpu", try_programs, {{"BPF_EVENTS"}, "6.1", false}, NULL},
	[ABILITY_HEAP] = {"heap probes", "--leaks", try_uprobes, {{"UPROBE_EVENTS"}, "4.17", false}, NULL},
	[ABILITY_INSIDE] = {"call breakdowns", "--inside", try_uprobes, {{"UPROBE_EVENTS"}, "6.1", false}, NULL},
	[ABILITY_KERNEL_ADDRESSES] = {"kernel addresses",
                                  "k: points, and the names of kernel frames",
                                  try_addresses,
                                  {{NULL}, NULL, false},
                                  NULL},
	[ABILITY_MULTI_KPROBES] = {"multi-kprobes",
                               "k: points, thousands at once",
                               try_multi_kprobes,
                               {{"FPROBE"}, "6.1", true},
                               "multi"},
	[ABILITY_TRAMPOLINES] = {"fentry and fexit",
                             "k: points, at the least cost",
                             try_trampolines,
                             {{"DYNAMIC_FTRACE_WITH_DIRECT_CALLS"}, "5.5", true},
                             "fentry"},
	[ABILITY_KPROBES] = {"kprobes",
                         "k: points, one by one",
                         try_kprobes,
                         {{"KPROBES", "KPROBE_EVENTS"}, "4.17", true},
                         "kprobe"},
};

const char *ability_name(Ability ability)
{
	return TRIALS[ability].name;
}

const char *ability_purpose(Ability ability)
{
	return TRIALS[ability].purpose;
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char *obstacles[ABILITIES];

const char *ability_obstacle(Ability ability)
{
	static bool tried[ABILITIES];

	pthread_mutex_lock(&lock);
	if (!tried[ability])
		obstacles[ability] = TRIALS[ability].try(&TRIALS[ability].needs);
	tried[ability] = true;

	const char *obstacle = obstacles[ability];

	pthread_mutex_unlock(&lock);
	return obstacle;
}

static void add_obstacle(Ability ability, const GError *refusal)
{
	pthread_mutex_lock(&lock);
	obstacles[ability] = cause_of_age(&TRIALS[ABILITY_PROGRAMS].needs) ?: g_strdup(refusal->message);
	pthread_mutex_unlock(&lock);
}

static bool is_in_basic_tier(Ability ability)
{
	return ability == ABILITY_UPROBES || ability == ABILITY_TRACEPOINTS || ability == ABILITY_SAMPLES ||
	       ability == ABILITY_KPROBES || ability == ABILITY_HEAP;
}

const char *abilities_load_programs(void)
{
	g_autoptr(GMainContext) context = g_main_context_new();
	g_autoptr(GError) refusal_of_all = NULL;
	Progress *progress = progress_new(-1);
	Closer *closer = closer_new(context, progress);
	Programs *programs = tier_open_best(context, closer, MEASURE_COUNT, &refusal_of_all);
	bool is_basic = programs_are_replayed(programs);

	if (programs && !is_basic)
		trial_load(programs, ABILITY_PROGRAMS, &refusal_of_all);
	for (Ability ability = 0; ability < ABILITIES; ability++) {
		g_autoptr(GError) refusal = NULL;

		if (ability == ABILITY_BTF || ability == ABILITY_KERNEL_ADDRESSES || ability_obstacle(ability))
			continue;
		if (refusal_of_all)
			add_obstacle(ability, refusal_of_all);
		else if (ability != ABILITY_PROGRAMS && !(is_basic && is_in_basic_tier(ability)) &&
		         !trial_load(programs, ability, &refusal))
			add_obstacle(ability, refusal);
	}
	programs_free(programs);
	closer_free(closer);
	progress_free(progress);
	return refusal_of_all ? NULL : is_basic ? "basic" : "full";
}

static bool is_allowed(Ability mechanism)
{
	const char *only = g_getenv("PROBETOP_KERNEL_MECHANISM");

	return !only || !*only || g_str_equal(only, TRIALS[mechanism].word);
}

bool ability_may_probe_functions(Ability mechanism)
{
	return is_allowed(mechanism) && !ability_obstacle(mechanism);
}

const char *abilities_function_obstacle(void)
{
	/* The quickest to try, and the one whose lack is most worth telling, come first. */
	static const Ability mechanisms[] = {ABILITY_KPROBES, ABILITY_MULTI_KPROBES, ABILITY_TRAMPOLINES};
	const char *obstacle = NULL;

	for (size_t i = 0; i < G_N_ELEMENTS(mechanisms); i++) {
		if (ability_may_probe_functions(mechanisms[i]))
			return ability_obstacle(ABILITY_KERNEL_ADDRESSES);
		if (!obstacle && is_allowed(mechanisms[i]))
			obstacle = ability_obstacle(mechanisms[i]);
	}
	return obstacle
	           ?: "PROBETOP_KERNEL_MECHANISM allows no mechanism: set it to multi, fentry or kprobe, or "
	              "unset "
	              "it";
}

char *abilities_find_vmlinux(const char *const *debug_directories)
{
	g_autoptr(Kallsyms) kallsyms = kallsyms_read(KALLSYMS_PATH);
	g_autoptr(Vmlinux) vmlinux = vmlinux_open(kallsyms, debug_directories);

	return vmlinux ? g_strdup(module_facts(vmlinux->module)->path) : NULL;
}
