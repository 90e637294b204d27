/* The CONDITION of a spec, as a tree. What its names mean is decided later, for each place of the point. */
#pragma once

#include "symbols/spec/spec.h"

/* Wide enough for any value, signed or not. */
typedef __int128 Whole;

typedef enum {
	/* These are true or false. */
	NODE_OR,
	NODE_AND,
	NODE_NOT,
	NODE_INSIDE, /* in(POINT) */
	NODE_MATCH,
	NODE_NO_MATCH,
	NODE_EQUAL,
	NODE_NOT_EQUAL,
	NODE_LESS,
	NODE_LESS_OR_EQUAL,
	NODE_GREATER,
	NODE_GREATER_OR_EQUAL,
	/* Arithmetic. -x is kept as 0 - x, and ~x as -1 - x. */
	NODE_BIT_OR,
	NODE_BIT_XOR,
	NODE_BIT_AND,
	NODE_SHIFT_LEFT,
	NODE_SHIFT_RIGHT,
	NODE_ADD,
	NODE_SUBTRACT,
	NODE_MULTIPLY,
	NODE_DIVIDE,
	NODE_REMAINDER,
	/* Operands. */
	NODE_VALUE, /* or the name of a constant */
	NODE_NUMBER,
	NODE_TEXT,
} NodeKind;

typedef struct ConditionNode ConditionNode;
struct ConditionNode {
	NodeKind kind;
	guint index;    /* in the condition's nodes */
	const char *at; /* its operator or first character, in the condition's text */
	ConditionNode *left;
	ConditionNode *right;
	ValueRequest value;
	Whole number; /* nanoseconds for a time */
	bool is_time;
	/*
	 * A text, or the POINT of in(). In a pattern, a backslash makes the next character literal. A node of
	 * any kind has a text if it is one bare word after a comparison, since `comm == kworker/0` needs no
	 * quotes.
	 */
	char *text;
	bool is_quoted;
};

/* Reference-counted, and immutable once its spec has been parsed. */
struct Condition {
	char *text;       /* of the whole spec that it was typed in, so that a mistake has a column */
	GPtrArray *nodes; /* ConditionNode */
	ConditionNode *root;
};

/* Both take NULL. */
Condition *condition_ref(Condition *condition);
void condition_unref(Condition *condition);

static inline bool node_is_truth(const ConditionNode *node)
{
	return node->kind < NODE_BIT_OR;
}

static inline bool node_is_comparison(const ConditionNode *node)
{
	return node->kind >= NODE_MATCH && node->kind <= NODE_GREATER_OR_EQUAL;
}

/* Whether it is just this built-in's name, as against a field that is spelt args->NAME. */
bool node_is_builtin(const ConditionNode *node, const char *name);

/* Whether it has in(). It takes NULL. */
bool condition_has_inside(const Condition *condition);
