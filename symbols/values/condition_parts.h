/* What the files that compile a condition share. */
#pragma once

#include "symbols/values/draft.h"

/* What an operand, or some arithmetic, turns out to be at this place. */
typedef struct {
	bool is_constant;
	Whole number;
	bool is_value;
	Object object;
	Reading reading; /* of the value, in the format that was typed */
} Sense;

typedef struct {
	Draft *draft;
	const Condition *condition;
	Sense **senses; /* by the index of a node; NULL until it is asked for */
	size_t text_bytes;
} Compiler;

long compiler_column(const Compiler *compiler, const ConditionNode *node);
/* Reports a mistake, with the node's column. Returns false. */
bool compiler_fail(const Compiler *compiler, const ConditionNode *node, const char *format, ...)
	G_GNUC_PRINTF(3, 4);
/* Tells the user of something that is valid, but may not be what was meant. */
void compiler_note(const Compiler *compiler, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Takes over the step, which leads to the next one until it is told otherwise. */
bool compiler_add_step(Compiler *compiler, const ConditionNode *node, ConditionStep step);

/* Finds the value that a node names, if any. The result stays the compiler's. */
const Sense *compiler_look_up(Compiler *compiler, const ConditionNode *node);
/* Finds what every name in a comparison or a bare number means, and works out what is constant. */
bool compiler_resolve(Compiler *compiler, const ConditionNode *test, GError **error);
/* Has the plan fetch a node's value in that format. */
bool compiler_fetch(Compiler *compiler, const ConditionNode *node, ValueFormat format, Term *term);
bool word_means_null(const char *word);

/* Each adds the steps of a comparison, the last of which is its test. The first takes a bare number too. */
bool compiler_test_numbers(Compiler *compiler, const ConditionNode *test);
bool compiler_test_strings(Compiler *compiler, const ConditionNode *test);
bool compiler_is_about_strings(Compiler *compiler, const ConditionNode *test);
