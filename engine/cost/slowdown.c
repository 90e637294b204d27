#include "engine/cost/slowdown.h"

#include "engine/system/loop.h"
#include "engine/system/procfs.h"

/* Another process's CPU clock moves in ticks of some milliseconds, so it takes many slices to read it well.
 */
#define FADING 0.9
/* What a probe really costs, to what its calibration says. Traps are dearer among real work, with cold
 * caches. */
#define LEAST_COST 0.75
#define MOST_COST 1.75
/* A smaller part of the CPU time, left over for the program, would be mostly the error of the cost. */
#define LEAST_OWN 0.25
/* Probes that take this much of a CPU may hold up even a program that does little work of its own. */
#define CROWDING_COST 0.5
#define MANY_TRANSFERS_A_SECOND 1000

struct UsageWatch {
	const Programs *programs;
	uint64_t lap_ns;
	uint64_t cpu_ns;
	uint64_t transfers;
	guint processes;
	uint64_t pids; /* their sum */
};

/* All three are shares of one CPU. */
static double factor_by_cpu(double cpu_within, double cost, double cpu_between)
{
	return MAX(MIN(cpu_between, cpu_within) / MAX(cpu_within - cost, cpu_within * LEAST_OWN), 1);
}

Slowdown slowdown_of(Usage within, Usage between)
{
	if (within.cpu_ns <= 0 || between.wall_ns <= 0)
		return (Slowdown){1, true};

	double cpu = within.cpu_ns / within.wall_ns;
	double cost = within.cost_ns / within.wall_ns;
	double cpu_between = (between.cpu_ns - between.cost_ns) / between.wall_ns;
	double pace = within.transfers / within.wall_ns;
	double least = factor_by_cpu(cpu, cost * LEAST_COST, cpu_between);

	/* The transfers may be those of some other work, so they only choose among what the CPU time allows. */
	if (pace * NS_PER_SECOND >= MANY_TRANSFERS_A_SECOND) {
		double factor = between.transfers / between.wall_ns / pace;

		return (Slowdown){CLAMP(factor, least, factor_by_cpu(cpu, cost * MOST_COST, cpu_between)),
		                  factor > 1 / LEAST_OWN};
	}
	if (least <= 1)
		return (Slowdown){1, cost > CROWDING_COST};
	return (Slowdown){factor_by_cpu(cpu, cost, cpu_between), cpu - cost < cpu * LEAST_OWN};
}

UsageWatch *usage_watch_new(const Programs *programs)
{
	return g_memdup2(&(UsageWatch){.programs = programs}, sizeof(UsageWatch));
}

void usage_watch_free(UsageWatch *watch)
{
	g_free(watch);
}

static uint64_t number_after(const char *text, const char *label)
{
	const char *found = text ? strstr(text, label) : NULL;

	return found ? g_ascii_strtoull(found + strlen(label), NULL, 10) : 0;
}

static void add_process(void *data, const void *key, G_GNUC_UNUSED const void *value)
{
	UsageWatch *watch = data;
	uint32_t pid = *(const uint32_t *)key;
	g_autofree char *io = procfs_read(pid, "io", NULL);
	struct timespec time;
	clockid_t clock;

	if (clock_getcpuclockid((pid_t)pid, &clock) != 0 || clock_gettime(clock, &time) != 0)
		return;
	watch->cpu_ns += (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
	watch->transfers += number_after(io, "syscr:") + number_after(io, "syscw:");
	watch->processes++;
	watch->pids += pid;
}

void usage_watch_lap(UsageWatch *watch, double cost_ns, Usage *usage)
{
	UsageWatch before = *watch;

	*watch = (UsageWatch){.programs = before.programs, .lap_ns = loop_now_ns()};
	if (!programs_settings(watch->programs)->system_wide)
		map_walk(programs_map(watch->programs, "processes"), sizeof(uint32_t), sizeof(struct process),
		         add_process, watch);
	if (!usage || !watch->processes || watch->pids != before.pids || watch->cpu_ns < before.cpu_ns ||
	    watch->transfers < before.transfers)
		return;
	*usage = (Usage){usage->wall_ns * FADING + (double)(watch->lap_ns - before.lap_ns),
	                 usage->cpu_ns * FADING + (double)(watch->cpu_ns - before.cpu_ns),
	                 usage->cost_ns * FADING + cost_ns,
	                 usage->transfers * FADING + (double)(watch->transfers - before.transfers)};
}

guint usage_watch_processes(const UsageWatch *watch)
{
	return watch->processes;
}
