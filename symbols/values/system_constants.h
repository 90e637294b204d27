/* The names that Linux gives to numbers, such as EINVAL, O_CREAT and SIGKILL, as they are on this processor.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

bool system_constant_find(const char *name, int64_t *number);
const GPtrArray *system_constant_names(void);
/* The name that a mistyped one may have been meant as; or NULL. */
const char *system_constant_nearest(const char *typed);
