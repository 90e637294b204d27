/* Compares JSON reports and sessions, which may gain keys from one release to the next. */
#pragma once

#include <jansson.h>

/* Every key of `expected`, at any depth, has the same value in `actual`. `name` is for the message. */
void assert_json_holds(const json_t *actual, const json_t *expected, const char *name);

/* A session file with its stacks' frames spelt out, so that their numbering makes no difference. */
json_t *read_session(const char *path);
