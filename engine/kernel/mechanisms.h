/* The kernel's ways to put a program on its own code, and the loading of the programs that go with each. */
#pragma once

#include "engine/programs/programs.h"

typedef enum {
	MECHANISM_TRACEPOINT,
	MECHANISM_MULTI_KPROBE,
	MECHANISM_TRAMPOLINE,
	MECHANISM_KPROBE,
	MECHANISMS,
} Mechanism;

typedef struct Mechanisms Mechanisms;

/* Creates the maps of kernel points, and starts following the target's threads. */
Mechanisms *mechanisms_new(Programs *programs, GError **error);
void mechanisms_free(Mechanisms *mechanisms);

/* Found by trying. */
bool mechanism_is_available(const Mechanisms *mechanisms, Mechanism mechanism);
const char *mechanism_name(Mechanism mechanism, bool with_return);

typedef struct {
	Mechanism mechanism;
	bool with_return;
	uint32_t count;         /* above 1 for MECHANISM_MULTI_KPROBE only */
	const uint64_t *places; /* addresses, or a tracepoint's id */
	const uint64_t *cookies;
	const char *name; /* for MECHANISM_TRAMPOLINE */
} LinkRequest;

/* Descriptors, which are the caller's; -1 for none. Either may be set even if opening failed. */
typedef struct {
	int entry;
	int exit;
} LinkPair;

bool mechanisms_link(Mechanisms *mechanisms, const LinkRequest *request, LinkPair *links, GError **error);
/* How often the kernel has left out a program that several points share, because another one was running. */
uint64_t mechanisms_count_skipped(const Mechanisms *mechanisms);
/* The same for a trampoline's own programs, which are left out while they are preempted on that CPU. */
uint64_t trampoline_count_skipped(LinkPair links);
/* By this process so far. Each is new code in the kernel, with a new name in kallsyms. Any thread may ask. */
int mechanisms_trampolines_made(void);
