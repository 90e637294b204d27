/*
 * Names generated code, whose addresses change their meaning and whose names may come late. Measures see a
 * placeholder for each address, and it is named as their results are recorded. One that has no name by then
 * stays in the history until it gets one. All placeholders read alike, so queries take them for one frame.
 */
#pragma once

#include "engine/results/recorder.h"

typedef struct GeneratedCode GeneratedCode;

GeneratedCode *generated_code_new(Store *store);
void generated_code_free(GeneratedCode *code);

/* Call while the process is still there, since its map of names may go with it. */
void generated_code_expect(GeneratedCode *code, uint32_t pid);
const Frame *generated_code_frame(GeneratedCode *code, uint32_t pid, uint64_t address);
/* Why the callers of a process's generated code cannot be trusted; NULL if they can. */
const char *generated_code_doubt(GeneratedCode *code, uint32_t pid);

/* Call at the end of each interval, before the next two. */
void generated_code_read_maps(GeneratedCode *code);
/*
 * Names what can be named by now in the recorders, of which the list ends with NULL. With `to_the_end`, the
 * other placeholders become one frame. No path there may be one that is still being held.
 */
void generated_code_revise(GeneratedCode *code, Recorder *const *recorders, bool to_the_end);
/* Names an interval's paths, except for the keys of `held`, which wait for a revision. */
void generated_code_name(GeneratedCode *code, Draft *draft, GHashTable *held);

typedef struct {
	char *text;        /* the runtime, what is missing, and what to do about it */
	uint32_t java_pid; /* if that is to run jcmd; otherwise 0 */
} Advice;

/* An array of Advice that owns their text, the most pressing first. */
GArray *generated_code_advise(const GeneratedCode *code);
/* As jit_names_changes(). */
uint64_t generated_code_map_changes(const GeneratedCode *code, uint32_t pid);
