/* Turns the values and the condition of a spec into recipes for fetching them, and what was fetched into
 * text. */
#pragma once

#include "symbols/sites/sites.h"
#include "symbols/spec/spec.h"

#define VALUES_MAX 16
#define VALUE_STRINGS_MAX 4
#define VALUE_LOADS_MAX 5
#define VALUE_STRING_BYTES 256
#define VALUE_TESTS_MAX 6
#define VALUE_TEST_STRING_BYTES 64

typedef enum {
	BASE_ZERO,
	BASE_REGISTER, /* by DWARF number, as it is at the site (for the return value: at the return) */
	BASE_SITE,     /* the address of the probed instruction, for globals */
	BASE_RECORD,   /* the address of a tracepoint's record */
} FetchBase;

/* libc++ keeps a short string inside its three words, and one bit says whether it has done so. */
typedef enum {
	STRING_PLAIN,      /* the fetch gives the address of the characters */
	STRING_FLAG_FIRST, /* it gives the address of libc++'s default layout: capacity, size, pointer */
	STRING_FLAG_LAST,  /* or of its alternate one: pointer, size, capacity */
} StringLayout;

/*
 * v = base + offsets[0]; then `loads` times: v = *v + offsets[i + 1]. Every load is a pointer but the last,
 * which reads `size` bytes. Then v >>= shift, and v is cut to `bits` and sign-extended if `is_signed`.
 * For a string, v is where its characters are.
 */
typedef struct {
	FetchBase base;
	uint8_t base_register;
	uint8_t loads;
	int64_t offsets[VALUE_LOADS_MAX + 1];
	uint8_t size;
	uint8_t shift;
	uint8_t bits;
	bool is_signed;
	bool is_string;
	bool is_record_offset; /* a tracepoint's dynamic string: the low 16 bits of v count from the record */
	bool may_be_int;       /* after the cut, if the upper half of v is zero, the lower one is sign-extended */
	uint8_t
		length_value; /* 1 + the index of an earlier value that is this string's length; 0: it ends in NUL */
	uint16_t string_limit; /* of a character array, which need not end in NUL; 0 otherwise */
	StringLayout string_layout;
} Fetch;

typedef struct {
	char *name;         /* its key in an event */
	bool at_return;     /* fetched when the call returns */
	bool is_result;     /* fills an event's `return` */
	bool shown;         /* false if only a test needs it */
	char *unreadable;   /* why it cannot be fetched; NULL if it can */
	const char *caveat; /* static text that is shown after it; or NULL */
	Fetch fetch;
	struct ValueStyle *style;
} Value;

typedef enum {
	SUBJECT_VALUE,
	SUBJECT_DURATION,
	SUBJECT_PID,
	SUBJECT_TID,
	SUBJECT_COMM,
} TestSubject;

typedef struct {
	TestSubject subject;
	uint8_t value; /* its index in the plan */
	Comparison comparison;
	uint64_t number;
	char *string; /* compared instead, when set */
} ValueTest;

/* Reference-counted, immutable, and independent of the module that it was made from. */
typedef struct {
	GArray *values; /* Value */
	GArray *tests;  /* ValueTest */
} ValuePlan;

/*
 * The plan for one place of a point, probed at `site`. With `show_defaults`, a spec that names no values
 * shows every parameter and the return value. An unknown name, or a test of an unreadable value, is an error.
 */
ValuePlan *values_plan(Module *module, const Point *point, const Place *place, const Site *site,
                       const Spec *spec, bool show_defaults, GError **error);
ValuePlan *value_plan_ref(ValuePlan *plan);
void value_plan_unref(ValuePlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ValuePlan, value_plan_unref)

/* What the kernel fetched for one value. */
typedef struct {
	bool failed;     /* a load failed, or the string could not be read */
	uint64_t number; /* on failure, the address that could not be read */
	const char *string;
	size_t string_length;
	bool string_cut;
} Fetched;

/* Appends the value as the screen shows it. */
void value_append(const Value *value, const Fetched *fetched, GString *out);
