/* Checks the values that events show. The expected ones are the constants in the fixtures' sources. */
#pragma once

#include <jansson.h>

/* The report of one run of a program, with --events for each spec. */
json_t *trace_events(const char *program, const char *const *specs);
/* A line for each event of the probes whose names start so: "name=value name=value -> result". */
const char *events_of(const json_t *report, const char *probe);

/* Of a build of tests/fixtures/passing.c, and of passing/classes.cc. */
void assert_passing_read(const char *program);
void assert_classes_read(const char *program);
