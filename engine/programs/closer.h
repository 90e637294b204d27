/* Closes links in the background: the kernel takes tens of milliseconds over each. */
#pragma once

#include "engine/system/progress.h"

struct bpf_link;

typedef struct Closer Closer;

Closer *closer_new(GMainContext *context, Progress *progress);
/* Waits for a short backlog. A long one is left to child processes that end as soon as the kernel lets them.
 */
void closer_free(Closer *closer);

void closer_take_fd(Closer *closer, int fd);
void closer_take_link(Closer *closer, struct bpf_link *link);
/* Blocks until no link that it was given can fire. */
void closer_wait(Closer *closer);
/* Whether a link that it was given may still fire. */
bool closer_is_busy(const Closer *closer);
/* Whether it has more than it can close at one time, so that links which can wait should not be opened. */
bool closer_is_behind(const Closer *closer);
