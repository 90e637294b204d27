/* What this kernel lets this user do, found by trying. Any thread may ask; each thing is tried once. */
#pragma once

#include <stdbool.h>

typedef enum {
	ABILITY_BTF,
	ABILITY_PROGRAMS,
	ABILITY_UPROBES,
	ABILITY_MULTI_UPROBES,
	ABILITY_TRACEPOINTS,
	ABILITY_SAMPLES,
	ABILITY_SWITCHES,
	ABILITY_HEAP,
	ABILITY_INSIDE,
	ABILITY_KERNEL_ADDRESSES,
	ABILITY_MULTI_KPROBES,
	ABILITY_TRAMPOLINES,
	ABILITY_KPROBES,
	ABILITIES,
} Ability;

const char *ability_name(Ability ability);
/* What it is for, in a few words. */
const char *ability_purpose(Ability ability);
/* NULL if it works. Otherwise the cause and the remedy, which last for good. */
const char *ability_obstacle(Ability ability);
/*
 * The trials behind ability_obstacle() are quick, and use empty programs. This loads the real ones too, which
 * takes a second or two, and makes an obstacle of each refusal. Gives the name of the tier that works, or
 * NULL.
 */
const char *abilities_load_programs(void);

/* Whether a way to probe kernel functions works, and PROBETOP_KERNEL_MECHANISM does not name another. */
bool ability_may_probe_functions(Ability mechanism);
/* As ability_obstacle(), for probing kernel functions in any way. */
const char *abilities_function_obstacle(void);

/* The vmlinux that gives kernel frames their lines; NULL if there is none. The caller frees it. */
char *abilities_find_vmlinux(const char *const *debug_directories);
