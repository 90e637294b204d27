#include "engine/stacks/namer.h"

#include <inttypes.h>

#include "engine/arrays.h"
#include "engine/kernel/frames.h"
#include "symbols/frames.h"
#include "symbols/text.h"
#include "symbols/unwind.h"

struct Namer {
	Tracer *tracer;
	GHashTable *by_word; /* GPtrArray of Frame */
	KernelFrames *kernel;
};

static const char *const END_REASONS[] = {
	[END_COMPLETE] = NULL,
	[END_TOO_DEEP] = "cut: deeper than " G_STRINGIFY(USER_FRAMES_MAX) " frames",
	[END_NO_RULE] = "code without unwind information",
	[END_UNREADABLE] = "part of the stack could not be read",
	[END_NOT_CODE] = "a return address that is not in code",
	[END_FOREIGN] = "a 32-bit process",
	[END_NEEDS_ENGINE] = "the copy of the stack was dropped",
	[END_BEYOND_COPY] = "beyond the part of the stack that was copied",
	[END_UNKNOWN_FILE] = "a file that was gone before it could be read",
};

Namer *namer_new(Tracer *tracer)
{
	Namer *namer = g_new(Namer, 1);

	namer->tracer = tracer;
	namer->by_word = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
	namer->kernel = kernel_frames_new(tracer->store, tracer->host->options.debug_directories);
	return namer;
}

void namer_free(Namer *namer)
{
	if (!namer)
		return;
	g_hash_table_unref(namer->by_word);
	kernel_frames_free(namer->kernel);
	g_free(namer);
}

static const GPtrArray *frames_in_file(Namer *namer, const Image *image, uint64_t word)
{
	GPtrArray *frames = g_hash_table_lookup(namer->by_word, GSIZE_TO_POINTER(word));

	if (frames)
		return frames;

	g_autoptr(GArray) found = frames_at(image->module, word & FRAME_ADDRESS_MASK);

	frames = g_ptr_array_sized_new(found->len);
	ARRAY_FOREACH (const SourceFrame, source, found) {
		Frame frame = {
			.function = source->function,
			.module = module_facts(image->module)->name,
			.file = source->file,
			.spec = source->spec,
			.line = source->line,
			.inlined = source->inlined,
		};

		g_ptr_array_add(frames, (void *)store_frame(namer->tracer->store, &frame));
	}
	g_hash_table_insert(namer->by_word, GSIZE_TO_POINTER(word), frames);
	return frames;
}

static const Frame *generated_frame(const Namer *namer, uint64_t address)
{
	g_autofree char *name = g_strdup_printf("0x%" PRIx64, address);

	return store_frame(namer->tracer->store, &(Frame){.function = name, .module = "[generated]"});
}

static char *process_label(const struct stack_record *stack)
{
	GString *label = g_string_new(NULL);

	text_append_escaped(label, stack->comm, strnlen(stack->comm, COMM_BYTES));
	g_string_append_printf(label, " (%u)", stack->pid);
	return g_string_free(label, FALSE);
}

const Path *namer_path(Namer *namer, const struct stack_record *stack)
{
	g_autoptr(GPtrArray) frames = g_ptr_array_sized_new(stack->depth);
	g_autofree char *process = stack->by_process ? process_label(stack) : NULL;
	Path path = {.incomplete = END_REASONS[stack->end], .process = process};
	uint32_t in_kernel = 0;

	while (in_kernel < stack->depth && stack->frames[in_kernel] >> FRAME_IMAGE_SHIFT == IMAGE_KERNEL)
		in_kernel++;
	kernel_frames_append(namer->kernel, stack->frames, in_kernel, frames);
	for (uint32_t i = in_kernel; i < stack->depth; i++) {
		uint64_t word = stack->frames[i];
		const Image *image = images_get(namer->tracer->images, word >> FRAME_IMAGE_SHIFT);

		if (!image) {
			g_ptr_array_add(frames, (void *)generated_frame(namer, word & FRAME_ADDRESS_MASK));
			continue;
		}
		g_ptr_array_extend(frames, (GPtrArray *)frames_in_file(namer, image, word), NULL, NULL);
		/* Unless this code set the frame pointer, it is a caller's, and following it has skipped frames. */
		if (word & FRAME_BY_POINTER &&
		    !unwind_keeps_frame_pointer(image->module, word & FRAME_ADDRESS_MASK)) {
			path.incomplete = END_REASONS[END_NO_RULE];
			break;
		}
	}
	path.depth = frames->len;
	path.frames = (const Frame *const *)frames->pdata;
	return store_path(namer->tracer->store, &path);
}
