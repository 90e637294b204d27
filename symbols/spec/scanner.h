/* What the parts of the spec parser share: a position in the text, and a way to point at a mistake. */
#pragma once

#include "symbols/spec/spec.h"

typedef struct {
	const char *text;
	const char *at;
	GError **error;
} Scanner;

/* Reports a mistake at a position in the text. Returns false. */
bool scanner_fail(const Scanner *scanner, const char *at, const char *format, ...) G_GNUC_PRINTF(3, 4);

void scanner_skip_space(Scanner *scanner);
bool scanner_at_space(const Scanner *scanner);
/* Moves past `expected` if it comes next. */
bool scanner_take(Scanner *scanner, const char *expected);
/* The same for a whole word. */
bool scanner_take_word(Scanner *scanner, const char *word);
/* The letters, digits and underscores that come next; may be empty. */
char *scanner_read_word(Scanner *scanner);
bool scanner_at_quote(const Scanner *scanner);
/* Reads from a quote to its partner. With `c_escapes`, \n, \t and \xNN stand for bytes. NULL on failure. */
char *scanner_read_quoted(Scanner *scanner, bool c_escapes);

/* A line number or an ordinal: all of the text, in decimal, from 1. */
bool scanner_parse_count(const char *text, uint32_t *count);
/* All of the text, as 0x and hexadecimal digits. */
bool scanner_parse_address(const char *text, uint64_t *address);

/* Each reads its part of the grammar into the spec. */
bool spec_read_point(Scanner *scanner, Spec *spec);
/* A spec of the point that comes next, and nothing else. NULL on failure. */
Spec *spec_read_lone_point(Scanner *scanner);
bool spec_read_span(Scanner *scanner, Spec *spec);
/* After the values, among which `..` is a mistake. */
bool spec_check_span(const Scanner *scanner, const Spec *spec);
bool spec_is_systemtap(const char *text);
bool spec_read_systemtap(Scanner *scanner, Spec *spec);
bool spec_read_value(Scanner *scanner, ValueRequest *value);
/* One with its label, appended to an array of ValueRequest. */
bool spec_read_listed_value(Scanner *scanner, GArray *values);
bool spec_at_groups(const Scanner *scanner);
bool spec_read_groups(Scanner *scanner, Spec *spec);
bool spec_read_values(Scanner *scanner, Spec *spec);
bool spec_read_condition(Scanner *scanner, Spec *spec);

/* Turns a function that is spelt as a system call into one. */
void spec_recognise_syscall(Spec *spec);
