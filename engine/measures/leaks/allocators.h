/* Finds the allocator functions that a file defines, and the instructions that stand for their calls. */
#pragma once

#include "bpf/shared_profiles.h"
#include "engine/tracer.h"

typedef struct {
	Image *image; /* another file, where the function tail-calls one */
	uint64_t address;
	struct heap_site row;
	bool emulated;
	bool return_probe;
	const char *function; /* as the linker knows it */
} HeapSite;

/*
 * HeapSites, none if the file is no allocator. NULL, with an error, if one of its ways to free a block cannot
 * be watched. Functions whose blocks may go unseen are added to `unseen`.
 */
GArray *allocators_find_sites(Tracer *tracer, Image *image, GPtrArray *unseen, GError **error);
