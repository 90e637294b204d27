/* Checks a report of bundled jobs against what tests/fixtures/deeds.c does. */
#pragma once

#include "tests/support/child.h"

#include <jansson.h>

/* The jobs that need no kernel functions, and that a process can be the target of. */
#define PLANTED_JOBS                                                                                         \
	"--job", "exec", "--job", "exit", "--job", "open", "--job", "syscalls", "--job", "errors", "--job",      \
		"signals", "--job", "tcp-connects", "--job", "lookups", "--job", "faults", "--job", "fd-leaks",      \
		"--job", "allocations", "--job", "locks"

/* For its usual deeds under PLANTED_JOBS. `fixture` is whichever child has its output. */
void planted_check(const json_t *report, Child *fixture);

/* The events whose probe's name holds this, and that have this text at that path. */
json_t *events_with(const json_t *report, const char *probe, const char *path, const char *text);
/* The only such event. */
json_t *event_with(const json_t *report, const char *probe, const char *path, const char *text);
/* The first group, of a probe of that name, whose key holds this piece of compact JSON. */
json_t *group_with(const json_t *report, const char *probe, const char *key);
