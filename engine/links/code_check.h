/* Compares the code at a site in a process's memory with its file. */
#pragma once

#include "engine/links/inspection.h"
#include "engine/target/memory.h"

/* Where one file is in one process. */
typedef struct {
	Memory *memory;
	GPtrArray *mappings; /* the MappedCode that are the file's, by address */
} LoadedFile;

void loaded_file_find(LoadedFile *file, Images *images, Image *image, uint32_t thread, Memory *memory);
void loaded_file_clear(LoadedFile *file);

/* A breakpoint gives FINDING_BREAKPOINT, whoever's it is. `may_be_ours` is as for inspection_judge(). */
Finding loaded_file_check_code(const LoadedFile *file, const ProbedCode *code, bool may_be_ours);

/* Where the kernel would raise the semaphore now, if that is its real place; otherwise 0. */
uint64_t loaded_file_find_semaphore(const LoadedFile *file, const ProbedCode *code);
