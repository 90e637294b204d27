/* Puts a console together from its views, commands and default keys. */
#pragma once

#include "tui/core/state.h"

/* With the default keys and colours, an empty snapshot and no engine. It needs no terminal. */
Console *console_new(const EngineSettings *settings);
void console_free(Console *console);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Console, console_free)

/* Takes over the reference, and passes new notices on to the user. */
void console_receive(Console *console, Snapshot *snapshot);
