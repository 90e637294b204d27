/*
 * Functions seen from within, as snapshots carry them: their lines, their calls and where their time goes.
 * Text belongs to the store.
 */
#pragma once

#include "engine/results/rows.h"

/* Time on the wall. What is neither waiting, blocked nor unsplit was spent running. */
typedef struct {
	uint64_t count;      /* of calls that came back */
	uint64_t unfinished; /* of those that have not: unwound, still running, or with no visible return */
	uint64_t sum_ns;
	uint64_t waiting_ns; /* for a CPU */
	uint64_t blocked_ns;
	uint64_t unsplit_ns; /* a goroutine's, or a coroutine's that changed threads */
	uint64_t probes_ns;  /* the part of the sum that the probes themselves took, as far as that is known */
	uint64_t max_ns;     /* of one call, without that part; 0 if unknown */
} Spent;

typedef enum {
	CALL_DIRECT,
	CALL_PLT,
	CALL_INDIRECT,
} CallKind;

/* One line's calls of one function or, where lines are unknown, one instruction's. */
typedef struct {
	const char *callee; /* never NULL; UNSEEN_CALLEE until an indirect call has been seen */
	const char *module; /* the callee's; NULL if unknown */
	const char *spec;   /* the callee's; NULL if nothing can attach to it */
	const char *via;    /* the inlined function that makes the call; or NULL */
	const char *file;   /* NULL if unknown */
	uint32_t line;
	uint64_t address; /* of its first instruction */
	CallKind kind;
	bool is_tail;
	const char *note; /* why it is not timed; or NULL */
	Spent total;
	Spent recent;
} Call;

#define UNSEEN_CALLEE "(indirect)"

/* A function or, below the first level, only its calls that come down one chain. */
typedef struct {
	uint32_t id;           /* from 1; 0 if it is only being read, not timed */
	uint32_t parent;       /* the id of the level above; 0 for the first */
	uint64_t call_address; /* the Call there that leads here has this address, and this level's spec */
	bool is_live;

	const char *name;
	const char *spec;
	const char *module;
	const char *file; /* NULL if unknown */
	uint32_t first_line;
	uint32_t last_line;
	GArray *lines;           /* uint32_t, rising: those that can be probed; or NULL */
	const char *line_prefix; /* with a line's number after it, that line's spec; or NULL */
	uint64_t built_ns;       /* when the binary was last modified, since 1970; 0 if unknown */
	bool source_is_newer;    /* than that, going by the file at the path that it was built from */
	const char *note;        /* what its figures do not cover; or NULL */

	GArray *calls; /* Call, by address and then by callee; or NULL */
	Spent self;    /* between its calls; the counts are those of the function itself */
	Spent recent_self;
	GArray *blocked; /* Stack: waits, and their nanoseconds as the weight; or NULL */
} Level;

extern const char *const call_kind_words[];

/* An array of Level that holds one reference on each of their containers. */
GArray *levels_new(void);
/* A copy with its own reference on each container. */
Level level_share(const Level *level);
void level_clear(Level *level);
/* Levels whose figures can be changed, since each has a copy of its calls. */
GArray *levels_copy(const GArray *levels);
/* Named by the chain of calls that leads to it, so that it is the same in every run. */
Owner level_owner(const GArray *levels, const Level *level);

/* The level that a call of `parent` leads down to; NULL if it has not been entered. */
const Level *levels_find_below(const GArray *levels, const Level *parent, const Call *call);
/* Its self time with that of its calls, and its own counts. */
Spent level_whole(const Level *level, bool recent);

/* Leaves one Call for each site and callee, in their fixed order. It takes NULL. */
void calls_coalesce(GArray *calls);

void spent_add(Spent *sum, const Spent *more);
uint64_t spent_running_ns(const Spent *spent);
/* The sum without the probes' own time, which is what shares go by. */
uint64_t spent_net_ns(const Spent *spent);
/* Whether the probes took so much of the sum that what is left is only a rough figure. */
bool spent_is_rough(const Spent *spent);
/* The same figures with the probes' time taken out of the running, or else of the unsplit, part. */
Spent spent_without_probes(const Spent *spent);
