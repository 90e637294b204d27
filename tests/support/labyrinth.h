/* The other side of tests/fixtures/labyrinth.c. */
#pragma once

#include "tests/support/child.h"

/* Has it take `count` paths from number `first`, and waits until it has. So far it must have taken `first`.
 */
void labyrinth_walk(Child *labyrinth, int first, int count);
