/* Turns the entries that the kernel side has sent for one call into its explanation. */
#pragma once

#include "engine/attach/probe_table.h"
#include "engine/measures/wakers.h"

typedef struct {
	struct explanation_record head;
	uint32_t sample_hz;
	GPtrArray *entries; /* struct journal_entry, each as long as its kind needs */
} SentJournal;

SentJournal *sent_journal_new(const struct explanation_record *head, uint32_t sample_hz);
/* It takes NULL. */
void sent_journal_free(SentJournal *sent);

typedef struct {
	const ProbeTable *probes;
	Plans *plans;
	Wakers wakers;
} JournalReader;

/* It decodes events, so the call's own must be a copy. The caller owns a reference. */
const Explanation *sent_journal_read(const JournalReader *reader, const SentJournal *sent,
                                     const TracedProbe *probe, const SlowCall *call);

/* False for a call that lies within one system call. */
bool can_make_syscalls(PointKind kind, const Spec *spec);
