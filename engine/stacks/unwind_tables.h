/* Puts a file's unwind rows where the kernel side finds them. */
#pragma once

#include "engine/programs/programs.h"
#include "engine/target/images.h"

/* If there is no room, the file's stacks simply keep arriving as copies. */
void unwind_tables_upload(Programs *programs, Image *image, const GArray *rows, bool is_interpreter);
