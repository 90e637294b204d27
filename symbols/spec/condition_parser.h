/* What the two halves of the condition's parser share. */
#pragma once

#include "symbols/spec/condition.h"
#include "symbols/spec/scanner.h"

typedef struct {
	Scanner scanner; /* over the condition's own copy of the text */
	Condition *condition;
	int depth;
} ConditionParser;

/* The node belongs to the condition. */
ConditionNode *parser_add_node(ConditionParser *parser, NodeKind kind, const char *at);

/* Whether the bracket, sign or tilde that comes next begins a VALUE, as in (*p).x, -8(%sp) and Go's ~r0. */
bool parser_at_value(const ConditionParser *parser);
/* A value, number, time, text or in(POINT). NULL with an error, as for the next. */
ConditionNode *parser_read_operand(ConditionParser *parser);
ConditionNode *parser_read_pattern(ConditionParser *parser);
/* Where the word ends that comes next, if nothing but &&, || or a closing bracket follows it; or NULL. */
const char *parser_find_word_end(const ConditionParser *parser);
