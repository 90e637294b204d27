/* The values of a point, which the engine finds in the background. */
#pragma once

#include "symbols/offers.h"
#include "tui/core/state.h"

/*
 * The members of the parent, or the point's own values for "". NULL if the engine has yet to answer: it has
 * then been asked, and *ticket says when to try again. The caller owns a reference.
 */
Offers *offered_values(Console *console, const char *spec, const char *parent, Ticket *ticket);
/* What the catalogue alone says, which is at hand at once: the point's parameters. Never NULL. */
Offers *offered_parameters(const Console *console, const char *spec);
