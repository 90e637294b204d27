/* Runs the scripts of tests/fixtures/python/, and compares their stacks with Python's own. */
#pragma once

#include "tests/support/child.h"

#include <jansson.h>

/* Debian's, which is stripped. */
#define SYSTEM_PYTHON "/usr/bin/python3"

const char *python_script(const char *name);
/* A STACK's Python frames, innermost first: "inner /a.py:3<outer /a.py:9". */
const char *python_frames_text(const json_t *stack);
/* Traces stacks.py under an interpreter that is running already, and checks every stack that it reports. */
void python_assert_stacks(const char *python);
/* The check alone, given the STACKs of its calls of getppid() and what it has printed. */
void python_assert_same_stacks(const json_t *stacks, const char *output);
