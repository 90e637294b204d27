/*
 * All that probetop knows about a processor: its registers, its calling conventions and its instructions.
 * The files in processor/ implement this for each. Registers go by their DWARF numbers throughout.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define REGISTER_COUNT 32
#define NO_REGISTER (-1)

/* A bit for each general register. */
typedef uint32_t RegisterSet;

static inline RegisterSet register_bit(int number)
{
	return number >= 0 && number < REGISTER_COUNT ? (RegisterSet)1 << number : 0;
}

typedef struct {
	int8_t arguments[16]; /* the general registers that carry them, in order */
	uint8_t argument_count;
	uint8_t vector_count; /* of vector registers that carry arguments */
	int8_t results[2];
	uint8_t stack_offset; /* of the first stack argument from the stack pointer at entry */
} CallingConvention;

typedef struct {
	uint16_t elf_machine;
	uint8_t general_registers; /* they have the lowest numbers */
	int stack_pointer;
	int frame_pointer;
	int link_register;          /* NO_REGISTER if a call pushes its return address */
	int program_counter;        /* as call-frame expressions name it */
	int goroutine;              /* where Go keeps the current one */
	int go_scratch;             /* in which Go builds a long operand; or NO_REGISTER */
	uint8_t call_push;          /* the bytes that a call pushes */
	uint64_t code_address_mask; /* strips the signature from a return address */
	RegisterSet preserved;      /* by a callee */
	uint8_t home_bytes;         /* before the stack's arguments, where ms_abi lets a callee save registers */
	int8_t result_address;      /* where the address for a result in memory arrives, if not as an argument */
	CallingConvention c;
	CallingConvention go;
	CallingConvention syscall;
	int8_t syscall_number;     /* the register that holds it */
	uint32_t lazy_relocation;  /* fills a slot with a named function's address, perhaps at its first call */
	uint32_t eager_relocation; /* does so when the file is loaded */
	uint32_t indirect_relocation; /* and with what a resolver returns */
	/* The vDSO's function that signal handlers return to, if it has no call-frame information; or NULL. */
	const char *signal_return;
	uint16_t
		signal_registers; /* then, where all registers and the program counter are, from the stack pointer */
} ProcessorFacts;

const ProcessorFacts *processor_facts(void);

/* How many bits of a return address are no signature. */
static inline uint8_t processor_address_bits(void)
{
	return (uint8_t)__builtin_popcountll(processor_facts()->code_address_mask);
}

#define SHAPE_FIELDS_MAX 16

typedef enum {
	FIELD_INTEGER,
	FIELD_FLOAT, /* or a vector */
	FIELD_LONG_DOUBLE,
} FieldKind;

typedef struct {
	uint32_t offset;
	uint32_t size;
	FieldKind kind;
} Field;

/* A type, as the C convention sees it: the scalars that it is made of. */
typedef struct {
	uint32_t size;
	uint32_t alignment;
	bool is_complex;
	bool is_packed;       /* some field is not aligned */
	bool by_reference;    /* C++ cannot copy it bit by bit */
	uint32_t field_count; /* may exceed those that are listed */
	Field fields[SHAPE_FIELDS_MAX];
} Shape;

/* How many registers, and bytes of stack, the earlier arguments have taken. All zero to begin with. */
typedef struct {
	uint32_t general;
	uint32_t vector;
	uint32_t stack;
} PassingState;

typedef struct {
	enum {
		PASSED_IN_REGISTERS,
		PASSED_ON_STACK,
		PASSED_UNTRACEABLY, /* a result in memory whose address is gone by the return */
	} way;
	bool by_address;       /* what is passed is the address of the value */
	int8_t registers[2];   /* for each eight bytes; NO_REGISTER for a vector register */
	uint32_t stack_offset; /* from the stack pointer at entry */
} Passing;

/* Call for the result first, if there is one, and then for each argument in order. */
Passing processor_pass_result(const Shape *shape, PassingState *state);
Passing processor_pass_argument(const Shape *shape, PassingState *state);

static inline uint32_t round_up(uint32_t size, uint32_t alignment)
{
	return (size + alignment - 1) / alignment * alignment;
}

/*
 * When a jump is taken, as a truth table over the processor's flags. On x86-64 the index is
 * CF | PF << 1 | ZF << 2 | SF << 3 | OF << 4; on arm64 it is NZCV.
 */
typedef uint32_t TakenWhen;
#define TAKEN_ALWAYS UINT32_MAX
#define TAKEN_UNKNOWN 0 /* something other than the flags decides */

typedef enum {
	FLOW_ON,     /* to the next instruction */
	FLOW_FILLER, /* likewise, and it does nothing */
	FLOW_SYSTEM, /* into the kernel, and usually on */
	FLOW_CALL,
	FLOW_CALL_INDIRECT,
	FLOW_BRANCH, /* to its target, or on */
	FLOW_JUMP,
	FLOW_JUMP_INDIRECT,
	FLOW_RETURN,
	FLOW_TRAP,
} Flow;

/* A trap between an exclusive load and its store makes the store fail, every time. */
typedef enum {
	RESERVATION_NONE,
	RESERVATION_OPENS,
	RESERVATION_CLOSES,
} Reservation;

typedef struct {
	uint64_t address;
	uint64_t target;    /* where it goes or, if it is no direct transfer, the fixed address it names; or 0 */
	const char *hazard; /* what it is ("an AVX instruction, which…"), if a probe on it is unsafe or refused */
	TakenWhen taken_when;
	uint8_t length;
	uint8_t flow;        /* Flow */
	bool emulated;       /* the kernel need not single-step it */
	uint8_t reservation; /* Reservation */
} Instruction;

/* False if the bytes are no instruction that a program could run. */
bool processor_decode(const uint8_t *bytes, size_t available, uint64_t address, Instruction *instruction);

/* base + index * scale + offset. An address relative to the instruction is already in `offset`. */
typedef struct {
	int8_t base;
	int8_t index;
	uint8_t scale;
	int64_t offset;
} Sum;

#define OPERAND_SYMBOL_BYTES 128

/* An operand in assembler syntax, as the notes of markers have them. */
typedef struct {
	Sum sum;
	bool in_memory;                    /* at `sum` */
	uint8_t size;                      /* of a register */
	uint8_t shift;                     /* and where its bits start within the whole one */
	char symbol[OPERAND_SYMBOL_BYTES]; /* whose address is to be added; or empty */
} Operand;

/* Both are false for vector registers, and for whatever else is not understood. */
bool processor_find_register(const char *name, Operand *operand);
bool processor_parse_operand(const char *text, Operand *operand);

typedef enum {
	OPERATION_OTHER,
	OPERATION_SUM,  /* the result is `sum` */
	OPERATION_LOAD, /* the result is what is in memory at `sum` */
	OPERATION_ZERO, /* a register cancels itself */
} Operation;

/* What an instruction does to registers and memory. An indirect call's or jump's result is where it goes. */
typedef struct {
	RegisterSet reads;
	RegisterSet writes;
	Operation operation;
	int8_t destination; /* of the result, or NO_REGISTER */
	Sum sum;            /* also the address, for any instruction that touches memory */
	uint16_t size;      /* of the access to memory */
	bool is_signed;     /* a load, or the index of a sum, is sign-extended */
	bool is_narrow;     /* a sum is cut to 32 bits */
	bool reads_memory;
	bool writes_memory;
	bool thread_local; /* the address counts from the thread's own block */
	bool may_trap;     /* other than by touching memory */
	bool stack_known;  /* the stack pointer changes by exactly `stack_change`, a call's push aside */
	int32_t stack_change;
} Effects;

/* Slower than processor_decode(), which must have accepted the same bytes. */
void processor_effects(const uint8_t *bytes, const Instruction *instruction, Effects *effects);

/* Bytes of a general or vector register, or of memory. */
typedef struct {
	bool in_memory;
	int8_t number;  /* of the register, or of the one that holds the address; NO_REGISTER if not followed */
	int32_t offset; /* within the register, or from that address */
} Storage;

#define MOVE_BYTES_MAX 16
#define MOVES_MAX 2

/* A copy of bytes. What it leaves in the rest of a register is not said. */
typedef struct {
	Storage from;
	Storage to;
	uint8_t size;
	bool is_bit; /* only the lowest bit is kept */
} Move;

/*
 * The copies that an instruction makes, with registers as they are before it, and how many there are. Any
 * other change to a vector register is listed as a copy from NO_REGISTER.
 */
int processor_moves(const uint8_t *bytes, const Instruction *instruction, Move moves[MOVES_MAX]);

typedef enum {
	REACH_SHORT, /* jumps that get no further than SHORT_REACH_BYTES */
	REACH_LONG,  /* all other direct jumps and calls */
} Reach;
#define SHORT_REACH_BYTES 130

typedef void JumpFound(void *context, uint64_t from, uint64_t to);

/* Without decoding, reports every such jump in these bytes, and whatever else merely looks like one. */
void processor_scan_jumps(const uint8_t *bytes, size_t length, uint64_t address, Reach reach,
                          JumpFound *found, void *context);
