/* What happened within one call: how its time was split, and each wait, sample and call on the way. */
#pragma once

#include "engine/results/timeline.h"

typedef enum {
	SLICE_CALL,
	SLICE_SYSCALL,
	SLICE_BLOCKED,
	SLICE_WAITING, /* for a CPU */
	SLICE_SAMPLE,
	SLICE_KINDS,
} SliceKind;

/* Calls that lie deeper are listed at this depth. */
#define SLICES_DEEPEST 200

/* One stretch of an explained call. A sample's has no length. Its text belongs to the store. */
typedef struct {
	SliceKind kind;
	uint64_t start_ns; /* since the explained call began */
	uint64_t duration_ns;
	const char *name; /* a call's or a system call's; of a thread that had the CPU meanwhile, if any did */
	const Path *path; /* of a wait or a sample; a blocked one's has its waker, if that is known */
	const char *spec; /* these three of a call */
	Event call;
	bool is_origin;       /* of the explained call's error */
	int64_t result;       /* of a system call */
	uint32_t tid;         /* of the thread that had the CPU */
	uint32_t summed;      /* if not 0, it stands for so many brief ones from its start on, and its duration is
	                         their sum */
	uint32_t errors;      /* among those */
	uint32_t descendants; /* how many of the slices after it lie within it */
} Slice;

/* What found no room. The time of such waits is in the split all the same. */
typedef struct {
	uint64_t calls;
	uint64_t syscalls;
	uint64_t waits;
	uint64_t samples;
} Cuts;

/* Immutable once it is finished, and reference-counted. It keeps its slices' paths. */
typedef struct {
	uint64_t running_ns; /* these four add up to the call's duration */
	uint64_t waiting_ns;
	uint64_t blocked_ns;
	uint64_t unsplit_ns; /* a goroutine's, or that of a call which changed threads */
	uint64_t minor_faults;
	uint64_t major_faults;
	uint32_t sample_hz;     /* 0 if no samples were taken */
	bool has_passed;        /* it was kept for passing a condition */
	bool origin_may_be_cut; /* among the calls that were cut */
	Cuts cut;
	const char *note; /* what else it does not cover; or NULL */
	GArray *slices;   /* Slice, by start, each before those within it; then the sums */
} Explanation;

Explanation *explanation_new(void);
/* Both take NULL. */
const Explanation *explanation_ref(const Explanation *explanation);
void explanation_unref(const Explanation *explanation);

/* In any order. A call's values are copied. */
void explanation_add(Explanation *explanation, const Slice *slice);
/* Puts the slices in order, and finds which lie within which. */
void explanation_finish(Explanation *explanation);

const Slice *explanation_slice(const Explanation *explanation, guint index);
/* NULL if no call is marked. */
const Slice *explanation_origin(const Explanation *explanation);
bool slice_has_failed(const Slice *slice);
/* How many waits, samples or calls it stands for. */
uint32_t slice_count(const Slice *slice);

/* The slices of one kind that have the same name, stack and waker. */
typedef struct {
	GPtrArray *slices; /* by start */
	uint64_t count;
	uint64_t sum_ns;
} SliceSum;

/* An array of SliceSum, longest first, which releases theirs. */
GArray *explanation_sums(const Explanation *explanation, SliceKind kind);
