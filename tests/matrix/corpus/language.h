/* How each language spells the corpus. Text here is a template: see fill() for the $words. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum {
	KIND_SIGNED,
	KIND_UNSIGNED,
	KIND_BOOL,
	KIND_LETTER,
	KIND_ENUM, /* of Red, Green and Blue */
	KIND_ADDRESS,
	KIND_STRING,
	KIND_FLOAT,
	KIND_OTHER,  /* anything else, made from one small number */
	KIND_RECORD, /* a generated struct */
} Kind;

#define MEMBERS_MAX 5

typedef struct Type Type;
struct Type {
	const char *name;
	Kind kind;
	int bits;            /* of an integer */
	const char *literal; /* makes one from $value; NULL if that is one as it stands */
	const char *digest;  /* a number that depends on $it; NULL for the language's usual one */
	const char *member;  /* of a KIND_OTHER: where it keeps its number, if that can be named */
	const char *storage; /* of a reference: the type that it refers to */
	const Type *members[MEMBERS_MAX + 1];
};

typedef enum {
	STYLE_EXPORTED, /* bound to the platform's calling convention */
	STYLE_LOCAL,    /* which the compiler may call as it likes */
	STYLE_METHOD,
	STYLES,
} Style;

typedef enum {
	BODY_LEAF,
	BODY_CALLS_FIRST, /* so that its parameters move out of their registers */
	BODY_TAIL_CALL,
	BODY_TWO_RETURNS,
	BODY_BUFFER, /* which brings a large frame, and the stack protector */
	BODIES,
} Body;

typedef struct {
	const char *name;
	const char *file;
	const Type *types; /* ends with one that has no name */
	const char *digest;
	const char *prelude;

	const char *record;         /* $type $members */
	const char *member;         /* $type $name */
	const char *record_literal; /* $type $members */
	const char *member_literal; /* $name $value */
	const char *table;          /* $type $name $values */
	const char *element;        /* this round's, of table $name */

	const char *parameter; /* $type $name */
	const char *result;    /* $type */
	const char *no_result;
	const char *functions[STYLES]; /* $name $parameters $result $body */
	const char *calls[STYLES];     /* $name $arguments */
	const char *bodies[BODIES];    /* $mix takes in the parameters; $return and $tail_call end it */
	const char *mix;               /* adds $digest to the checksum */
	const char *variable;          /* declares $name, of $type, as $value */
	const char *rounds;            /* runs $body $count times */
	const char *driver;            /* runs $body, and prints the checksum */
} Language;

extern const Language C, CXX, GO, RUST;
/* Ends with NULL. */
extern const Language *const LANGUAGES[];
