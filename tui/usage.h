/* What --help prints. */
#pragma once

#include <stdio.h>

void usage_write(FILE *out);
