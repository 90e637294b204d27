/* Sets up tracing as a saved session had it. */
#pragma once

#include "engine/engine.h"
#include "engine/session/session.h"

/* Asks for the saved target. A command is only held: ask the user before running it. */
Ticket session_set_target(const Session *session, Engine *engine);
/* Asks for the saved probes and profiles. Those that no longer resolve stay listed as failed. 0 if there are
 * none. */
Ticket session_attach(const Session *session, Engine *engine);
