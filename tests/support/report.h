/* Reads JSON reports. A path is keys and indexes joined by dots: "latency.count", "frames.0.function". */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

/* A report or a session must also be consistent, as invariants.h has it. */
json_t *parse_json(const char *text);
/* For messages. */
const char *describe_json(const json_t *value);

/* NULL if there is no such member. The others fail the test unless there is one of their type. */
json_t *member_at(const json_t *value, const char *path);
json_t *array_at(const json_t *value, const char *path);
int64_t number_at(const json_t *value, const char *path);
const char *text_at(const json_t *value, const char *path);
bool flag_at(const json_t *value, const char *path);

/* The first object of an array whose member is this text; NULL if there is none. */
json_t *find_by(const json_t *array, const char *path, const char *text);
json_t *report_probe(const json_t *report, const char *name);
int64_t report_hits(const json_t *report, const char *name);
json_t *report_stacks(const json_t *report, const char *name);

/* A STACK's functions, innermost first: "leaf<caller<main". */
const char *stack_text(const json_t *stack);
/* A line for each STACK, for messages. */
const char *stacks_text(const json_t *stacks);
/* Sums a member over the STACKs that contain these consecutive functions; "" is in every stack. */
int64_t stacks_sum(const json_t *stacks, const char *chain, const char *member);
int64_t stacks_count(const json_t *stacks, const char *chain);
int64_t stacks_count_complete(const json_t *stacks);

void assert_nothing_lost(const json_t *report);
/* Every STACK is complete, and this many hits came through the chain. */
void assert_all_complete(const json_t *stacks, const char *chain, int64_t count);
/* About so many samples came through the chain, as its CPU time and the rate have it. */
void assert_sampled(const json_t *stacks, const char *chain, int64_t expected);
