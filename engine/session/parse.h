/* Turns the text of a session file into a session. */
#pragma once

#include "engine/session/session.h"

/* Like session_parse(), into a store that other sessions may share, so that equal paths are one pointer. */
Session *session_parse_into(Store *store, const char *text, size_t length, const char *name, GError **error);
/* Whether text that begins with these bytes could be a session. */
bool session_check_beginning(const char *text, size_t length, const char *name, GError **error);
