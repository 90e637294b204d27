#include "symbols/code/contents.h"

#include "symbols/code/registers.h"

#define WORD_BYTES 8

bool code_may_fault(Module *module, const Instruction *instruction)
{
	Effects effects = code_effects(module, instruction);
	const Sum *sum = &effects.sum;
	bool follows_pointer = sum->index != NO_REGISTER ||
	                       (sum->base != NO_REGISTER && sum->base != processor_facts()->stack_pointer);

	return effects.may_trap ||
	       ((effects.reads_memory || effects.writes_memory) && !effects.thread_local && follows_pointer);
}

Contents contents_start(void)
{
	Contents contents = {0};

	for (int number = 0; number < processor_facts()->general_registers; number++)
		contents.registers[number] = (Content){CONTENT_REGISTER, number, WORD_BYTES, true, 0};
	return contents;
}

static bool is_general(Storage storage)
{
	return !storage.in_memory && storage.offset == 0 && storage.number >= 0 &&
	       storage.number < processor_facts()->general_registers &&
	       storage.number != processor_facts()->stack_pointer;
}

static bool is_on_stack(Storage storage)
{
	return storage.in_memory && storage.number == processor_facts()->stack_pointer;
}

static Content content_of(const Contents *contents, Storage storage, uint8_t size)
{
	Content content = {0};

	if (is_general(storage))
		content = contents->registers[storage.number];
	else if (is_on_stack(storage) && !contents->has_stored)
		content = (Content){CONTENT_STACK, contents->risen + storage.offset, WORD_BYTES, true, 0};
	for (int i = 0; i < CONTENTS_SLOTS && is_on_stack(storage); i++)
		if (contents->slots[i].content.kind && contents->slots[i].offset == contents->risen + storage.offset)
			content = contents->slots[i].content;
	content.is_whole |= size <= content.size;
	content.size = MIN(content.size, size);
	return content;
}

/* What an instruction puts in its destination, which is left in `to`. */
static Content result_of(const Contents *contents, Module *module, const Instruction *instruction,
                         const Effects *effects, Storage *to)
{
	const Sum *sum = &effects->sum;
	Move moves[MOVES_MAX];
	size_t available;

	if (processor_moves(module_bytes(module, instruction->address, &available), instruction, moves) == 1 &&
	    !moves[0].is_bit) {
		*to = moves[0].to;
		return content_of(contents, moves[0].from, moves[0].size);
	}
	*to = (Storage){.number = effects->destination};
	if (effects->operation == OPERATION_ZERO)
		return (Content){CONTENT_CONSTANT, 0, WORD_BYTES, true, 0};
	if (sum->index != NO_REGISTER || effects->thread_local)
		return (Content){0};
	if (effects->operation == OPERATION_SUM && sum->base != NO_REGISTER && contents->follows_sums) {
		Content base =
			content_of(contents, (Storage){.number = sum->base}, effects->is_narrow ? 4 : WORD_BYTES);

		return (Content){base.kind, base.where, base.size, false, base.plus + sum->offset};
	}
	if (effects->operation == OPERATION_LOAD)
		return content_of(contents, (Storage){true, sum->base, (int32_t)sum->offset}, (uint8_t)effects->size);
	if (effects->operation == OPERATION_SUM && sum->base == NO_REGISTER && !instruction->target &&
	    sum->offset >= 0 && sum->offset <= INT32_MAX)
		return (Content){CONTENT_CONSTANT, (int32_t)sum->offset, WORD_BYTES, true, 0};
	return (Content){0};
}

/* A store through a pointer may reach any slot. */
static void note_store(Contents *contents, const Effects *effects, Storage to, Content stored)
{
	bool is_slot = effects->sum.base == processor_facts()->stack_pointer && effects->sum.index == NO_REGISTER;
	int64_t start = contents->risen + effects->sum.offset;

	contents->has_stored = true;
	stored.is_whole = false;
	for (int i = 0; i < CONTENTS_SLOTS; i++) {
		int32_t offset = contents->slots[i].offset;

		if (!is_slot || (start < offset + WORD_BYTES && offset < start + effects->size))
			contents->slots[i].content = (Content){0};
	}
	for (int i = 0; i < CONTENTS_SLOTS && is_on_stack(to); i++) {
		if (!contents->slots[i].content.kind) {
			contents->slots[i].offset = contents->risen + to.offset;
			contents->slots[i].content = stored;
			return;
		}
	}
}

bool contents_apply(Contents *contents, Module *module, const Instruction *instruction)
{
	Effects effects = code_effects(module, instruction);
	Storage to;
	Content result = result_of(contents, module, instruction, &effects, &to);

	/* A push from memory is described by its load. */
	if (effects.reads_memory && effects.stack_change < 0)
		memset(contents->slots, 0, sizeof contents->slots);
	if (effects.writes_memory)
		note_store(contents, &effects, to, result);
	for (int number = 0; number < REGISTER_COUNT; number++)
		if (effects.writes & register_bit(number))
			contents->registers[number] = (Content){0};
	/* Writing part of a register leaves the rest as it was. */
	result.is_whole &= effects.destination != NO_REGISTER && !effects.is_signed;
	if (is_general(to))
		contents->registers[to.number] = result;
	contents->written |= effects.writes & ~register_bit(processor_facts()->stack_pointer);
	contents->risen += effects.stack_change;
	return effects.stack_known;
}

static void consider(Content *best, Content held, int number, ContentKind kind, int32_t where)
{
	if (held.kind == CONTENT_REGISTER && held.where == number && held.size > best->size)
		*best = (Content){kind, where, held.size, false, -held.plus};
}

Content contents_find(const Contents *contents, int number)
{
	Content best = {0};

	consider(&best, contents->registers[number], number, CONTENT_REGISTER, number);
	for (int other = 0; other < REGISTER_COUNT; other++)
		consider(&best, contents->registers[other], number, CONTENT_REGISTER, other);
	for (int i = 0; i < CONTENTS_SLOTS; i++)
		if (contents->slots[i].offset >= contents->risen)
			consider(&best, contents->slots[i].content, number, CONTENT_STACK,
			         contents->slots[i].offset - contents->risen);
	return best;
}
