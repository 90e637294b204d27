/* Completes probetop's command line for the bash and zsh scripts, which only pass it on. */
#pragma once

#include <stdio.h>

/*
 * Takes the line before and after the cursor. Writes what kind of thing belongs there (`words`, `files`,
 * `directories` or `commands`), the word so far without its quotes, and then the words, one to a line.
 */
void shell_completion_write(const char *before, const char *after, FILE *out);
