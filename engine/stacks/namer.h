/* Turns the frame words of a stack into a Path. */
#pragma once

#include "bpf/shared.h"
#include "engine/results/store.h"
#include "engine/target/images.h"

typedef struct Namer Namer;

Namer *namer_new(Store *store, const Images *images, const char *const *debug_directories);
void namer_free(Namer *namer);

/* Call while the process is still there, since its map of names may go with it. */
void namer_expect_generated_code(Namer *namer, uint32_t pid);
const Path *namer_path(Namer *namer, const struct stack_record *stack);

/* "comm (pid)", escaped, from the kernel's COMM_BYTES. The caller frees it. */
char *process_label(const char *comm, uint32_t pid);
/* A name from the kernel side as text that is safe to show. The caller frees it. */
char *task_label(const char *comm);
