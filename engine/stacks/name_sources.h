/*
 * What frames are named from: each file's symbols and debug information, and the kernel's. Reading one for
 * the first time can take seconds, so that can be left to the background.
 */
#pragma once

#include "engine/kernel/frames.h"
#include "engine/target/images.h"

typedef struct NameSources NameSources;

typedef struct {
	GMainContext *context;
	Store *store;
	const char *const *debug_directories;
	void (*on_read)(void *data); /* one more is ready */
	void *data;
} NameSourcesOptions;

NameSources *name_sources_new(NameSourcesOptions options);
void name_sources_free(NameSources *sources);

/* Whether naming from it is quick by now. If not, it is being read, beginning with what `address` needs. */
bool name_sources_prefetch_file(NameSources *sources, const Image *image, uint64_t address);
bool name_sources_prefetch_kernel(NameSources *sources);

/* If it has not been read yet, its first use reads it. */
Module *name_sources_file(NameSources *sources, const Image *image);
KernelFrames *name_sources_kernel(NameSources *sources);

bool name_sources_are_being_read(const NameSources *sources);
