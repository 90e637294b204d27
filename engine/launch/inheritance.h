/* The state that probetop was started in. It changes its own, but a launched command starts in this one. */
#pragma once

#include <glib.h>

/* Call before opening or changing anything. Until then, commands get no descriptor but the standard ones. */
void inheritance_record(void);

/* A copy, which the caller frees. */
GStrv inheritance_environment(void);

/* These are for a forked child: they neither allocate nor take a lock. */
void inheritance_restore_signals(void);
void inheritance_restore_limits(void);
/* Closes every descriptor that probetop has opened itself, except one. */
void inheritance_restore_fds(int spared);
