/* Compares what probetop reported about one build of the corpus with what the generator put in. */
#pragma once

#include <glib.h>

typedef enum {
	GROUP_SCALARS,   /* parameters: integers, bools, characters, enums, pointers and strings */
	GROUP_FLOATS,    /* parameters too */
	GROUP_RESULTS,   /* scalar ones */
	GROUP_MEMBERS,   /* of structs that are passed or returned by value, other than floats */
	GROUP_REGISTERS, /* argN, in builds without debug information */
	GROUP_OTHERS,    /* must be true or `?` like the rest, but are not counted */
	GROUPS,
} Group;

typedef struct {
	int builds;
	int harmed; /* runs whose output or exit status was not the untraced one */
	int calls;
	int miscounted; /* functions */
	int wrong;      /* values */
	int asked[GROUPS];
	int read[GROUPS];
} Score;

/* Adds to the score, with a line in `faults` for each thing that is wrong and in `unread` for each `?`. */
void judge_cell(const char *folder, Score *score, GString *faults, GString *unread);
