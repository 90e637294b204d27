/* Turns an interpreter's string, with characters of one, two or four bytes, into text that is safe to show.
 */
#pragma once

#include "bpf/shared_interpreters.h"

/* "?" if it could not be read, and with "..." if it was cut. The caller frees it. */
char *code_text_read(const struct code_text *text);
