/* The one error domain. Every message is a sentence for the user: the cause, then the remedy. */
#pragma once

#include <glib.h>

#define PROBETOP_ERROR g_quark_from_static_string("probetop-error")

typedef enum {
	ERROR_FAILED,
	ERROR_USAGE,       /* the user's text does not parse */
	ERROR_NOT_FOUND,   /* it parses, but names nothing that exists */
	ERROR_UNSUPPORTED, /* it exists, but cannot be traced safely or on this kernel */
	ERROR_PERMISSION,
} ErrorCode;

/* Sets *error and returns false, so that a failure is one statement. */
#define refuse(error, code, ...) (g_set_error((error), PROBETOP_ERROR, (code), __VA_ARGS__), FALSE)
