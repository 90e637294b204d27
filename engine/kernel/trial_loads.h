/* Has the kernel's verifier check the programs that probetop really uses. None of them is attached. */
#pragma once

#include "engine/kernel/abilities.h"
#include "engine/programs/programs.h"

/* A kernel function that exists to be probed. Nothing but the kernel's own tests calls it. */
#define IDLE_FUNCTION "bpf_fentry_test1"

/* Loads and unloads the programs that go with an ability. Between them, the abilities have every program. */
bool trial_load(Programs *programs, Ability ability, GError **error);
