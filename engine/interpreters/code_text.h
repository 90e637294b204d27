/* Turns an interpreter's string, with characters of one, two or four bytes, into text that is safe to show.
 */
#pragma once

#include "bpf/shared_interpreters.h"

#include <stddef.h>
#include <stdint.h>

/* "?" if it could not be read, and with "..." if it was cut. The caller frees it. */
char *code_text_read(const struct code_text *text);
/* The code_name_hash() of a name in UTF-8, whose characters an interpreter keeps as narrow as they all fit.
 */
uint64_t code_text_hash(const char *name, size_t length);
