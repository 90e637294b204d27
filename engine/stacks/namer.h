/* Turns the frame words of a stack into a Path. */
#pragma once

#include "bpf/shared.h"
#include "engine/interpreters/interpreters.h"
#include "engine/links/links.h"
#include "engine/stacks/generated_code.h"
#include "engine/stacks/name_sources.h"

typedef struct Namer Namer;

typedef struct {
	NameSourcesOptions sources;
	const Images *images;
	const Programs *programs;
	const Links *links;
	Interpreters *interpreters;
	bool shows_interpreters; /* as in EngineOptions */
	GeneratedCode *generated;
} NamerOptions;

Namer *namer_new(NamerOptions options);
void namer_free(Namer *namer);

/* Call while the process is still there, since its map of names may go with it. */
void namer_expect_generated_code(Namer *namer, uint32_t pid);
/* Starts reading, in the background, what the stack's names will need. */
void namer_prefetch(Namer *namer, const struct stack_record *stack);
/* Reads whatever it needs. */
const Path *namer_path(Namer *namer, const struct stack_record *stack);
/* Waits for no file: frames in those that are still being read go by their addresses, and `is_final` is
 * false. */
const Path *namer_path_so_far(Namer *namer, const struct stack_record *stack, bool *is_final);
bool namer_is_reading(const Namer *namer);

/* "comm (pid)", escaped, from the kernel's COMM_BYTES. The caller frees it. */
char *process_label(const char *comm, uint32_t pid);
/* A name from the kernel side as text that is safe to show. The caller frees it. */
char *task_label(const char *comm);
