/* Evaluates expressions such as `req->header.length`, `*argv`, `table[3]` and `+8(arg0)` within a scope. */
#pragma once

#include "symbols/values/scope.h"

/* A variable, or a part of something that it leads to. */
typedef struct {
	Variable variable; /* with the part's type, and the location of whatever contains it */
	uint64_t bit_offset;
	uint8_t bit_size;   /* 0 unless it is a bit field */
	bool is_raw_memory; /* made by +N(…): as a string, it is the characters and not their address */
	bool at_return;     /* by `@return` */
	bool is_of_end;     /* of a span */
} Object;

bool expression_evaluate(const ValueScope *scope, const char *text, Object *object, GError **error);
/* The built-in value of that name, whatever variables there are. False if there is none. */
bool expression_evaluate_builtin(const ValueScope *scope, const char *name, Object *object);

bool object_select(Object *object, const char *member);
/* Turns a pointer into what it points at. */
void object_follow(Object *object);
/* How many bits object_read() reads. */
uint8_t object_bits(const Object *object);
/* Its value; or, for anything larger than a register, its first 64 bits. */
Piece object_read(const Object *object);
Piece object_address(const Object *object);

/* "a, b, c", escaped, without repeats, and cut short if there are many. The caller frees it. */
char *expression_list_names(const GPtrArray *names);
