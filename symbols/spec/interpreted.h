/* The spec of an interpreted function: `python://FILE:LINE#NAME`. It names the function, but cannot be
 * probed. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define INTERPRETED_OBSTACLE                                                                                 \
	"A Python function cannot be probed without changing the program. Samples show its callers and its "     \
	"lines, "                                                                                                \
	"and the stacks of any C function that it calls have it too."

/* The caller frees it. */
char *interpreted_spec(const char *language, const char *file, uint32_t first_line, const char *name);
/* The text may be NULL. */
bool spec_is_interpreted(const char *text);
/* The line on which such a spec's function begins. */
uint32_t interpreted_spec_line(const char *text);
