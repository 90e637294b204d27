#include "symbols/values/prologue_parts.h"

#include "symbols/code/registers.h"

#define STEPS_MAX 512
#define STEPS_IN_BODY 96

static const Word UNKNOWN = {TERM_UNKNOWN, 0};

bool write_find_byte(const Write *write, Word address, Byte *byte)
{
	uint64_t index = address.offset - write->address.offset;
	if (write->address.term != address.term || index >= write->size)
		return false;
	*byte = index < MOVE_BYTES_MAX ? write->bytes[index] : (Byte){.word = UNKNOWN};
	return true;
}

bool prologue_read_byte(const Prologue *prologue, guint step, Word address, Byte *byte)
{
	for (guint i = prologue->writes->len; i-- > 0;) {
		const Write *write = &g_array_index(prologue->writes, Write, i);
		if (write->step < step && write_find_byte(write, address, byte))
			return true;
	}
	if (address.term == TERM_REGISTERS)
		*byte = (Byte){.word = {(int32_t)(address.offset / MOVE_BYTES_MAX), 0},
		               .index = (int8_t)(address.offset % MOVE_BYTES_MAX)};
	else
		*byte = (Byte){.word = address, .index = BYTE_IN_MEMORY};
	return false;
}

/* The same term each time for one address, and a new one each time for an unknown address. */
static Word term_loaded_from(Prologue *prologue, Word address)
{
	guint index = address.term == TERM_UNKNOWN ? prologue->terms->len : 0;
	while (index < prologue->terms->len && !word_equal(g_array_index(prologue->terms, Word, index), address))
		index++;
	if (index == prologue->terms->len)
		g_array_append_val(prologue->terms, address);
	return (Word){TERM_FIRST_MADE + (int32_t)index, 0};
}

Word prologue_join(Prologue *prologue, const Byte bytes[8])
{
	bool in_memory = bytes[0].index == BYTE_IN_MEMORY;
	for (int i = 0; i < 8; i++)
		if (bytes[i].index != (in_memory ? BYTE_IN_MEMORY : i) ||
		    !word_equal(bytes[i].word, word_plus(bytes[0].word, in_memory ? i : 0)))
			return UNKNOWN;
	return in_memory ? term_loaded_from(prologue, bytes[0].word) : bytes[0].word;
}

Word prologue_read_register(Prologue *prologue, guint step, int number)
{
	Byte bytes[8];
	if (number == NO_REGISTER)
		return UNKNOWN;
	for (int i = 0; i < 8; i++)
		prologue_read_byte(prologue, step, word_plus(register_address(number), i), &bytes[i]);
	return prologue_join(prologue, bytes);
}

static Write write_of_unknown(guint step, Word address, uint32_t size)
{
	Write write = {.step = step, .address = address, .size = size};
	for (int i = 0; i < MOVE_BYTES_MAX; i++)
		write.bytes[i].word = UNKNOWN;
	return write;
}

static void add_write(Prologue *prologue, const Write *write)
{
	if (write->address.term == TERM_UNKNOWN)
		return;
	prologue->stores_through |= register_bit(write->address.term);
	g_array_append_vals(prologue->writes, write, 1);
}

/* An unknown value becomes a term, so that what is stored through it can be found again. */
static void set_register(Prologue *prologue, guint step, int number, Word word, bool by_call)
{
	Write write = write_of_unknown(step, register_address(number), MOVE_BYTES_MAX);
	word = word.term == TERM_UNKNOWN ? term_loaded_from(prologue, UNKNOWN) : word;
	for (int8_t i = 0; i < 8; i++)
		write.bytes[i] = (Byte){word, i, false};
	write.by_call = by_call;
	add_write(prologue, &write);
}

static void forget_registers(Prologue *prologue, guint step, RegisterSet registers, bool by_call)
{
	for (; registers; registers &= registers - 1)
		set_register(prologue, step, __builtin_ctz(registers), UNKNOWN, by_call);
}

static Word address_of(Prologue *prologue, guint step, Storage storage)
{
	if (storage.number == NO_REGISTER)
		return UNKNOWN;
	return word_plus(storage.in_memory ? prologue_read_register(prologue, step, storage.number)
	                                   : register_address(storage.number),
	                 storage.offset);
}

static void apply_move(Prologue *prologue, guint step, const Move *move)
{
	Word from = address_of(prologue, step, move->from);
	Write write =
		write_of_unknown(step, address_of(prologue, step, move->to),
	                     move->to.in_memory ? move->size : MOVE_BYTES_MAX - (uint32_t)move->to.offset);
	for (int i = 0; i < move->size && from.term != TERM_UNKNOWN; i++)
		prologue_read_byte(prologue, step, word_plus(from, i), &write.bytes[i]);
	write.bytes[0].is_bit |= move->is_bit;
	add_write(prologue, &write);
}

static Word value_of_sum(Prologue *prologue, guint step, const Sum *sum)
{
	return sum->index == NO_REGISTER
	           ? word_plus(prologue_read_register(prologue, step, sum->base), sum->offset)
	           : UNKNOWN;
}

static void apply(Prologue *prologue, guint step, const uint8_t *bytes, const Instruction *instruction,
                  const Effects *effects)
{
	int stack_pointer = processor_facts()->stack_pointer;
	Move moves[MOVES_MAX];
	int count = processor_moves(bytes, instruction, moves);
	RegisterSet changed = effects->writes;
	for (int i = 0; i < count; i++) {
		apply_move(prologue, step, &moves[i]);
		changed &= moves[i].to.in_memory ? UINT32_MAX : ~register_bit(moves[i].to.number);
	}
	if (count == 0 && effects->writes_memory && !effects->thread_local) {
		Write write = write_of_unknown(step, value_of_sum(prologue, step, &effects->sum), effects->size);
		add_write(prologue, &write);
	}
	if (effects->stack_known && changed & register_bit(stack_pointer)) {
		Word before = prologue_read_register(prologue, step, stack_pointer);
		set_register(prologue, step, stack_pointer, word_plus(before, effects->stack_change), false);
		changed &= ~register_bit(stack_pointer);
	}
	if (effects->operation == OPERATION_SUM && changed & register_bit(effects->destination)) {
		set_register(prologue, step, effects->destination, value_of_sum(prologue, step, &effects->sum),
		             false);
		changed &= ~register_bit(effects->destination);
	}
	forget_registers(prologue, step, changed, false);
}

/* The path runs through a loop once, so what the loop changes is not known after it. */
static void forget_loop(Prologue *prologue, guint step, uint64_t start)
{
	guint first = 0;
	RegisterSet changed = 0;
	while (first <= step && prologue_step_address(prologue, first) != start)
		first++;
	for (guint i = 0; i < prologue->writes->len; i++) {
		const Write *write = &g_array_index(prologue->writes, Write, i);
		if (write->step >= first && write->address.term == TERM_REGISTERS)
			changed |= register_bit((int)(write->address.offset / MOVE_BYTES_MAX));
	}
	forget_registers(prologue, step, changed, false);
}

/* A callee's changes to other registers do not matter: compiled code never relies on a value that is lost. */
static RegisterSet result_registers(void)
{
	const CallingConvention *convention = &processor_facts()->c;
	return register_bit(convention->results[0]) | register_bit(convention->results[1]);
}

static uint64_t slot_bit(uint64_t offset)
{
	return offset / 8 < 64 ? UINT64_C(1) << offset / 8 : 0;
}

static void note_slots_read(Prologue *prologue, guint step, const Effects *effects)
{
	Word address = effects->reads_memory ? value_of_sum(prologue, step, &effects->sum) : UNKNOWN;
	for (uint64_t at = 0; address.term == processor_facts()->stack_pointer && at < effects->size; at += 8)
		prologue->slots_read |= slot_bit(address.offset + at);
}

typedef struct {
	RegisterSet written;
	bool in_body;
	bool is_frame_settled; /* the body has made a call, or begun to leave, perhaps for another function */
	bool frame_grows;
} Progress;

/* Applies the last step's instruction, and returns the address of the next; 0 where the path ends. */
static uint64_t advance(Prologue *prologue, Module *module, const Instruction *instruction,
                        Progress *progress)
{
	guint step = prologue->addresses->len - 1;
	size_t available;
	Effects effects = code_effects(module, instruction);
	prologue->reads |= effects.reads & ~progress->written;
	progress->written |= effects.writes;
	note_slots_read(prologue, step, &effects);
	switch (instruction->flow) {
	case FLOW_CALL:
	case FLOW_CALL_INDIRECT:
		/* Profiling hooks and stack probes are called without arguments, and keep every register. */
		if (progress->in_body || progress->written & register_bit(processor_facts()->c.arguments[0])) {
			forget_registers(prologue, step, result_registers(), true);
			progress->written |= result_registers();
		}
		progress->is_frame_settled |= progress->in_body;
		break;
	case FLOW_BRANCH:
	case FLOW_JUMP:
		forget_loop(prologue, step, instruction->target);
		break;
	case FLOW_ON:
		progress->frame_grows |= progress->in_body && !progress->is_frame_settled && effects.stack_change < 0;
		progress->is_frame_settled |= progress->in_body && effects.stack_change > 0;
		apply(prologue, step, module_bytes(module, instruction->address, &available), instruction, &effects);
		break;
	case FLOW_FILLER:
		break;
	default:
		return 0;
	}
	return instruction->flow == FLOW_JUMP ? instruction->target : instruction->address + instruction->length;
}

static bool has_moved_stack(Prologue *prologue, guint step)
{
	int stack_pointer = processor_facts()->stack_pointer;
	return !word_equal(prologue_read_register(prologue, step, stack_pointer), (Word){stack_pointer, 0});
}

Prologue *prologue_follow(Module *module, uint64_t entry, uint64_t body, bool has_frame)
{
	Prologue *prologue = g_new(Prologue, 1);
	*prologue = (Prologue){
		.addresses = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
		.writes = g_array_new(FALSE, FALSE, sizeof(Write)),
		.terms = g_array_new(FALSE, FALSE, sizeof(Word)),
	};
	Progress progress = {0};
	Instruction instruction;
	uint64_t address = entry;
	for (guint step = 0, limit = STEPS_MAX; step < limit && (address || !step); step++) {
		g_array_append_val(prologue->addresses, address);
		if (address == body && !progress.in_body) {
			progress.in_body = true;
			prologue->body_step = step;
			limit = MIN(limit, step + STEPS_IN_BODY);
		}
		if (!code_decode(module, address, &instruction))
			break;
		address = advance(prologue, module, &instruction, &progress);
		if (instruction.flow == FLOW_FILLER && prologue->body_step == step && step + 1 < limit)
			prologue->body_step++;
	}
	/* A function may set up its frame only on the paths that need one. */
	prologue->completes_frame = progress.in_body && !progress.frame_grows &&
	                            (!has_frame || has_moved_stack(prologue, prologue->body_step));
	return prologue;
}

void prologue_free(Prologue *prologue)
{
	if (!prologue)
		return;
	g_array_unref(prologue->addresses);
	g_array_unref(prologue->writes);
	g_array_unref(prologue->terms);
	g_free(prologue);
}

guint prologue_step_count(const Prologue *prologue)
{
	return prologue->addresses->len;
}

uint64_t prologue_step_address(const Prologue *prologue, guint step)
{
	return g_array_index(prologue->addresses, uint64_t, step);
}

guint prologue_body_step(const Prologue *prologue)
{
	return prologue->body_step;
}

bool prologue_completes_frame(const Prologue *prologue)
{
	return prologue->completes_frame;
}

bool prologue_reads(const Prologue *prologue, const Piece *piece)
{
	if (piece->chain.base_register == processor_facts()->stack_pointer)
		return prologue->slots_read & slot_bit((uint64_t)piece->chain.offsets[0]);
	return prologue->reads & register_bit(piece->chain.base_register);
}

RegisterSet prologue_stores_through(const Prologue *prologue)
{
	return prologue->stores_through;
}
