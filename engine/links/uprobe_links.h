/*
 * The kernel's two ways to put a program on user code: one multi link for many addresses, or a perf event
 * each.
 *
 * A multi link cannot drop an address, so it is replaced, the new one first; meanwhile each thread skips the
 * older one (see bpf/user_trap.h). Perf events serve before Linux 6.10, and for a process whose main thread
 * has exited. The choice is made by trying.
 */
#pragma once

#include "engine/programs/closer.h"
#include "engine/programs/programs.h"

typedef enum {
	UPROBE_MULTI,
	UPROBE_PERF,
	UPROBE_MECHANISMS,
} UprobeMechanism;

/* Found by trying. A kernel whose multi links match only one thread of a process counts as having none. */
UprobeMechanism uprobe_best_mechanism(void);

/*
 * Whether return probes leave a process with a seccomp filter alive. Some kernels return through a system
 * call and let filters kill the caller for it. Found by trying, once.
 */
bool uprobe_returns_are_safe(void);

typedef struct {
	const char *name;
	UprobeMechanism mechanism;
} UprobeProgram;

/* An ObjectSetup that loads only a UprobeProgram, since verifying is most of the time that starting takes. */
void uprobe_choose_program(struct bpf_object *object, void *data);

typedef struct {
	const struct bpf_program *program;
	const Programs *replayed_by; /* in place of a program, in the basic tier */
	enum capture_kind captured_as;
	UprobeMechanism mechanism;
	bool at_return;
	int file_fd;
	uint32_t thread; /* whose process it is for; 0 for every process. UPROBE_MULTI needs the main thread. */
	uint32_t count;
	const uint64_t *offsets; /* in the file, like the semaphores' */
	const uint64_t *semaphores;
	const uint64_t *cookies;
} UprobeRequest;

typedef struct UprobeLink UprobeLink;

/* All of the addresses or, with errno set, none. */
UprobeLink *uprobe_link_open(const UprobeRequest *request, Closer *closer);
/* Returns at once; the link goes on firing until the closer is idle. */
void uprobe_link_retire(UprobeLink *link);
