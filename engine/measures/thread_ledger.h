/*
 * Turns successive records of threads into rows. A thread's time between two records is running or waiting
 * for a CPU as far as the scheduler says, and blocked for the rest. Blocked time goes to its next sampled
 * stack.
 */
#pragma once

#include "bpf/shared_profiles.h"
#include "engine/results/snapshot.h"

typedef struct ThreadLedger ThreadLedger;

ThreadLedger *thread_ledger_new(Store *store);
void thread_ledger_free(ThreadLedger *ledger);

/* Forgets the threads, but not their rows. One that started earlier counts from its next record. */
void thread_ledger_restart(ThreadLedger *ledger, uint64_t now_ns);
/* `sample` is the thread's stack at that moment, or NULL. */
void thread_ledger_note(ThreadLedger *ledger, const struct thread_record *record, const Path *sample);
void thread_ledger_note_exit(ThreadLedger *ledger, const struct thread_record *record);
/* Those with the most blocked time that has no stack yet. True if one of them has never had a sample. */
bool thread_ledger_choose(ThreadLedger *ledger, struct wanted_threads *wanted);
/* Appends the rows since the last call, and forgets the threads that have had no record since `alive_ns`. */
void thread_ledger_take_rows(ThreadLedger *ledger, uint64_t alive_ns, GArray *rows);
/* The bytes of a living thread's name, given as the store's text; NULL if none has it. */
const union task_name *thread_ledger_find_name(const ThreadLedger *ledger, const char *name);
