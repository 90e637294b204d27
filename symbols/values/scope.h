/* The variables that can be named at a site. Whatever can fill a scope gets expressions and plans for free.
 */
#pragma once

#include "symbols/values/location.h"
#include "symbols/values/type.h"

typedef enum {
	ROLE_PARAMETER,    /* the Nth of these is also argN */
	ROLE_LOCAL,        /* shown by default too; a tracepoint's field */
	ROLE_OTHER,        /* only when asked for */
	ROLE_RESULT,       /* also `retval`; located as at the return */
	ROLE_LATER_RESULT, /* Go's second and further ones */
} Role;

typedef struct {
	const char *name; /* raw; NULL if it has none */
	Role role;
	Type *type;
	Location location;     /* as at the place */
	bool is_record_offset; /* a tracepoint's dynamic string: give it the type of a 4-byte integer */
	const char *caveat;    /* static text to show after its value; or NULL */
} Variable;

typedef struct ValueScope ValueScope;
struct ValueScope {
	const char *owner; /* the point's name, for messages */
	GArray *variables; /* Variable; the first of a name hides the later ones */
	/* Set where argN, past the parameters, is simply the Nth integer argument: no description, or varargs. */
	const CallingConvention *convention;
	bool is_convention_assumed; /* the function may follow another one, so such an argN is only a register */
	guint parameter_count;      /* optional: the argN that comes after the parameters, */
	PassingState after_parameters; /* and what they have taken */
	const char *advice;            /* a sentence on why there are few names; or NULL */
	const char *no_result;         /* a sentence on why there is no ROLE_RESULT; or NULL */
	const Site *site;              /* NULL if the probe sits at the place */
	/* Optional: looks up a name that is no local one. */
	bool (*find_global)(const ValueScope *scope, const char *name, Variable *variable);
	/* Optional: where the C library's errno is. Without it, errno is told by the result, as in the kernel. */
	Piece (*locate_errno)(const ValueScope *scope);
	bool is_entry;  /* of a function, so that the return address is where the call left it */
	bool is_kernel; /* so that devices are numbered in its way */
	bool has_moving_stack;
	/* Optional: a variable that only a symbol table knows. Built-in values come before these. */
	bool (*find_symbol)(const ValueScope *scope, const char *name, Variable *variable);
	/* Optional: a type such as `struct sock` or `pid_t`. Failing that, it adds the names that it does have.
	 */
	Type *(*find_type)(const ValueScope *scope, const char *name, GPtrArray *known);
	/* value_plan_build() fills in these two. */
	GPtrArray *types;      /* a pool for those that expressions make */
	const char *spec_text; /* for the column of a mistake */
	void *context;         /* of find_global */
	void *program;         /* of the other three */
	const ValueScope *end; /* in the scope of a span's beginning; otherwise NULL */
	bool is_at_return;     /* this end of a span is its function's return */
};

/* What values_plan() does, for any scope. The plan keeps nothing of it. */
ValuePlan *value_plan_build(const ValueScope *given, const Spec *spec, bool show_defaults, GError **error);

/* Makes argN and retval mean what the calling convention has there, for a function that nothing describes. */
void scope_add_undescribed(ValueScope *scope, const CallingConvention *convention);

/* The variable with ROLE_RESULT; NULL if there is none. */
Variable *scope_result(const ValueScope *scope);

/* The type of such values. Never changed, and never freed. */
Type *scope_word_type(void);
