/* What is true of every report and session, whatever was traced. parse_json() checks it on all that tests
 * read. */
#pragma once

#include <jansson.h>

/* No time is longer than the clock allows, and parts add up to their whole. */
void assert_report_is_consistent(const json_t *report);

/* All blocked time fits into this many threads. A report does not say how many there have been. */
void assert_blocked_fits(const json_t *report, int threads);
