#include "tests/support/labyrinth.h"

void labyrinth_walk(Child *labyrinth, int first, int count)
{
	child_send(labyrinth, textf("%d %d\n", first, count));
	child_wait_for_out(labyrinth, textf("^taken %d$", first + count));
}
