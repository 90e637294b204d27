/* What follows the loading of a session, from the command line or from the prompt. */
#pragma once

#include "engine/session/session.h"
#include "tui/core/state.h"

/*
 * Once the ticket is done, arranges the screen as the session had it. If the session chose the target and
 * that is a command, asks whether to start it.
 */
void sessions_follow_load(Console *console, const Session *session, Ticket ticket, bool chose_target);
