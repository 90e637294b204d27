#include "engine/programs/scheduler.h"

#include <errno.h>
#include <unistd.h>

#include "engine/system/loop.h"
#include "scheduler.skel.h"
#include "symbols/error.h"

/* What only wakers and explained calls need is loaded apart, so that the other measures do not wait for it.
 */
typedef enum {
	LOAD_SWITCHES,
	LOAD_EXTRAS,
	LOADS,
} Load;

/* In the order of attaching: what ends a thing comes before what begins it. */
static const struct {
	const char *program;
	Load load;
	enum scheduler_use users;
} PROGRAMS[] = {
	{"on_waking", LOAD_EXTRAS, SCHEDULER_WAKERS | SCHEDULER_JOURNALS},
	{"on_wakeup", LOAD_SWITCHES, SCHEDULER_CLOCKS | SCHEDULER_WAKERS | SCHEDULER_JOURNALS},
	{"on_switch", LOAD_SWITCHES, SCHEDULER_WAITS | SCHEDULER_CLOCKS | SCHEDULER_JOURNALS},
	{"on_syscall_exit", LOAD_EXTRAS, SCHEDULER_SYSCALLS},
	{"on_syscall_entry", LOAD_EXTRAS, SCHEDULER_SYSCALLS},
	{"on_thread", LOAD_SWITCHES, 0},
};

struct Scheduler {
	Programs *programs;
	struct bpf_object *objects[LOADS];
	struct bpf_link *links[G_N_ELEMENTS(PROGRAMS)];
};

Scheduler *scheduler_new(Programs *programs)
{
	return g_memdup2(&(Scheduler){.programs = programs}, sizeof(Scheduler));
}

void scheduler_free(Scheduler *scheduler)
{
	if (!scheduler)
		return;
	for (size_t i = 0; i < G_N_ELEMENTS(PROGRAMS); i++)
		bpf_link__destroy(scheduler->links[i]);
	for (Load load = 0; load < LOADS; load++)
		bpf_object__close(scheduler->objects[load]);
	g_free(scheduler);
}

static void choose_programs(struct bpf_object *object, void *load)
{
	for (size_t i = 0; i < G_N_ELEMENTS(PROGRAMS); i++)
		bpf_program__set_autoload(bpf_object__find_program_by_name(object, PROGRAMS[i].program),
		                          PROGRAMS[i].load == *(const Load *)load);
}

static bool attach(Scheduler *scheduler, size_t index, GError **error)
{
	Load load = PROGRAMS[index].load;

	if (!scheduler->objects[load])
		scheduler->objects[load] =
			programs_load(scheduler->programs, scheduler_bpf__elf_bytes, choose_programs, &load, error);
	if (!scheduler->objects[load])
		return false;
	scheduler->links[index] = bpf_program__attach(
		bpf_object__find_program_by_name(scheduler->objects[load], PROGRAMS[index].program));
	return scheduler->links[index] ||
	       refuse(error, ERROR_UNSUPPORTED, "the kernel refused to report %s: %s",
	              PROGRAMS[index].users == SCHEDULER_SYSCALLS ? "system calls" : "context switches",
	              g_strerror(errno));
}

bool scheduler_start(Scheduler *scheduler, enum scheduler_use use, GError **error)
{
	volatile struct settings *settings = programs_settings(scheduler->programs);

	for (size_t i = 0; i < G_N_ELEMENTS(PROGRAMS); i++) {
		if (!scheduler->links[i] && PROGRAMS[i].users & use && !attach(scheduler, i, error)) {
			scheduler_stop(scheduler, use & ~settings->scheduler_uses);
			return false;
		}
	}
	if (use & ~settings->scheduler_uses & SCHEDULER_CLOCKS)
		settings->clocks_from_ns = loop_now_ns();
	settings->scheduler_uses |= use;
	return true;
}

void scheduler_stop(Scheduler *scheduler, enum scheduler_use use)
{
	volatile struct settings *settings = programs_settings(scheduler->programs);

	settings->scheduler_uses &= ~use;
	for (size_t i = 0; i < G_N_ELEMENTS(PROGRAMS); i++)
		if (!(PROGRAMS[i].users & settings->scheduler_uses))
			g_clear_pointer(&scheduler->links[i], bpf_link__destroy);
}

int scheduler_find_blocked_threads(Scheduler *scheduler)
{
	struct bpf_link *link = bpf_program__attach_iter(
		bpf_object__find_program_by_name(scheduler->objects[LOAD_SWITCHES], "on_thread"), NULL);
	int fd = link ? bpf_iter_create(bpf_link__fd(link)) : -1;
	ssize_t got = -1;
	char one_thread;

	while (fd >= 0 && ((got = read(fd, &one_thread, 1)) > 0 || (got < 0 && errno == EAGAIN)))
		programs_drain(scheduler->programs);

	int failure = got < 0 ? errno : 0;

	if (fd >= 0)
		close(fd);
	bpf_link__destroy(link);
	return failure;
}
