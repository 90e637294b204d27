/* The measures of a whole target: CPU samples, blocked time and leaks. The tracer talks to all three here. */
#pragma once

#include "engine/tracer.h"

typedef struct Surveys Surveys;

typedef enum {
	PROCESS_WAS_HELD, /* a command is about to be started */
	PROCESS_EXECUTED,
	PROCESS_RELINKED, /* its user probes may have missed hits until now */
	PROCESS_EXITED,
} ProcessChange;

Surveys *surveys_new(Tracer *tracer);
void surveys_free(Surveys *surveys);

/* False while files are being read: ask again. A failure becomes a notice. `hz` is 0 for the usual rate. */
bool surveys_start(Surveys *surveys, SurveyKind kind, uint32_t hz);
void surveys_stop(Surveys *surveys, SurveyKind kind);
bool surveys_are_on(const Surveys *surveys);
void surveys_mark_leaks(Surveys *surveys, bool marked);

/* The Tolls of one that is on; otherwise NULL. */
GArray *surveys_tolls(const Surveys *surveys, SurveyKind kind);
void surveys_set_cost(Surveys *surveys, SurveyKind kind, double share);
/* Stops it and says why, unless the user has resumed it from such a pause. */
void surveys_pause(Surveys *surveys, SurveyKind kind, const char *reason);

/* The tracer has just begun to let things count. */
void surveys_begin(Surveys *surveys);
void surveys_note_process(Surveys *surveys, ProcessChange change, uint32_t pid, uint64_t time_ns);
/* A file has joined the tracer's scope. */
void surveys_note_file(Surveys *surveys);

/* Both after the tallies have been read or cleared. The figures run up to `read_ns`, however long reading
 * takes. */
void surveys_refresh(Surveys *surveys, uint64_t read_ns);
void surveys_clear(Surveys *surveys);
void surveys_publish(const Surveys *surveys, Snapshot *snapshot);
