/* Follows what registers hold through a run of instructions, far enough to see where a jump or call goes. */
#pragma once

#include "symbols/module/module.h"
#include "symbols/processor/processor.h"

typedef enum {
	HOLDS_POINTER,  /* something handed in or loaded whole */
	HOLDS_COMPUTED, /* something worked out in a way that is not followed */
	HOLDS_CONSTANT, /* `offset` */
	HOLDS_SLOT,     /* the word at `table` */
	HOLDS_ENTRY,    /* offset + scale * some entry of the array at `table` */
} HoldingKind;

typedef struct {
	HoldingKind kind;
	uint64_t table;
	uint64_t offset;
	uint8_t entry_size;
	uint8_t scale;
	bool is_signed;
} Holding;

/* All zero to begin with. */
typedef struct {
	Holding held[REGISTER_COUNT];
} Registers;

/* Applies an instruction, and returns its result: for an indirect call or jump, where it goes. */
Holding registers_apply(Registers *registers, Module *module, const Instruction *instruction);

/* Where paths meet, forgets what another path may well have set differently. */
void registers_join(Registers *registers);

/* The function of the module that it points at, as a constant or as a slot does in the file; otherwise 0. */
uint64_t holding_function(Module *module, const Holding *holding);

/* The instruction at an address of the module. */
bool code_decode(Module *module, uint64_t address, Instruction *instruction);
Effects code_effects(Module *module, const Instruction *instruction);
/* The first address from this one on that holds no nop, or `limit` if they reach that far. */
uint64_t code_skip_fillers(Module *module, uint64_t address, uint64_t limit);
/* Whether a byte could be the last of a call, so that a return address follows it. */
bool code_ends_call(Module *module, uint64_t address);
