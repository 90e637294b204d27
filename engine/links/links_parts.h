/* The inside of Links, for the files that make it up. */
#pragma once

#include "engine/links/leases.h"
#include "engine/links/links.h"
#include "engine/results/history.h"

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
	UprobeLink *file_link; /* for every process at once; while it exists, none has a link of its own */
	GHashTable *by_pid;    /* the link in each process, and what was found there */
} Batch;

struct LinkSet {
	Links *links;
	ObjectBytes *object;
	const char *program;
	struct bpf_object *loaded[UPROBE_MECHANISMS];
	bool at_return;
	const Programs *replayed_by; /* NULL unless the basic tier runs its program */
	enum capture_kind captured_as;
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
	Claims *claims;
	TimeRange
		by_process; /* the latest spell in which a batch had no link for its file; it may end at UINT64_MAX */
	/* By the address as a frame word, how many links are on it. 0 while the last ones are being closed. */
	GHashTable *breakpoints;

	GHashTable *trouble_texts; /* by file and finding */
	GHashTable *told;          /* those texts, and the Images that do not suit --links file */
	bool has_new_troubles;

	GSource *audit_timer;
	GQueue unaudited; /* the pids that are left in this round */
	uint64_t swept_ns;
	uint64_t reclaimed_ns;
};

/* ---- links.c ---- */

/* NULL if it cannot be loaded. */
const struct bpf_program *link_set_program(LinkSet *set, UprobeMechanism mechanism, GError **error);
uint64_t links_cookie(const Links *links, uint32_t pid, uint32_t id);
/* The Batches of all sets. */
GPtrArray *links_list_batches(const Links *links);
/* An Inspection for each LinkedProcess. */
GHashTable *links_inspect_all(const Links *links);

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

/* Whether every address can be linked in a process; without an inspection, when it was last looked at. */
bool batch_suits(const Batch *batch, const LinkedProcess *process, Inspection *inspection);
/* Puts one link for the file in the place of each process's own. The file must be claimed. */
bool batch_link_file(Batch *batch);
/* The reverse, if it has such a link. */
void batch_step_back(Batch *batch);

/* Whether some address has this finding in a process. */
bool batch_has_finding(const Batch *batch, uint32_t pid, Finding finding);
/* Why an address, given by its index, can fire in no process; NULL if it can. The caller frees it. */
char *batch_explain_failure(const Batch *batch, guint index);

/* ---- file_links.c ---- */

/* Gives a batch one link for its file, if that is allowed and suits every process. */
void links_try_file_link(Links *links, Batch *batch, GHashTable *inspections);
/* Now and then, tries that again for the batches that have none. */
void links_reclaim_files(Links *links);
/* Call when a batch has come, gone, or changed its kind of link. */
void links_note_reach(Links *links);
/* Goes back to links for each process in one file. It serves as ClaimsOptions.on_lost. */
void links_step_back(void *data, Image *image);

/* ---- audit.c ---- */

void links_add_trouble(Links *links, Address *address, Verdict verdict);
/* To those of its addresses whose offsets are in a range. */
void links_add_batch_trouble(Links *links, const Batch *batch, Verdict verdict, uint64_t from, uint64_t to);
/* Tells the listener of the troubles that are new. */
void links_report_troubles(Links *links);
/* Links a process again where need be, or everywhere. Gives 0 or the last error. */
int links_update_process(Links *links, const LinkedProcess *process, bool anew);
/* Starts or stops the timer, as there are links or none. */
void links_schedule_audit(Links *links);
/* A LeaseListener. */
void links_note_file_state(void *data, Image *image);
