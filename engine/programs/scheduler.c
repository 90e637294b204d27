#include "engine/programs/scheduler.h"

#include <errno.h>
#include <unistd.h>

#include "scheduler.skel.h"
#include "symbols/error.h"

static const struct {
	const char *program;
	enum scheduler_use users;
} TRACEPOINTS[] = {
	{"on_switch", SCHEDULER_WAITS | SCHEDULER_CLOCKS},
	{"on_wakeup", SCHEDULER_CLOCKS},
};

struct Scheduler {
	Programs *programs;
	struct bpf_object *object;
	struct bpf_link *links[G_N_ELEMENTS(TRACEPOINTS)];
};

Scheduler *scheduler_new(Programs *programs)
{
	return g_memdup2(&(Scheduler){.programs = programs}, sizeof(Scheduler));
}

void scheduler_free(Scheduler *scheduler)
{
	if (!scheduler)
		return;
	for (size_t i = 0; i < G_N_ELEMENTS(TRACEPOINTS); i++)
		bpf_link__destroy(scheduler->links[i]);
	bpf_object__close(scheduler->object);
	g_free(scheduler);
}

bool scheduler_start(Scheduler *scheduler, enum scheduler_use use, GError **error)
{
	if (!scheduler->object)
		scheduler->object = programs_load(scheduler->programs, scheduler_bpf__elf_bytes, NULL, NULL, error);
	if (!scheduler->object)
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(TRACEPOINTS); i++) {
		if (scheduler->links[i] || !(TRACEPOINTS[i].users & use))
			continue;
		scheduler->links[i] =
			bpf_program__attach(bpf_object__find_program_by_name(scheduler->object, TRACEPOINTS[i].program));
		if (!scheduler->links[i]) {
			const char *cause = g_strerror(errno);

			scheduler_stop(scheduler, use);
			return refuse(error, ERROR_UNSUPPORTED, "the kernel refused to report context switches: %s",
			              cause);
		}
	}
	programs_settings(scheduler->programs)->scheduler_uses |= use;
	return true;
}

void scheduler_stop(Scheduler *scheduler, enum scheduler_use use)
{
	volatile struct settings *settings = programs_settings(scheduler->programs);

	settings->scheduler_uses &= ~use;
	for (size_t i = 0; i < G_N_ELEMENTS(TRACEPOINTS); i++)
		if (!(TRACEPOINTS[i].users & settings->scheduler_uses))
			g_clear_pointer(&scheduler->links[i], bpf_link__destroy);
}

int scheduler_find_blocked_threads(Scheduler *scheduler)
{
	struct bpf_link *link =
		bpf_program__attach_iter(bpf_object__find_program_by_name(scheduler->object, "on_thread"), NULL);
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
