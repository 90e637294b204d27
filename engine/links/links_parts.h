/* The inside of Links, for the three files that make it up. */
#pragma once

#include "engine/links/leases.h"
#include "engine/links/links.h"

typedef uint32_t FindingSet;

typedef struct {
	uint32_t id;
	ProbedCode code;
	unsigned holds;
	bool linked;
	bool is_new; /* until the end of its first commit */
	char *failure;
	FindingSet troubles; /* all that has been wrong with it in some process */
} Address;

/* Addresses of one file that come and go together, because one link holds them all. */
typedef struct {
	LinkSet *set;
	Image *image;
	GPtrArray *addresses;
	GHashTable *by_pid; /* the link in each process, and what was found there */
} Batch;

struct LinkSet {
	Links *links;
	ObjectBytes *object;
	const char *program;
	struct bpf_object *loaded[UPROBE_MECHANISMS];
	bool at_return;
	GHashTable *addresses; /* by id */
	GPtrArray *batches;
	bool changed;
};

struct Links {
	LinksOptions options;
	UprobeMechanism mechanism;
	GPtrArray *sets;
	GHashTable *processes; /* LinkedProcess, by pid */
	uint64_t generation;
	Leases *leases;
	/* By the address as a frame word, how many links are on it. 0 while the last ones are being closed. */
	GHashTable *breakpoints;

	GHashTable *trouble_texts; /* by file and finding */
	GHashTable *told;          /* those texts */
	bool has_new_troubles;

	GSource *audit_timer;
	GQueue unaudited; /* the pids that are left in this round */
	uint64_t swept_ns;
};

/* ---- links.c ---- */

/* NULL if it cannot be loaded. */
const struct bpf_program *link_set_program(LinkSet *set, UprobeMechanism mechanism, GError **error);
uint64_t links_cookie(const Links *links, uint32_t pid, uint32_t id);
/* The Batches of all sets. */
GPtrArray *links_list_batches(const Links *links);

/* ---- batch.c ---- */

Batch *batch_new(LinkSet *set, Address **addresses, guint count);
void batch_free(Batch *batch);

/* Whether anything is different in a process from what batch_record() last found. */
bool batch_has_changed(const Batch *batch, const LinkedProcess *process, Inspection *inspection);
/*
 * Links the addresses that are safe in a process, unless they are linked and their breakpoints are in.
 * Gives 0 or the error. A process that has just exited is none.
 */
int batch_link(Batch *batch, const LinkedProcess *process, Inspection *inspection, bool anew);
/* After batch_link() and inspection_renew(): takes note of what came of it. */
void batch_record(Batch *batch, const LinkedProcess *process, Inspection *inspection);

/* Whether some address has this finding in a process. */
bool batch_has_finding(const Batch *batch, uint32_t pid, Finding finding);
/* Why an address, given by its index, can fire in no process; NULL if it can. The caller frees it. */
char *batch_explain_failure(const Batch *batch, guint index);

/* ---- audit.c ---- */

void links_add_trouble(Links *links, Address *address, Verdict verdict);
/* Tells the listener of the troubles that are new. */
void links_report_troubles(Links *links);
/* Links a process again where need be, or everywhere. Gives 0 or the last error. */
int links_update_process(Links *links, const LinkedProcess *process, bool anew);
/* Starts or stops the timer, as there are links or none. */
void links_schedule_audit(Links *links);
/* A LeaseListener. */
void links_note_file_state(void *data, Image *image);
