/* Checks any build of tests/fixtures/crossing/, in which Go and C call each other. */
#pragma once

/* Counts, latency and stacks. A large frame keeps a copy of the stack from standing in for the kernel's walk.
 */
void assert_crossings_traced(const char *program);
/* The same where a rare rule makes the kernel side copy the stack. */
void assert_crossings_traced_in_copies(const char *program);
/* With both, no stack can be followed to its end, and none claims to be. */
void assert_crossings_cut(const char *program);
/* Samples land on every instruction that switches stacks. Each is right, or marked as incomplete. */
void assert_crossings_sampled(const char *program);
