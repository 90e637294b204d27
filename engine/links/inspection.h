/*
 * Checks a site against a process. A probe is chosen from the file, but it acts on whatever the process has
 * in memory, and a link that the kernel accepted does not mean that a breakpoint is in.
 */
#pragma once

#include "engine/target/scope.h"

/* An instruction to be probed, with all that the file says about it. */
typedef struct {
	Image *image;
	uint64_t address;
	uint64_t offset; /* in the file */
	uint64_t function;
	uint64_t semaphore; /* these two are 0 without one */
	uint64_t semaphore_offset;
	uint8_t length;
	bool is_call;
	bool semaphore_needs_loader; /* until the file is relocated, the kernel would raise another word */
} ProbedCode;

/* NULL, or why no process can have a probe there. */
const char *probed_code_describe(ProbedCode *code, Image *image, uint64_t address, uint64_t semaphore);

/* Where a file is loaded more than once, or a link is for every process, the latest in this list counts. */
typedef enum {
	FINDING_NOT_LOADED,
	FINDING_BREAKPOINT,
	FINDING_NO_BREAKPOINT,
	FINDING_SEMAPHORE_DOWN,

	/* The kernel puts no breakpoint there. */
	FINDING_WRITABLE,
	FINDING_SHARED,
	FINDING_MOVED,

	/* A link has to wait. */
	FINDING_LOADING,
	FINDING_MAY_COPY,
	FINDING_FILE_OPEN_FOR_WRITING,

	/* A link would harm the process. */
	FINDING_NEEDS_PROCESS,
	FINDING_MAY_COPY_ANY_TIME,
	FINDING_SHADOW_STACK,
	FINDING_FOREIGN_BREAKPOINT,
	FINDING_PATCHED,
	FINDING_FILE_OVERWRITTEN,

	/* These are drawn from what happens over time. */
	FINDING_BREAKPOINT_LOST,
	FINDING_MADE_WRITABLE,
	FINDING_LINK_REFUSED,
	FINDINGS,
} Finding;

bool finding_is_temporary(Finding finding);
bool finding_bars_link(Finding finding);
/* A clause for the user; NULL if nothing is wrong. The caller frees it. */
char *finding_describe(Finding finding, uint32_t pid);

#define EVERY_PROCESS 0

/* A process that has links. */
typedef struct {
	uint32_t pid;
	uint32_t anchor;      /* the live thread by which the kernel recognises it */
	bool is_held;         /* still a copy of probetop, about to run the target's executable */
	bool is_paused;       /* stopped while it loads its files */
	uint64_t executed_ns; /* when it was last seen to exec; 0 if never */
} LinkedProcess;

/* One moment's view of a process. */
typedef struct Inspection Inspection;

Inspection *inspection_new(const Scope *scope, const LinkedProcess *process);
void inspection_free(Inspection *inspection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Inspection, inspection_free)
/* Makes it look again, after links have changed. */
void inspection_renew(Inspection *inspection);

/* Whether the process's memory cannot be seen, as after its exit. */
bool inspection_is_blind(Inspection *inspection);

typedef struct {
	Finding finding;
	uint32_t pid; /* in which it was made */
} Verdict;

/*
 * `may_be_ours`: some link of probetop's is or lately was on that instruction. If such a breakpoint has been
 * copied to where the kernel does not know it, this also takes it out of the copy.
 */
Verdict inspection_judge(Inspection *inspection, const ProbedCode *code, bool may_be_ours);
