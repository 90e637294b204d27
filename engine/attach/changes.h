/* Gathers what one request does to the probes, so that it is done in one go and its failures are told once.
 */
#pragma once

#include "engine/attach/requests.h"

/* What is wanted of every point that a spec matches. */
typedef struct {
	Spec *spec;
	Measures measures;
	AttachFlags flags;
	const char *probe_id; /* the one probe that it is for; NULL to find or make one for each point */
} AttachRequest;

typedef struct Changes Changes;

/* It borrows the options. */
Changes *changes_new(const RequestsOptions *options);
void changes_free(Changes *changes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Changes, changes_free)

/* Attaches the points of these Matches. */
void changes_attach(Changes *changes, const GArray *matches, const AttachRequest *wanted);
/* The same for an earlier request and a file that has come since. A probe that the user has changed only
 * gains the file. */
void changes_extend(Changes *changes, const GArray *matches, const AttachRequest *wanted);
/* Takes measures off a probe, which may be NULL. */
void changes_detach(Changes *changes, TracedProbe *probe, Measures measures);

/* What stands in the list of probes for a point that a spec has matched. */
Point changes_list_point(const RequestsOptions *options, const Spec *spec, const Point *point);

bool changes_are_none(const Changes *changes);
/* When it `is_lenient`, the user did not ask for these very points just now, so no failure is an error. */
void changes_carry_out(Changes *changes, bool is_lenient);
/* Afterwards: whether every point of these Matches of a spec was refused. */
bool changes_were_refused(const Changes *changes, const Spec *spec, const GArray *matches);

/* What is left on; 0 once only counting would be. */
Measures measures_without(Measures had, Measures taken);
