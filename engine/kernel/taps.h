/*
 * Puts the kernel programs on tracepoints and functions, each by the best mechanism that takes it. Changes
 * are collected, and made by taps_commit().
 */
#pragma once

#include "bpf/kernel_sites.h"
#include "engine/attach/closer.h"
#include "engine/attach/programs.h"

typedef struct Taps Taps;
/* One way in which one site is attached. A site has two while it changes from one to another. */
typedef struct Tap Tap;

typedef struct {
	uint32_t tracepoint; /* its id; 0 for a function */
	uint16_t task_fields[TASK_FIELDS];
	bool switches_tasks;

	uint64_t address;
	bool with_return;
	const char *trampoline_name; /* in BTF; NULL if no trampoline will do */
	uint64_t module_stamp;
} TapRequest;

/* From now on it knows the target's threads. */
Taps *taps_new(Programs *programs, Closer *closer, GError **error);
void taps_free(Taps *taps);

/* Holds are counted. NULL when there is no room. */
Tap *taps_hold(Taps *taps, const TapRequest *request, GError **error);
/* Not for one that has a hook. */
void taps_release(Taps *taps, Tap *tap);
void taps_commit(Taps *taps);

uint32_t tap_site(const Tap *tap);
/* After the commit: why the kernel did not take it; NULL if it did. */
const char *tap_failure(const Tap *tap);
/* Then: how it is attached, for the user. */
const char *tap_mechanism(const Tap *tap);
/* Makes this the tap that counts at its site, with this hook. One that is all zero mutes the site. */
void taps_set_hook(Taps *taps, const Tap *tap, union hook hook);

/* How often the kernel has left a program out because another one was running. */
uint64_t taps_count_skipped(const Taps *taps);
