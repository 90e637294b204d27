/* Works out, from the handlers' own rows and plans, what they will want to read at a hit. */
#pragma once

#include "bpf/shared_capture.h"
#include "engine/programs/programs.h"

/* A return does not know whose calls it will close, so every one copies what any probe may want there. */
void wants_add_at_return(const Programs *programs, uint64_t key, struct capture_row *at_returns);
/* The row that is to replace `former`. */
struct capture_row wants_of_row(const Programs *programs, uint64_t key, const struct capture_row *former,
                                const struct capture_row *at_returns);
