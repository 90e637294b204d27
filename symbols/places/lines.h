/* Finds where the lines of a source file run. Paths are as source_file() gives them. */
#pragma once

#include "symbols/dwarf/source.h"

/* The paths of the module's source files whose last part matches a name or a glob. */
GPtrArray *lines_find_files(Module *module, const char *name);

/* The uint32_t numbers of a file's lines that have code, rising. */
GArray *lines_with_code(Module *module, const char *path);

/* The Places of a line: one for each copy of its first statement. Says too whether its code looks optimised.
 */
GArray *lines_places(Module *module, SourcePosition line, bool *optimised);
