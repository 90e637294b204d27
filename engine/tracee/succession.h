/* Finds the process that takes a server's place when it is restarted. */
#pragma once

#include "engine/tracee/process_tree.h"

typedef struct Succession Succession;

/* Call while the process runs. */
Succession *succession_new(uint32_t pid);
void succession_free(Succession *succession);

/*
 * A process that has started since, runs a program at the same path, and is no child of another that does. If
 * that program had other instances, its command line must be the same too. 0 if there is none outside the
 * tree.
 */
uint32_t succession_find(const Succession *succession, const ProcessTree *tree);
