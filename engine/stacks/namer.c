#include "engine/stacks/namer.h"

#include <inttypes.h>

#include "engine/kernel/frames.h"
#include "engine/stacks/jit_names.h"
#include "engine/system/arrays.h"
#include "symbols/functions/frames.h"
#include "symbols/text.h"
#include "symbols/unwind/unwind.h"

struct Namer {
	Store *store;
	const Images *images;
	GHashTable *by_word; /* GPtrArray of Frame */
	KernelFrames *kernel;
	JitNames *generated;
};

static const char *const END_REASONS[] = {
	[END_COMPLETE] = NULL,
	[END_TOO_DEEP] = ("cut: deeper than " G_STRINGIFY(USER_FRAMES_MAX) " frames"),
	[END_NO_RULE] = "code without unwind information",
	[END_UNREADABLE] = "part of the stack could not be read",
	[END_NOT_CODE] = "a return address that is not in code",
	[END_FOREIGN] = "a 32-bit process",
	[END_NEEDS_ENGINE] = "the copy of the stack was dropped",
	[END_BEYOND_COPY] = "beyond the part of the stack that was copied",
	[END_UNKNOWN_FILE] = "a file that was gone before it could be read",
	[END_OTHER_PROCESS] = "fired by a task that is no part of the target",
};

Namer *namer_new(Store *store, const Images *images, const char *const *debug_directories)
{
	Namer *namer = g_new(Namer, 1);

	namer->store = store;
	namer->images = images;
	namer->by_word = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
	namer->kernel = kernel_frames_new(store, debug_directories);
	namer->generated = jit_names_new();
	return namer;
}

void namer_free(Namer *namer)
{
	if (!namer)
		return;
	g_hash_table_unref(namer->by_word);
	kernel_frames_free(namer->kernel);
	jit_names_free(namer->generated);
	g_free(namer);
}

void namer_expect_generated_code(Namer *namer, uint32_t pid)
{
	jit_names_notice(namer->generated, pid);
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

		g_ptr_array_add(frames, (void *)store_frame(namer->store, &frame));
	}
	g_hash_table_insert(namer->by_word, GSIZE_TO_POINTER(word), frames);
	return frames;
}

static const Frame *generated_frame(const Namer *namer, uint32_t pid, uint64_t address)
{
	g_autofree char *name = g_strdup_printf("0x%" PRIx64, address);

	return store_frame(namer->store,
	                   &(Frame){.function = jit_names_find(namer->generated, pid, address) ?: name,
	                            .module = "[generated]"});
}

char *task_label(const char *comm)
{
	GString *label = g_string_new(NULL);

	text_append_escaped(label, comm, strnlen(comm, COMM_BYTES));
	return g_string_free(label, FALSE);
}

char *process_label(const char *comm, uint32_t pid)
{
	g_autofree char *name = task_label(comm);

	return g_strdup_printf("%s (%u)", name, pid);
}

const Path *namer_path(Namer *namer, const struct stack_record *stack)
{
	g_autoptr(GPtrArray) frames = g_ptr_array_sized_new(stack->depth);
	g_autofree char *process = stack->by_process ? process_label(stack->comm, stack->pid) : NULL;
	g_autofree char *comm = stack->by_process == GROUPED_ON_MACHINE ? task_label(stack->comm) : NULL;
	g_autofree char *thread = stack->thread.words[0] ? task_label(stack->thread.text) : NULL;
	Path path = {.incomplete = END_REASONS[stack->end], .process = process, .comm = comm, .thread = thread};
	uint32_t in_kernel = 0;

	while (in_kernel < stack->depth && stack->frames[in_kernel] >> FRAME_IMAGE_SHIFT == IMAGE_KERNEL)
		in_kernel++;
	kernel_frames_append(namer->kernel, stack->frames, in_kernel, frames);
	for (uint32_t i = in_kernel; i < stack->depth; i++) {
		uint64_t word = stack->frames[i];
		const Image *image = images_get(namer->images, word >> FRAME_IMAGE_SHIFT);

		if (!image) {
			g_ptr_array_add(frames, (void *)generated_frame(namer, stack->pid, word));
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
	return store_path(namer->store, &path);
}
