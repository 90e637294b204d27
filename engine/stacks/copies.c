#include "engine/stacks/copies.h"

#include <sys/sysmacros.h>

#include "symbols/processor/processor.h"
#include "symbols/unwind/unwind.h"

#define KERNEL_MINOR_BITS 20

static void on_mapping(void *data, const void *bytes, G_GNUC_UNUSED size_t size)
{
	Spaces *spaces = data;
	const struct mapping_record *record = bytes;
	const char *end = record->names + MIN(record->length, PATH_BYTES);
	g_autoptr(GString) path = g_string_new(NULL);

	for (const char *name = record->names; name < end; name += strnlen(name, end - name) + 1)
		g_string_prepend_c(g_string_prepend_len(path, name, (gssize)strnlen(name, end - name)), '/');

	MappedCode code = {
		.start = record->start,
		.end = record->end,
		.offset = record->offset,
		.device = makedev(record->device >> KERNEL_MINOR_BITS, record->device % (1U << KERNEL_MINOR_BITS)),
		.inode = record->inode,
		.path = path->str,
	};

	spaces_add(spaces, spaces_find(spaces, record->pid, record->time_ns, record->space), &code);
}

void copies_listen(Programs *programs, Spaces *spaces)
{
	programs_on_record(programs, RECORD_MAPPING, on_mapping, spaces);
}

static bool read_copy(const struct copy_record *copy, uint64_t address, uint64_t *word)
{
	uint64_t offset = address - copy->base;

	if (offset >= copy->length || offset + sizeof(*word) > copy->length ||
	    copy->unread_pieces >> (offset / COPY_PIECE) & 1)
		return false;
	memcpy(word, copy->bytes + offset, sizeof(*word));
	return true;
}

typedef struct {
	const struct copy_record *stack;
	const GQueue *side_copies;
} Memory;

static bool read_memory(void *context, uint64_t address, uint64_t *word)
{
	const Memory *memory = context;

	if (read_copy(memory->stack, address, word))
		return true;
	for (const GList *link = memory->side_copies->head; link; link = link->next) {
		const struct copy_record *side = link->data;

		if (side->id == memory->stack->id && read_copy(side, address, word))
			return true;
	}
	return false;
}

static void restore_swapped_return(const struct copy_record *copy, UnwindState *state)
{
	uint64_t sp = state->values[processor_facts()->stack_pointer];

	for (int i = 0; i < COPY_SWAPPED_MAX && copy->trampoline && state->pc == copy->trampoline; i++)
		if (copy->swapped[i].sp >= sp)
			state->pc = copy->swapped[i].address;
}

static UnwindStep step_to_known_caller(const struct walk_start *start, UnwindState *state)
{
	state->pc = start->caller_pc & processor_facts()->code_address_mask;
	state->values[processor_facts()->stack_pointer] = start->caller_sp;
	state->pc_is_exact = false;
	return STEP_DONE;
}

static enum stack_end end_of(UnwindStep step)
{
	if (step == STEP_OUTERMOST)
		return END_COMPLETE;
	return step == STEP_UNREADABLE ? END_BEYOND_COPY : END_NO_RULE;
}

/* Gives the same frame words as bpf/walk.h, so that a path is one path however it was unwound. */
static enum stack_end walk(const CopyTools *tools, Memory *memory, Space *space, struct stack_record *stack)
{
	Spaces *spaces = tools->spaces;
	const struct copy_record *copy = memory->stack;
	UnwindState state = {.known = UINT32_MAX, .pc = copy->start.pc, .pc_is_exact = true};

	memcpy(state.values, copy->start.registers, sizeof(state.values));
	for (int index = 0; index < USER_FRAMES_MAX; index++) {
		bool was_exact = state.pc_is_exact;
		uint64_t address = state.pc - !was_exact;
		Region region;

		if (!spaces_locate(spaces, space, address, copy->time_ns, &region))
			return spaces_knows_nothing(space) ? END_UNKNOWN_FILE : END_NOT_CODE;
		if (region.is_lost)
			return END_UNKNOWN_FILE;
		if (region.image) {
			images_require(tools->images, region.image, PART_ROWS);
			interpreters_place(tools->interpreters, copy->program, region.image, region.bias);
		}

		Module *module = region.image ? region.image->module : NULL;
		uint64_t frame = (uint64_t)(region.image ? region.image->id : IMAGE_ANONYMOUS) << FRAME_IMAGE_SHIFT |
		                 (address - region.bias);
		bool has_rule = module && unwind_has_rule(module, address - region.bias);
		enum caller_use use = index == 0 ? copy->start.caller_use : CALLER_UNKNOWN;
		bool caller_is_known = use == CALLER_ALWAYS || (use == CALLER_IF_NO_RULE && !has_rule);
		UnwindStep step = caller_is_known ? step_to_known_caller(&copy->start, &state)
		                                  : unwind_step(module, region.bias, &state, read_memory, memory);

		if (step == STEP_DONE && state.pc_is_exact)
			frame += !was_exact;
		stack->frames[stack->depth++] =
			has_rule || caller_is_known || !module ? frame : frame | FRAME_BY_POINTER;
		if (step != STEP_DONE)
			return end_of(step);
		restore_swapped_return(copy, &state);
	}
	return END_TOO_DEEP;
}

void copies_unwind(const CopyTools *tools, const struct copy_record *copy, const GQueue *side_copies,
                   struct stack_record *stack)
{
	Space *space = spaces_find(tools->spaces, copy->pid, copy->time_ns, copy->space);

	stack->end = walk(tools, &(Memory){copy, side_copies}, space, stack);
	spaces_upload(tools->spaces, space);
}
