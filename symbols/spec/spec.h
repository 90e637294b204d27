/* Parses probe specs: POINT [.. POINT [on KEY,...]] [VALUE...] [by VALUE,...] [if CONDITION]. */
#pragma once

#include "symbols/point.h"

#define GROUP_KEYS_MAX 4
#define SPAN_KEYS_MAX 4

typedef enum {
	FORMAT_NATURAL,
	FORMAT_STRING,
	FORMAT_HEX,
	FORMAT_INT,
	FORMAT_UINT,
	FORMAT_ERRNO,
	FORMAT_IP,
	FORMAT_PORT,
	FORMAT_DEVICE,
	FORMAT_SYMBOL,
	FORMAT_STATUS,
	FORMAT_BYTES,
	FORMAT_ARGV,
} ValueFormat;

#define FORMAT_BYTES_MAX 256

typedef struct {
	char *text;       /* as typed: its key in an event */
	char *expression; /* without the format, in probetop's own spelling: `req->length`, `arg0`, `retval` */
	ValueFormat format;
	uint16_t bits;   /* the width that the format gives (`:u32`, `:bytes(4)`); otherwise 0 */
	char *source;    /* all that was typed for it, with any NAME= before; NULL in a condition */
	uint32_t column; /* of a span's key, in its spec */
} ValueRequest;

/* Clears a ValueRequest. */
void value_request_clear(void *request);

typedef struct Condition Condition;
typedef struct ScopeUser ScopeUser;

typedef struct Spec {
	char *text;
	char *point_text; /* the POINT alone, as typed; of a span, both of them and the keys */
	PointKind kind;
	char *module;  /* a name or a path; NULL if none was given */
	char *pattern; /* a name or glob; PROVIDER:NAME for a marker, SUBSYSTEM:NAME for a tracepoint */
	char *file;    /* of a line, or to pick among namesakes */
	uint32_t line;
	uint32_t ordinal;          /* NAME#2: the second of several namesakes, by address; otherwise 0 */
	uint64_t address;          /* counted from the function or module that `pattern` names, if that is set */
	bool at_return;            /* spelt as a return probe */
	GArray *values;            /* ValueRequest */
	Condition *condition;      /* NULL if there is none */
	GArray *groups;            /* ValueRequest: what its hits are grouped by */
	char *groups_text;         /* those, joined by commas; NULL if there are none */
	bool groups_are_bracketed; /* as in by(fd), which cannot mean a variable called `by` */
	char *values_text;         /* as typed; NULL if there are none */
	char *condition_text;      /* as typed, without `if`; NULL if there is none */
	struct Inquiry *inquiry;   /* set only by a sole owner that wants the point's values listed */

	/* Of a span, whose beginning is the point above. Otherwise NULL, or empty. */
	struct Spec *end;
	char *begin_text;
	GArray *keys; /* ValueRequest, as this end names them */
	char *keys_text;
	bool shows_any_result;       /* only in a copy: the result is shown even if it may not be one */
	const ScopeUser *scope_user; /* only in a copy that is made to plan one end; see symbols/values/span.h */
} Spec;

/* Reference-counted and immutable. */
Spec *spec_parse(const char *text, GError **error);
/* What a system call's spec also reads as: a function of a module `syscall`, or of Go's package. */
Spec *spec_as_function(const Spec *spec);
Spec *spec_ref(Spec *spec);
void spec_unref(Spec *spec);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Spec, spec_unref)

/*
 * The later spec's point with the values of both, the later one's first if it `leads`. The groups and the
 * condition are the later one's, or the former's where that is silent.
 */
Spec *spec_combine(const Spec *former, const Spec *later, bool leads);

/* Of the cast at the start of the text, such as `(struct sock *)`; 0 if there is none. */
size_t spec_cast_length(const char *text);

/* Spells the POINT of a spec, with quotes where needed, so that it parses back. The caller frees it. */
char *spec_spell_point(const Spec *parts);
/* Joins two POINTs and their keys, which may be NULL. The caller frees it. */
char *spec_spell_span(const char *begin, const char *end, const char *keys);
