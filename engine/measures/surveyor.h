/* What each measure of a whole target provides. The last three operations may be NULL. */
#pragma once

#include "engine/attach/backend.h"
#include "engine/measures/surveys.h"

typedef struct {
	Tracer *tracer;
	Survey shown;
	Heap *heap;
	uint64_t read_ns; /* the moment that the figures being read stand for */
	const char *note_before_pause;
	bool is_over_budget_by_choice; /* the user resumed it after the governor had paused it */
	void *state;                   /* zeros at first; it lasts as long as the tracer */
} SurveyRun;

typedef struct {
	size_t state_size;
	/* Only while it is off. */
	bool (*start)(SurveyRun *run, GError **error);
	/* Only while it is on. Its figures so far must outlast this. */
	void (*stop)(SurveyRun *run);
	void (*release)(SurveyRun *run);
	/* The Stacks as they are now, on or off, with what they gained since the ones that are shown. */
	GArray *(*read)(SurveyRun *run);
	void (*clear)(SurveyRun *run);
	/* These four only while it is on. */
	void (*list_tolls)(const SurveyRun *run, GArray *tolls);
	void (*begin)(SurveyRun *run); /* the tracer has just begun to let things count */
	void (*note_process)(SurveyRun *run, ProcessChange change, uint32_t pid, uint64_t time_ns);
	void (*note_file)(SurveyRun *run);
} Surveyor;

extern const Surveyor PROFILE_SURVEYOR;
extern const Surveyor OFFCPU_SURVEYOR;
extern const Surveyor LEAKS_SURVEYOR;

/* Tells the user once what the figures do not cover, and keeps it with them. */
void survey_note(SurveyRun *run, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Whether the target is a process tree, and not whatever runs on the machine. */
bool survey_has_tree(const SurveyRun *run);

void leaks_mark(SurveyRun *run, bool marked);
