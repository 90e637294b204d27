/* Turns linker symbols into the names that users know, and takes such names apart. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* What a symbol's code is to the function that it is named after. Later ones take precedence. */
typedef enum {
	BODY_WHOLE,
	BODY_CLONE, /* a copy with rearranged arguments: .isra, .constprop */
	BODY_PART,  /* its later part, which its own start calls */
	BODY_COLD,  /* a fragment that it jumps to, such as its unlikely branches */
} BodyKind;

/* The length of a symbol without the suffixes that compilers add to copies and parts. */
size_t name_stem_length(const char *symbol, BodyKind *kind);

/* Appends the demangled name, safe to display: C++ with its parameters, Rust without its hash. */
void name_append_demangled(GString *out, const char *symbol);
bool name_is_rust(const char *symbol);

/* The length of a name without its parameters and what follows them, or without its @VERSION. */
size_t name_bare_length(const char *name);

/* How long the `operator<<` or `operator()` at a position in a name is; 0 if there is none. */
size_t name_operator_length(const char *name, const char *at);

bool name_is_word_character(char character);
