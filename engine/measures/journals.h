/* Has threads keep journals while any probe explains its calls, and takes in those that are sent. */
#pragma once

#include "engine/attach/probe_table.h"
#include "engine/measures/journal_reading.h"

typedef struct Journals Journals;

typedef struct {
	Programs *programs;
	Spaces *spaces;
	ProfileRun *sampler;
	JournalReader reader;
} JournalsOptions;

Journals *journals_new(JournalsOptions options);
void journals_free(Journals *journals);

/* For an arming with MEASURE_EXPLAIN. It notes what the explanations will lack. */
bool journals_prepare(Journals *journals, const TracedProbe *probe, Arming *arming, GError **error);
/* Stops what no probe needs any more. Call when those have changed. */
void journals_follow_probes(Journals *journals);

/* The journal that came before a slow call, which is then the caller's; NULL if none did. */
SentJournal *journals_take(Journals *journals, const struct event_record *call);
/* Drops those up to a time, whose slow calls were lost. */
void journals_drop_until(Journals *journals, uint64_t time_ns);
/* The caller owns a reference. */
const Explanation *journals_explain(const Journals *journals, const SentJournal *sent,
                                    const TracedProbe *probe, const SlowCall *call);
