/* Learns from a tracepoint's print format which of its numbers the kernel shows as text, and how. */
#pragma once

#include "symbols/kernel/tracepoint.h"
#include "symbols/values/type.h"

typedef enum {
	PRINTED_PLAINLY,
	PRINTED_IN_HEX,
	PRINTED_AS_WORDS, /* flags, or the name of a constant */
	PRINTED_AS_SYMBOL,
	PRINTED_AS_IPV4,
	PRINTED_AS_IPV6,
} Printing;

typedef struct PrintFormat PrintFormat;

/* It borrows the tracepoint. */
PrintFormat *print_format_new(const Tracepoint *tracepoint);
void print_format_free(PrintFormat *format);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PrintFormat, print_format_free)

Printing print_format_of(const PrintFormat *format, const char *field);
/*
 * For a field that is PRINTED_AS_WORDS, gives its type a speller and enumerators, whose names last as long as
 * the speller. False if libtraceevent cannot work the words out.
 */
bool print_format_add_words(const PrintFormat *format, const char *field, Type *type);
