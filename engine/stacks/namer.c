#include "engine/stacks/namer.h"

#include <inttypes.h>

#include "engine/interpreters/weaving.h"
#include "engine/stacks/own_cost.h"
#include "engine/system/arrays.h"
#include "symbols/functions/frames.h"
#include "symbols/kernel/kallsyms.h"
#include "symbols/text.h"
#include "symbols/unwind/unwind.h"

struct Namer {
	Store *store;
	const Images *images;
	const Programs *programs;
	const Links *links;
	Interpreters *interpreters;
	bool shows_interpreters;
	GHashTable *by_word; /* GPtrArray of Frame */
	NameSources *sources;
	GeneratedCode *generated;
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
	[END_IN_EXEC] = "inside execve, between one program and the next",
};

Namer *namer_new(NamerOptions options)
{
	Namer *namer = g_new(Namer, 1);

	namer->store = options.sources.store;
	namer->programs = options.programs;
	namer->links = options.links;
	namer->images = options.images;
	namer->interpreters = options.interpreters;
	namer->shows_interpreters = options.shows_interpreters;
	namer->by_word = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
	namer->sources = name_sources_new(options.sources);
	namer->generated = options.generated;
	return namer;
}

void namer_free(Namer *namer)
{
	if (!namer)
		return;
	g_hash_table_unref(namer->by_word);
	name_sources_free(namer->sources);
	g_free(namer);
}

void namer_expect_generated_code(Namer *namer, uint32_t pid)
{
	generated_code_expect(namer->generated, pid);
}

void namer_prefetch(Namer *namer, const struct stack_record *stack)
{
	for (uint32_t i = 0; i < stack->depth; i++) {
		uint32_t id = stack->frames[i] >> FRAME_IMAGE_SHIFT;
		const Image *image = images_get(namer->images, id);

		if (id == IMAGE_KERNEL)
			name_sources_prefetch_kernel(namer->sources);
		else if (image)
			name_sources_prefetch_file(namer->sources, image, stack->frames[i] & FRAME_ADDRESS_MASK);
	}
}

static const GPtrArray *frames_in_file(Namer *namer, const Image *image, uint64_t word)
{
	GPtrArray *frames = g_hash_table_lookup(namer->by_word, GSIZE_TO_POINTER(word));

	if (frames)
		return frames;

	g_autoptr(GArray) found = frames_at(name_sources_file(namer->sources, image), word & FRAME_ADDRESS_MASK);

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

static const Frame *frame_by_address(const Namer *namer, const Image *image, uint64_t word)
{
	const char *module = image ? module_facts(image->module)->name : KERNEL_MODULE;
	g_autofree char *name =
		image ? g_strdup_printf("%s+0x%" PRIx64, module, (uint64_t)(word & FRAME_ADDRESS_MASK))
			  : g_strdup_printf("0x%" PRIx64, word);

	return store_frame(namer->store, &(Frame){.function = name, .module = module, .kernel = !image});
}

/* False if some are hidden. */
static bool append_kernel_frames(const Namer *namer, const struct stack_record *stack, uint32_t count,
                                 GPtrArray *frames)
{
	KernelFrames *kernel = name_sources_kernel(namer->sources);
	OwnCost cost = stack->is_sample
	                   ? own_cost_find(kernel, namer->programs, namer->links, stack->frames, count)
	                   : (OwnCost){0};

	kernel_frames_append(kernel, stack->frames, cost.first, frames);
	if (cost.end > 0)
		g_ptr_array_add(
			frames, (void *)store_frame(namer->store, &(Frame){OWN_COST_FRAME, "probetop", .kernel = true}));
	return kernel_frames_append(kernel, stack->frames + cost.end, count - cost.end, frames);
}

/* False for a word that its file's symbols must name. */
static bool append_interpreted(const Namer *namer, uint64_t word, GPtrArray *frames)
{
	if (!IS_INTERPRETED(word) && interpreters_role(namer->interpreters, word) != NATIVE_AWAITS_LOCK)
		return false;

	const Frame *frame = IS_INTERPRETED(word) ? interpreters_frame(namer->interpreters, word)
	                                          : interpreters_lock_frame(namer->interpreters, word);

	if (frame)
		g_ptr_array_add(frames, (void *)frame);
	return true;
}

/* Without `is_final` it reads whatever it needs. */
static const Path *make_path(Namer *namer, const struct stack_record *stack, bool *is_final)
{
	g_autoptr(GPtrArray) frames = g_ptr_array_sized_new(stack->depth);
	g_autoptr(GArray) words = g_array_sized_new(FALSE, FALSE, sizeof(uint64_t), stack->depth);
	g_autofree char *process = stack->by_process ? process_label(stack->comm, stack->pid) : NULL;
	g_autofree char *comm = stack->by_process == GROUPED_ON_MACHINE ? task_label(stack->comm) : NULL;
	g_autofree char *thread = stack->thread.words[0] ? task_label(stack->thread.text) : NULL;
	Path path = {.incomplete = END_REASONS[stack->end], .process = process, .comm = comm, .thread = thread};
	uint32_t in_kernel = 0;

	while (in_kernel < stack->depth && stack->frames[in_kernel] >> FRAME_IMAGE_SHIFT == IMAGE_KERNEL)
		in_kernel++;
	if (in_kernel > 0 && is_final && !name_sources_prefetch_kernel(namer->sources)) {
		*is_final = false;
		for (uint32_t i = 0; i < in_kernel; i++)
			g_ptr_array_add(frames, (void *)frame_by_address(namer, NULL, stack->frames[i]));
	} else if (in_kernel > 0 && !append_kernel_frames(namer, stack, in_kernel, frames)) {
		path.incomplete = "this kernel hides the callers of a kernel function that is being timed";
	}

	const char *unwoven =
		weave_frames(namer->interpreters, stack, in_kernel, namer->shows_interpreters, words);

	path.incomplete = path.incomplete ?: unwoven;
	for (guint i = 0; i < words->len; i++) {
		uint64_t word = g_array_index(words, uint64_t, i);
		const Image *image = images_get(namer->images, word >> FRAME_IMAGE_SHIFT);

		if (append_interpreted(namer, word, frames))
			continue;
		if (!image) {
			g_ptr_array_add(frames, (void *)generated_code_frame(namer->generated, stack->pid, word));
			path.incomplete = generated_code_doubt(namer->generated, stack->pid) ?: path.incomplete;
			continue;
		}
		if (is_final && !name_sources_prefetch_file(namer->sources, image, word & FRAME_ADDRESS_MASK)) {
			*is_final = false;
			g_ptr_array_add(frames, (void *)frame_by_address(namer, image, word));
			if (word & FRAME_BY_POINTER)
				path.incomplete = "callers may be missing: a file is still being read";
			continue;
		}
		g_ptr_array_extend(frames, (GPtrArray *)frames_in_file(namer, image, word), NULL, NULL);
		/* Unless this code set the frame pointer, it is a caller's, and following it has skipped frames. */
		if (word & FRAME_BY_POINTER && !unwind_keeps_frame_pointer(name_sources_file(namer->sources, image),
		                                                           word & FRAME_ADDRESS_MASK)) {
			path.incomplete = END_REASONS[END_NO_RULE];
			break;
		}
	}
	path.depth = frames->len;
	path.frames = (const Frame *const *)frames->pdata;
	return store_path(namer->store, &path);
}

const Path *namer_path(Namer *namer, const struct stack_record *stack)
{
	return make_path(namer, stack, NULL);
}

const Path *namer_path_so_far(Namer *namer, const struct stack_record *stack, bool *is_final)
{
	*is_final = true;
	return make_path(namer, stack, is_final);
}

bool namer_is_reading(const Namer *namer)
{
	return name_sources_are_being_read(namer->sources);
}
