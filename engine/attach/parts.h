/*
 * The points that a probe needs besides its own: a span's end, and the functions of in(). They are looked up
 * whenever the probe is armed, and go through the same backends.
 */
#pragma once

#include "engine/attach/backend.h"
#include "engine/target/scope.h"

typedef struct {
	Binding binding; /* it holds a reference on its owner */
	Spec *spec;      /* of this point alone */
	bool is_end;
	uint32_t which; /* otherwise, of the condition's in() tests */
	bool is_catch;  /* not that test's function, but the one that C++ calls when it catches an exception */
} Part;

/* Whether it is a span, or has in(). */
bool spec_has_parts(const Spec *spec);
/* Whether it may have in() or `caller`, and the target has an interpreter whose frames can answer them. */
bool spec_asks_interpreter(const Spec *spec, const Scope *scope);
/* Says which of its in() tests found no native function. */
void parts_note_interpreted(const Spec *spec, const GArray *parts, GString *notes);
/* An array of Part, none of them armed. */
GArray *parts_new(void);
/* Appends a span's ends, and then the functions. */
Search parts_search(Scope *scope, const Spec *spec, GArray *parts, GError **error);
/* A span's points cannot be globs. `text` is the one that gave these Matches. */
bool parts_check_single(const GArray *matches, const char *text, GError **error);

/* What stands for a span in the list of probes: `begin`, with the name and spec of the whole. In the store.
 */
Point parts_name_span(Scope *scope, Store *store, const Spec *spec, const Point *begin);

typedef struct {
	const Backend *user;
	const Backend *kernel;
	Arming *whole;
	const Binding *begin; /* the first of the probe's own */
	const GArray *parts;
	char *layout; /* of the first plan that was made, which the others must share; the caller frees it */
} PartsPlanning;

/* As Backend.prepare, for one of the Parts or, if `part` is NULL, a span's beginning. */
void *parts_prepare(PartsPlanning *planning, const Binding *binding, const Part *part, GError **error);
/* Whether the two ends of a span have its values and keys. It prepares nothing. */
bool parts_check_values(PartsPlanning *planning, GError **error);
