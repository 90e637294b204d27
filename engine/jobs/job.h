/* A job: a named set of probes and views, read from a text of console commands. docs/jobs.md gives the
 * format. */
#pragma once

#include "engine/results/snapshot.h"

#define JOB_STEPS_MAX 64

typedef struct {
	Measures measures;
	GPtrArray *specs; /* of which the first that fits the target is attached */
	bool is_optional; /* the job runs even if none does */
} JobProbe;

/* Reference-counted and immutable. Its name, description and mistake are safe to display. */
typedef struct {
	char *name;
	char *description;
	char *path; /* NULL if it is bundled */
	GPtrArray *lines;
	char *mistake;     /* why it cannot be run at all; or NULL */
	GArray *probes;    /* JobProbe */
	unsigned profiles; /* a bit for each ProfileKind */
	uint32_t profile_hz;
	bool needs_kernel;  /* as the target: its points fire in interrupts, or in any process */
	GPtrArray *display; /* commands that only the console obeys */
} Job;

/* Never NULL: a text that is no job gives one with a mistake. */
Job *job_parse(const char *name, const char *path, const char *text, size_t length);
/* One that has nothing but that mistake. */
Job *job_new_broken(const char *name, const char *path, const char *mistake);
Job *job_ref(Job *job);
void job_unref(Job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Job, job_unref)

/* Those of all its probes. */
Measures job_measures(const Job *job);
