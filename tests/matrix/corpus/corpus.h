/* Functions of many shapes, with known arguments and results. The same seed gives the same ones. */
#pragma once

#include "tests/matrix/corpus/language.h"

#include <stdint.h>

#define FUNCTIONS 40
#define PARAMETERS_MAX 12
#define CALLS_MAX 4

typedef enum {
	USE_VARYING,
	USE_CONSTANT, /* every caller passes the same literal */
	USE_NONE,     /* the function ignores it */
} Use;

/* A parameter or a result. */
typedef struct {
	const char *name;
	const Type *type; /* NULL for no result */
	Use use;
	uint64_t seeds[CALLS_MAX];
} Slot;

typedef struct {
	const char *name;
	Style style;
	Body body;
	int calls;
	int parameter_count;
	Slot parameters[PARAMETERS_MAX];
	Slot result;
} Function;

typedef struct {
	const Language *language;
	Function functions[FUNCTIONS];
} Corpus;

/* What these return lasts until the test ends. */
const Corpus *corpus_generate(const Language *language, uint32_t seed);
const char *corpus_source(const Corpus *corpus);

/* The value that a seed stands for, as a person writes it: -7, true, 'q', Green, "text", 0.5. Not for
 * records. */
const char *value_text(const Type *type, uint64_t seed);
/* The same as a register holds it, in its low `type->bits`. */
uint64_t value_bits(const Type *type, uint64_t seed);
uint64_t member_seed(uint64_t seed, int member);
bool is_integer(const Type *type);

/* A template with each word replaced: fill("$a + $b", "$a", "1", "$b", "2"). */
#define fill(template, ...) fill_words(template, (const char *const[]){__VA_ARGS__, NULL})
const char *fill_words(const char *template, const char *const *words);
