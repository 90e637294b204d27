/* What --help and the manual page say, from the program's own tables. */
#pragma once

#include "engine/engine.h"

#include <stdio.h>

void usage_write(FILE *out);
/* The options, commands, keys and settings, in roff. */
void usage_write_manual_sections(const EngineSettings *settings, FILE *out);
