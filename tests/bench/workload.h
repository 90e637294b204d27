/* Drives a private copy of the fixture `timed` under a tracer, and compares several such in alternate rounds.
 */
#pragma once

#include "tests/bench/bench.h"

typedef struct {
	Child *process;
	const char *path;
	const char *libc; /* its own copy */
	int threads;
	int rounds;
	int64_t done;        /* calls or allocations so far, in all threads */
	Samples nanoseconds; /* for one, in each round */
	Child *tracer;
	double start_ms; /* from starting the tracer until it traced */
} Workload;

/* The program is a fixture's name or a path. `runner` is NULL, or a command to run it under. */
Workload *workload_start(const char *program, const char *const *runner);
/* Starts a round. Work and rate are as the fixture describes them. */
void workload_order(Workload *workload, char work, long count, long rate);
/* Waits for that round, and gives its nanoseconds. */
double workload_await(Workload *workload);

#define workload_trace(workload, ...) workload_trace_argv(workload, ARGV(__VA_ARGS__))
void workload_trace_argv(Workload *workload, const char *const *arguments);
/* Traces it with $BPFTRACE. In the script, BINARY and LIBC stand for the paths. */
void workload_trace_with_peer(Workload *workload, const char *script);
const char *peer_version(void);
/* Whether the peer can unwind by DWARF; older ones have only frame pointers. */
bool peer_has_dwarf_stacks(void);
/* Stops the peer, and sums the first group of every match in its output. */
int64_t peer_stop_and_sum(Workload *workload, const char *pattern);

/* Gives each of the NULL-terminated workloads a round in turn, so that noise falls on all alike. */
void workloads_alternate(Workload *const *workloads, char work, long count, int rounds);
#define WORKLOADS(...) ((Workload *const[]){__VA_ARGS__, NULL})
/* The median nanoseconds that tracing adds to one call. */
double added_ns(Workload *traced, Workload *plain);
/* The ratio of what two tracers add, and in brackets its 10th to 90th percentile over the rounds. */
const char *added_ratio_text(Workload *one, Workload *other, Workload *plain);
