/* Functions that do nothing, on which probes are timed. One file for each processor defines them. */
#pragma once

/* Each starts with an instruction of the named sort, and ends with the return that has a label of its own. */
void idle_emulated(void);
void idle_stepped(void);
extern const char idle_emulated_return[];
