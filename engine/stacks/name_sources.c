#include "engine/stacks/name_sources.h"

#include <stdatomic.h>

#include "engine/system/worker.h"
#include "symbols/functions/frames.h"

/* So that one large file does not hold up the rest. */
#define READERS 2

/* A file's, or the kernel's. A reader has its handle to itself until `is_read`. */
typedef struct {
	NameSources *sources;
	Module *module; /* NULL where the image's own is used */
	KernelFrames *kernel;
	uint64_t address;
	bool had_debug_file;
	bool is_read;
} Source;

struct NameSources {
	NameSourcesOptions options;
	Worker *reader;
	atomic_bool cancelled;
	GHashTable *files;    /* from an Image to its Source */
	Source *kernel_ahead; /* NULL unless it was left to the background */
	KernelFrames *kernel; /* NULL until it is read or used */
};

static void source_free(void *data)
{
	Source *source = data;

	if (!source)
		return;
	module_close(source->module);
	kernel_frames_free(source->kernel);
	g_free(source);
}

NameSources *name_sources_new(NameSourcesOptions options)
{
	NameSources *sources = g_new0(NameSources, 1);

	sources->options = options;
	sources->reader = worker_new(options.context, READERS);
	sources->files = g_hash_table_new_full(NULL, NULL, NULL, source_free);
	return sources;
}

void name_sources_free(NameSources *sources)
{
	if (!sources)
		return;
	sources->cancelled = true;
	worker_free(sources->reader);
	g_hash_table_unref(sources->files);
	source_free(sources->kernel_ahead);
	kernel_frames_free(sources->kernel);
	g_free(sources);
}

static void read_source(void *data)
{
	const Source *source = data;

	if (source->sources->cancelled)
		return;
	if (source->kernel)
		kernel_frames_read(source->kernel);
	else
		g_array_unref(frames_at(source->module, source->address));
}

static void hand_over(void *data)
{
	Source *source = data;
	NameSources *sources = source->sources;

	if (sources->cancelled)
		return;
	source->is_read = true;
	if (source->kernel && !sources->kernel)
		sources->kernel = g_steal_pointer(&source->kernel);
	g_clear_pointer(&source->kernel, kernel_frames_free);
	sources->options.on_read(sources->options.data);
}

static Source *add_file(NameSources *sources, const Image *image, Module *own_handle)
{
	Source *source = g_new(Source, 1);

	*source = (Source){.sources = sources,
	                   .module = own_handle,
	                   .had_debug_file = image->has[PART_DEBUG_FILE],
	                   .is_read = !own_handle};
	g_hash_table_insert(sources->files, (void *)image, source);
	return source;
}

bool name_sources_prefetch_file(NameSources *sources, const Image *image, uint64_t address)
{
	Source *source = g_hash_table_lookup(sources->files, image);

	if (source)
		return source->is_read;
	source = add_file(sources, image, module_reopen(image->module, NULL));
	source->address = address;
	if (source->module)
		worker_submit(sources->reader, read_source, hand_over, source);
	return source->is_read;
}

bool name_sources_prefetch_kernel(NameSources *sources)
{
	if (!sources->kernel && !sources->kernel_ahead) {
		sources->kernel_ahead = g_new(Source, 1);
		*sources->kernel_ahead =
			(Source){.sources = sources,
		             .kernel = kernel_frames_new(sources->options.store, sources->options.debug_directories)};
		worker_submit(sources->reader, read_source, hand_over, sources->kernel_ahead);
	}
	return sources->kernel != NULL;
}

Module *name_sources_file(NameSources *sources, const Image *image)
{
	Source *source = g_hash_table_lookup(sources->files, image) ?: add_file(sources, image, NULL);

	if (!source->is_read || !source->module)
		return image->module;
	if (source->had_debug_file != image->has[PART_DEBUG_FILE])
		module_refresh(source->module);
	source->had_debug_file = image->has[PART_DEBUG_FILE];
	return source->module;
}

KernelFrames *name_sources_kernel(NameSources *sources)
{
	if (!sources->kernel)
		sources->kernel = kernel_frames_new(sources->options.store, sources->options.debug_directories);
	return sources->kernel;
}

bool name_sources_are_being_read(const NameSources *sources)
{
	return worker_backlog(sources->reader) > 0;
}
