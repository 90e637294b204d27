/* Follows what registers and stack slots hold through straight code, in terms of what they held before it. */
#pragma once

#include "symbols/module/module.h"
#include "symbols/processor/processor.h"

typedef enum {
	CONTENT_UNKNOWN,
	CONTENT_REGISTER, /* the one numbered `where` */
	CONTENT_STACK,    /* `where` bytes above the stack pointer */
	CONTENT_CONSTANT, /* `where` itself */
} ContentKind;

/* The lowest `size` bytes of something. */
typedef struct {
	ContentKind kind;
	int32_t where;
	uint8_t size;
	bool is_whole; /* the other bytes are zero */
	int64_t plus;  /* a constant that is added to it; 0 unless sums are followed */
} Content;

#define CONTENTS_SLOTS 8

typedef struct {
	Content registers[REGISTER_COUNT];
	struct {
		int32_t offset; /* from the first stack pointer */
		Content content;
	} slots[CONTENTS_SLOTS];
	int32_t risen; /* how far the stack pointer has */
	RegisterSet written;
	bool has_stored;
	bool follows_sums; /* set by a user that heeds `plus` */
} Contents;

/* Whether an instruction may trap or touch memory that is not there. A global and the stack always are. */
bool code_may_fault(Module *module, const Instruction *instruction);

Contents contents_start(void);
/* Goes past an instruction. False if the stack pointer is then unknown. */
bool contents_apply(Contents *contents, Module *module, const Instruction *instruction);
/* Where the most bytes of a register's first value are now. Stack offsets count from the present pointer. */
Content contents_find(const Contents *contents, int number);
