/* Has a Java process write its perf map, by running jcmd in the background as that process's user. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Jcmd Jcmd;

/* `outcome` says which jcmd ran as whom, how it ended and what it printed. It may free the Jcmd. */
typedef void JcmdCallback(void *data, bool has_succeeded, const char *outcome);

/* NULL if it cannot be run, or could harm the process. */
Jcmd *jcmd_start(GMainContext *context, uint32_t pid, JcmdCallback *on_end, void *data, GError **error);
/* Ends it if it still runs. */
void jcmd_free(Jcmd *jcmd);
