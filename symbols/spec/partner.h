/* Guesses, from its name alone, the span that a point is one half of. */
#pragma once

#include <glib.h>

/*
 * Whole specs, `A .. B [on KEY,...]`, likeliest first; none if the name suggests nothing. The other half may
 * not exist: the caller looks for it. Never NULL.
 */
GStrv spec_propose_spans(const char *point_spec);
