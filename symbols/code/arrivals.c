#include "symbols/code/arrivals.h"

#include "symbols/code/registers.h"

#include <gelf.h>
#include <string.h>

#define CODE_BYTES_MAX (UINT64_C(1) << 31)
#define SEGMENTS_MAX 16

/* A bit for each byte of code. Bytes that only look like a jump set some too, which merely costs a move. */
typedef struct {
	uint64_t start;
	uint64_t size;
	uint8_t bits[];
} Targets;

static void mark(void *context, uint64_t from, uint64_t to)
{
	(void)from;
	Targets *targets = context;
	uint64_t offset = to - targets->start;
	if (offset < targets->size)
		targets->bits[offset / 8] |= 1 << offset % 8;
}

/* Pointers are in the data itself or in its relocations, which are loaded too. */
static void mark_segment(Module *module, const GElf_Phdr *segment, Targets *targets)
{
	size_t size;
	const uint8_t *bytes = module_bytes(module, segment->p_vaddr, &size);
	if (!bytes)
		return;
	if (segment->p_flags & PF_X)
		processor_scan_jumps(bytes, size, segment->p_vaddr, REACH_LONG, mark, targets);
	uint64_t word;
	for (size_t i = -segment->p_vaddr % sizeof word; i + sizeof word <= size; i += sizeof word) {
		memcpy(&word, bytes + i, sizeof word);
		mark(targets, 0, word);
	}
}

static void *find_targets(Module *module)
{
	GElf_Phdr segments[SEGMENTS_MAX], segment;
	int count = 0;
	uint64_t start = UINT64_MAX, end = 0;
	for (int i = 0; count < SEGMENTS_MAX && gelf_getphdr(module_elf(module), i, &segment); i++) {
		if (segment.p_type != PT_LOAD)
			continue;
		segments[count++] = segment;
		if (segment.p_flags & PF_X) {
			start = MIN(start, segment.p_vaddr);
			end = MAX(end, segment.p_vaddr + segment.p_filesz);
		}
	}
	uint64_t size = end > start && end - start <= CODE_BYTES_MAX ? end - start : 0;
	Targets *targets = g_malloc0(sizeof *targets + size / 8 + 1);
	targets->start = start;
	targets->size = size;
	for (int i = 0; i < count; i++)
		mark_segment(module, &segments[i], targets);
	return targets;
}

typedef struct {
	const Body *body;
	CodeRange own;
	uint64_t wanted;
	bool found;
} Search;

static void confirm(void *context, uint64_t from, uint64_t to)
{
	Search *search = context;
	if (to != search->wanted || (from >= search->own.start && from < search->own.end))
		return;
	CodeRange range;
	if (!module_code_range(search->body->module, from, &range)) {
		search->found = true;
		return;
	}
	g_autoptr(Body) neighbour = body_read(search->body->module, range.start);
	search->found |= body_jumps_to(neighbour, to);
}

static bool neighbour_jumps_to(const Body *body, uint64_t address)
{
	Search search = {.body = body, .wanted = address};
	if (!module_code_range(body->module, address, &search.own))
		return true;
	uint64_t start = address - MIN(address, SHORT_REACH_BYTES);
	size_t size;
	const uint8_t *bytes;
	while (!(bytes = module_bytes(body->module, start, &size)) || start + size <= address)
		start++;
	processor_scan_jumps(bytes, MIN(size, 2 * SHORT_REACH_BYTES), start, REACH_SHORT, confirm, &search);
	return search.found;
}

bool arrivals_possible(const Body *body, uint64_t address)
{
	static const ModuleCache cache = {find_targets, g_free};
	const Targets *targets = module_cache(body->module, &cache);
	uint64_t offset = address - targets->start;
	return offset >= targets->size || targets->bits[offset / 8] & 1 << offset % 8 ||
	       neighbour_jumps_to(body, address);
}
