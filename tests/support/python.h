/* Runs the scripts of tests/fixtures/python/, and compares their stacks with Python's own. */
#pragma once

#include "tests/support/child.h"

#include <jansson.h>

/* Debian's, which is stripped. */
#define SYSTEM_PYTHON "/usr/bin/python3"

/* A private copy of it that leads to no debug file, even where one is installed. */
const char *python_stripped(void);
/* The same, but it says that it is Python 3.`minor`. */
const char *python_claiming_version(int minor);
const char *python_script(const char *name);
/* The folder of commands that tests/matrix/python/interpreter gives. Without one, the test is skipped. */
const char *python_download(const char *name);
/* A STACK's Python frames, innermost first: "inner /a.py:3<outer /a.py:9". */
const char *python_frames_text(const json_t *stack);
/* A command that runs the same version from its shared library, inside the fixture `embedder`. */
const char *const *python_embedded(const char *python);
/* Traces stacks.py under an interpreter that is running already, checks every stack, and gives the report. */
json_t *python_assert_stacks(const char *const *python);
/* The check alone, given the STACKs of its calls of getppid() and what it has printed. */
void python_assert_same_stacks(const json_t *stacks, const char *output);
/* Tracing this interpreter gives whole native stacks, and a warning with this pattern. */
void python_assert_refused(const char *python, const char *reason);
/* Has py-spy sample a script. It writes folded stacks to `path` when either ends. */
Child *python_spy_start(const char *py_spy, const Child *script, const char *const *options,
                        const char *path);

/* Traces a scene of scenes.py to its end, and gives the report. */
json_t *python_trace_scene(const char *scene, const char *const *measures);
/* The line of scenes.py that ends in this comment. */
int python_scene_line(const char *comment);
/*
 * Sums a member over the STACKs whose innermost Python frames are these, of scenes.py: "inner:COMMENT<outer".
 * It fails the test if there is none.
 */
int64_t python_sum(const json_t *stacks, const char *chain, const char *member);
/* For a report of --offcpu on the scene `contend`. */
void python_assert_gil_is_named(const json_t *report);
