/* What --jobs prints. */
#pragma once

#include "tui/options.h"

/* The names and descriptions of all jobs or, if the options name some, their whole text. */
void job_list_write(const Options *options, FILE *out);
