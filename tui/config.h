/* The user's config file: a console command on each line. */
#pragma once

#include "tui/core/state.h"

/* Reads the invoking user's file, if there is one. Mistakes are shown with their line, and the rest applies.
 */
void config_load(Console *console);
/* Messages call the text `name`. */
void config_apply(Console *console, const char *text, size_t length, const char *name);
