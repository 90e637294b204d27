/* How the program ends, and what it says on standard error when there is no screen. */
#pragma once

#include <glib.h>

typedef enum {
	STATUS_DONE = 0,
	STATUS_FAILED = 1,
	STATUS_WRONG_USAGE = 2,
} ExitStatus;

/* Writes `probetop: MESSAGE`, with anything that could steer a terminal escaped. */
void status_say(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Says what went wrong, and gives the status that goes with it. */
ExitStatus status_of_error(const GError *error);
