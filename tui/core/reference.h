/* The keys, commands and settings as the help and the manual page list them, from the tables themselves. */
#pragma once

#include "tui/core/state.h"

typedef struct {
	const char *section;
	char *keys;  /* between spaces; may be empty */
	char *usage; /* a command with its arguments, or one that a key gives arguments to */
	char *help;  /* may be empty */
} ReferenceEntry;

/* ReferenceEntries, section by section. */
GArray *reference_list(Console *console);
