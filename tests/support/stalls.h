/* What an explanation of tests/fixtures/stalls.c must say. */
#pragma once

#include "tests/support/child.h"

#include <jansson.h>

/* Keeps the planted calls, and few others however busy the machine is. */
#define STALLS_SPEC "serve if duration > 100ms"

/* Explains the fixture, which writes to `journal` unless that is NULL, and checks each planted call. */
void assert_stalls_are_explained(const char *journal);
/* Of those in a report or a session. */
const json_t *explained_request(const json_t *report, const char *request);
