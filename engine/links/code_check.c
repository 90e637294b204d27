#include "engine/links/code_check.h"

#include <sys/stat.h>

#include "engine/system/arrays.h"
#include "symbols/hazards/loading.h"
#include "symbols/processor/processor.h"

/* A hook takes up to 14 bytes at a function's start, and one instruction up to 15. */
#define PATCH_BYTES 16
#define WINDOW_BYTES (2 * PATCH_BYTES)
#define INSTRUCTION_ALIGNMENT_MAX 4

const char *probed_code_describe(ProbedCode *code, Image *image, uint64_t address, uint64_t semaphore)
{
	Module *module = image->module;
	Instruction instruction;
	CodeRange range;
	size_t available;
	const uint8_t *bytes = module_bytes(module, address, &available);

	*code = (ProbedCode){.image = image, .address = address, .semaphore = semaphore};
	if (!bytes || !processor_decode(bytes, available, address, &instruction) ||
	    !module_file_offset(module, address, &code->offset) ||
	    (semaphore && !module_file_offset(module, semaphore, &code->semaphore_offset)))
		return "its address is not in the file";
	code->length = instruction.length;
	code->is_call = instruction.flow == FLOW_CALL || instruction.flow == FLOW_CALL_INDIRECT;
	code->function = module_code_range(module, address, &range) ? range.start : address;
	code->semaphore_needs_loader = semaphore && loading_maps_page_twice(module, semaphore);
	if (loading_leaves_writable(module, address))
		return "its file is linked with writable code, and the kernel puts no breakpoint there";
	if (loading_relocates(module, address, address + code->length))
		return "the loader changes this instruction (a text relocation), and a probe would run it unchanged";
	return NULL;
}

void loaded_file_find(LoadedFile *file, Images *images, Image *image, uint32_t thread, Memory *memory)
{
	const ModuleFacts *facts = module_facts(image->module);
	struct stat status = {0};

	*file = (LoadedFile){.memory = memory, .mappings = g_ptr_array_new()};
	fstat(facts->fd, &status);
	/* Only likely files are opened. A stacked file system may number a file differently in its mappings. */
	ARRAY_FOREACH (MappedCode, mapping, memory_mappings(memory)) {
		if (mapping->inode && (mapping->inode == status.st_ino || g_str_equal(mapping->path, facts->path)) &&
		    images_open_mapped(images, thread, mapping) == image)
			g_ptr_array_add(file->mappings, mapping);
	}
}

void loaded_file_clear(LoadedFile *file)
{
	g_clear_pointer(&file->mappings, g_ptr_array_unref);
}

/* 0 if the mapping does not have that part of the file. */
static uint64_t address_in(const MappedCode *mapping, uint64_t offset)
{
	return offset - mapping->offset < mapping->end - mapping->start
	           ? mapping->start + offset - mapping->offset
	           : 0;
}

typedef struct {
	Module *module;
	uint64_t start;
	size_t length;
	const uint8_t *in_file;
	uint8_t in_memory[WINDOW_BYTES];
} Window;

static bool window_read(Window *window, Memory *memory, const ProbedCode *code, uint64_t bias, uint64_t start,
                        uint64_t end)
{
	size_t available;

	window->module = code->image->module;
	window->start = start;
	window->in_file = module_bytes(window->module, start, &available);
	window->length = MIN(end - start, available);
	return window->in_file && memory_read(memory, bias + start, window->in_memory, window->length);
}

/* The length of the breakpoint that starts at a byte of the window; 0 if none does. */
static size_t breakpoint_at(const Window *window, size_t at)
{
	Instruction instruction;

	return processor_decode(window->in_memory + at, window->length - at, window->start + at, &instruction) &&
	               instruction.flow == FLOW_TRAP &&
	               memcmp(window->in_memory + at, window->in_file + at, instruction.length) != 0
	           ? instruction.length
	           : 0;
}

/* Breakpoints and text relocations leave every instruction where it was, so they are no patch. */
static bool window_is_patched(const Window *window)
{
	for (size_t at = 0; at < window->length; at++) {
		uint64_t address = window->start + at;
		size_t misalignment = address % INSTRUCTION_ALIGNMENT_MAX;

		if (window->in_memory[at] != window->in_file[at] && !breakpoint_at(window, at) &&
		    !(misalignment <= at && breakpoint_at(window, at - misalignment) == INSTRUCTION_ALIGNMENT_MAX) &&
		    !loading_relocates(window->module, address, address + 1))
			return true;
	}
	return false;
}

/* The function's start is compared too, since a hook there sends calls past the site. */
static Finding compare_code(Memory *memory, const ProbedCode *code, uint64_t bias)
{
	uint64_t end = code->address + code->length;
	uint64_t start = code->address - MIN(code->address - code->function, PATCH_BYTES);
	Window entry, site;

	if (!window_read(&entry, memory, code, bias, code->function, MIN(code->function + PATCH_BYTES, end)) ||
	    !window_read(&site, memory, code, bias, start, end))
		return FINDING_NOT_LOADED;
	if (window_is_patched(&entry) || window_is_patched(&site))
		return FINDING_PATCHED;
	return breakpoint_at(&site, code->address - start) ? FINDING_BREAKPOINT : FINDING_NO_BREAKPOINT;
}

static Finding check_mapping(const LoadedFile *file, const MappedCode *mapping, const ProbedCode *code)
{
	Finding finding = compare_code(file->memory, code, address_in(mapping, code->offset) - code->address);

	if (finding == FINDING_NO_BREAKPOINT && (mapping->shared || mapping->writable))
		return mapping->shared ? FINDING_SHARED : FINDING_WRITABLE;
	return finding;
}

static void remove_copied_breakpoint(Memory *memory, const ProbedCode *code, uint64_t bias)
{
	size_t available;

	memory_write(memory, bias + code->address, module_bytes(code->image->module, code->address, &available),
	             code->length);
}

/* The file's other segments show where its code should be. The same bytes there prove that it is a copy. */
static Finding look_for_copy(const LoadedFile *file, const ProbedCode *code, bool may_be_ours)
{
	for (guint i = 0; i < file->mappings->len; i++) {
		const MappedCode *segment = file->mappings->pdata[i];
		g_autoptr(GArray) biases = loading_list_biases(code->image->module, segment->start, segment->offset);

		ARRAY_FOREACH (const uint64_t, bias, biases) {
			const MappedCode *there = memory_mapping_at(file->memory, *bias + code->address);
			Finding finding = there && there->executable && there->inode != segment->inode
			                      ? compare_code(file->memory, code, *bias)
			                      : FINDING_NOT_LOADED;

			if (finding == FINDING_BREAKPOINT && may_be_ours)
				remove_copied_breakpoint(file->memory, code, *bias);
			if (finding == FINDING_BREAKPOINT || finding == FINDING_NO_BREAKPOINT)
				return FINDING_MOVED;
		}
	}
	return FINDING_NOT_LOADED;
}

Finding loaded_file_check_code(const LoadedFile *file, const ProbedCode *code, bool may_be_ours)
{
	Finding worst = FINDING_NOT_LOADED;

	for (guint i = 0; i < file->mappings->len; i++) {
		const MappedCode *mapping = file->mappings->pdata[i];
		Finding finding = mapping->executable && address_in(mapping, code->offset)
		                      ? check_mapping(file, mapping, code)
		                      : FINDING_NOT_LOADED;

		worst = MAX(worst, finding);
	}
	return worst == FINDING_NOT_LOADED ? look_for_copy(file, code, may_be_ours) : worst;
}

/* The kernel takes the first private, writable mapping of the semaphore's page of the file. */
uint64_t loaded_file_find_semaphore(const LoadedFile *file, const ProbedCode *code)
{
	uint64_t real = 0, chosen = 0;

	for (guint i = 0; i < file->mappings->len; i++) {
		const MappedCode *mapping = file->mappings->pdata[i];

		if (!real && mapping->executable && address_in(mapping, code->offset))
			real = address_in(mapping, code->offset) - code->address + code->semaphore;
		if (!chosen && mapping->writable && !mapping->shared)
			chosen = address_in(mapping, code->semaphore_offset);
	}
	return chosen == real ? real : 0;
}
