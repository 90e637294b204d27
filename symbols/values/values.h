/* Turns the values and the condition of a spec into recipes for fetching them, and what was fetched into
 * text. */
#pragma once

#include "symbols/sites/sites.h"
#include "symbols/spec/spec.h"
#include "symbols/values/condition_program.h"

#define VALUES_MAX 16
#define VALUE_STRINGS_MAX 4
#define VALUE_LOADS_MAX 5
#define VALUE_STRING_BYTES 256

typedef enum {
	BASE_ZERO,
	BASE_REGISTER, /* by DWARF number, as it is at the site (for the return value: at the return) */
	BASE_SITE,     /* the address of the probed instruction, for globals */
	BASE_RECORD,   /* the address of a tracepoint's record */
	BASE_TASK,     /* the address of the kernel's task_struct */
	BASE_BUILTIN,  /* the value itself, from the task; nothing is added or loaded */
} FetchBase;

/* A condition takes the names of the first four for these even where a variable has the same one. */
typedef enum {
	BUILTIN_PID,
	BUILTIN_TID,
	BUILTIN_COMM,
	BUILTIN_DURATION,
	BUILTIN_CPU,
	BUILTIN_UID,
	BUILTIN_PPID,
	BUILTIN_THREAD,
	BUILTIN_CGROUP,
	BUILTIN_CALLER,
	BUILTIN_ERRNO,
	BUILTIN_COUNT,
} Builtin;

const char *builtin_name(Builtin builtin);

/* What is done to a number last of all. */
typedef enum {
	STEP_NONE,
	STEP_ERROR_OF_RESULT, /* minus it, if it is from -4095 to -1; otherwise 0 */
	STEP_SWAP_BYTES,
	STEP_IS_EQUAL, /* 1 or 0, by comparing it with `operand` */
	STEP_IS_UNEQUAL,
	STEP_NOTE_CALLER, /* these two leave a note of its process, by which a ValueNamer finds the name */
	STEP_NOTE_ADDRESS,
} FetchStep;

/* libc++ keeps a short string inside its three words, and one bit says whether it has done so. */
typedef enum {
	STRING_PLAIN,      /* the fetch gives the address of the characters */
	STRING_FLAG_FIRST, /* it gives the address of libc++'s default layout: capacity, size, pointer */
	STRING_FLAG_LAST,  /* or of its alternate one: pointer, size, capacity */
	STRING_BYTES_AT,   /* the address of exactly `string_limit` bytes, NULs among them */
	STRING_TWO_WORDS,  /* the first of two words; `length_value` names the second */
	STRING_ARGV,       /* the address of pointers to strings, up to a null one, which are joined by spaces */
} StringLayout;

/*
 * v = base + index * scale + offsets[0]; then `loads` times: v = *v + offsets[i + 1]. Every load is a pointer
 * but the last, which reads `size` bytes. Then v >>= shift, and v is cut to `bits` and sign-extended if
 * `is_signed`. For a string, v is where its characters are.
 */
typedef struct {
	FetchBase base;
	uint8_t base_register;
	uint8_t index_register;
	uint8_t index_scale; /* 0 if there is no index, which only a marker's operand has */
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
	Builtin builtin;
	FetchStep step;
	uint64_t operand;
	/* For `@return`: the base and the first `entry_loads` loads are taken at the entry, the rest at the
	 * return. */
	bool starts_at_entry;
	uint8_t entry_loads;
} Fetch;

/* When the end of a span that a plan is for comes by a value. */
typedef enum {
	MOMENT_NONE, /* it is no span */
	MOMENT_ENTRY,
	MOMENT_RETURN,
	MOMENT_JOIN, /* the duration */
	MOMENT_ELSEWHERE,
} Moment;

typedef struct {
	char *name;         /* its key in an event */
	bool at_return;     /* fetched when the call returns, or the span ends */
	bool is_result;     /* fills an event's `return` */
	bool shown;         /* false if only a test needs it */
	bool is_first;      /* of those that the spec names: what a histogram is of */
	uint8_t key_place;  /* among the values that hits are grouped by, from 1; otherwise 0 */
	char *key_source;   /* how a condition would name such a value; otherwise NULL */
	bool is_number;     /* a whole one, that can be added up */
	char *unreadable;   /* why it cannot be fetched; NULL if it can */
	const char *caveat; /* static text that is shown after it; or NULL */
	Fetch fetch;
	struct ValueStyle *style;
	Moment moment;
	uint8_t pair_places;   /* a bit for each of its span's keys that it is */
	uint8_t narrow_places; /* and for each of those of which only 32 bits count */
} Value;

/* Reference-counted, immutable, and independent of the module that it was made from. */
typedef struct {
	GArray *values; /* Value */
	GArray *steps;  /* ConditionStep; none without a condition */
	char *note;     /* for the user, on what the condition may not have been meant to say; or NULL */
} ValuePlan;

/*
 * The plan for one place of a point, probed at `site`. With `show_defaults`, a spec that names no values
 * shows every parameter and the return value. An unknown name, or a test of an unreadable value, is an error.
 */
ValuePlan *values_plan(Module *module, const Point *point, const Place *place, const Site *site,
                       const Spec *spec, bool show_defaults, GError **error);
/* Other files of the same process, for errno and for the types of casts. Either may be NULL. */
typedef struct {
	Module *executable;
	Module *libc;
} Neighbours;

ValuePlan *values_plan_among(const Neighbours *neighbours, Module *module, const Point *point,
                             const Place *place, const Site *site, const Spec *spec, bool show_defaults,
                             GError **error);
/*
 * Whether a probe loses nothing by sitting at `site`: all that the spec can read at the place can be read
 * there, and if it asks anything about a call, that cannot fault before it.
 */
bool values_reach_site(const Neighbours *neighbours, Module *module, const Point *point, const Place *place,
                       const Site *site, const Spec *spec, bool show_defaults);
ValuePlan *value_plan_ref(ValuePlan *plan);
void value_plan_unref(ValuePlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ValuePlan, value_plan_unref)

/* What a number or some bytes stand for, where the type, the point or a format says so. */
typedef enum {
	MEANING_NONE,
	MEANING_DURATION,
	MEANING_ERRNO,  /* of either sign */
	MEANING_RESULT, /* an error if it is from -4095 to -1 */
	MEANING_SIGNAL,
	MEANING_WAIT_STATUS,
	MEANING_OPEN_FLAGS,
	MEANING_PROTECTION,
	MEANING_MAP_FLAGS,
	MEANING_DIRECTORY_FD,
	MEANING_FILE_MODE,
	MEANING_ADDRESS_FAMILY,
	MEANING_PORT, /* in the network's byte order */
	MEANING_IP,   /* from here on, the words are also the typed value */
	MEANING_KERNEL_DEVICE,
	MEANING_USER_DEVICE,
	MEANING_FAILURE, /* Go's error or Rust's Result: 1 if it is a failure */
	MEANING_BYTES,
	MEANING_STRUCT,
	MEANING_THREAD, /* these and the rest need a ValueNamer */
	MEANING_CGROUP,
	MEANING_CALLER,
	MEANING_SYMBOL,
	MEANING_POINTER, /* which may be to a global */
} Meaning;

/* Knows the names of what exists only in the traced system. `append` adds nothing if it returns false. */
typedef struct ValueNamer ValueNamer;
struct ValueNamer {
	bool (*append)(ValueNamer *namer, Meaning meaning, uint64_t number, GString *out);
};

/* What the kernel fetched for one value. */
typedef struct {
	bool failed;     /* a load failed, or the string could not be read */
	uint64_t number; /* on failure, the address that could not be read */
	const char *string;
	size_t string_length;
	bool string_cut;
	ValueNamer *namer; /* without one, a thread, cgroup, caller or symbol is a bare number */
} Fetched;

typedef enum {
	TYPED_NULL,    /* it could not be read, and nothing is appended */
	TYPED_LITERAL, /* a number, true or false, as JSON spells it */
	TYPED_TEXT,    /* without quotes, and safe to show */
} TypedKind;

/*
 * Appends the value as people read it: `-2 ENOENT`. Different numbers may read the same, as two calls from
 * one function do for `caller`; they are then the same value.
 */
void value_append_decoded(const Value *value, const Fetched *fetched, GString *out);
/* The same, but false and with nothing appended where that would only repeat value_append(). */
bool value_append_if_decoded(const Value *value, const Fetched *fetched, GString *out);
/* Appends it for programs: numbers as numbers, strings bare, and addresses and names as text. */
TypedKind value_append_typed(const Value *value, const Fetched *fetched, GString *out);
/* Appends what `NAME == ` needs in order to pick this value. False, with nothing appended, if nothing can. */
bool value_append_constant(const Value *value, const Fetched *fetched, GString *out);
/* The other way round, for a device, an IPv4 address or a cgroup as it is shown. False for anything else. */
bool value_read_constant(const Value *value, const char *text, uint64_t *number);
Meaning value_meaning(const Value *value);
/* Appends it as an event's `args` spell it, in which nothing is decoded unless a format asks for that. */
void value_append(const Value *value, const Fetched *fetched, GString *out);
