/* An explained call, its slices and its wakers in words. The caller frees what these give. */
#pragma once

#include "engine/results/waterfall.h"

/* Where its error came from or, failing that, where its time went: "212ms of 242ms blocked in fsync under f".
 */
char *explanation_sentence(const SlowCall *call);
/* Its faults, system calls and samples, counted. */
char *explanation_counts(const Explanation *explanation);
/* What it does not cover; NULL if there is nothing to say. */
char *explanation_shortfalls(const Explanation *explanation);

/* "holder in release_ledger", "a timer" or "an interrupt in handler"; for NULL, that it is unknown. */
char *waker_words(const Path *waker);
/* What a row stands for, without a call's values. */
char *waterfall_label(const WaterfallRow *row);
