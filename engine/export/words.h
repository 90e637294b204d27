/* The names that reports and session files give to kinds and states. Each list is NULL-terminated. */
#pragma once

#include "engine/snapshot.h"

extern const char *const target_kind_words[];
extern const char *const probe_state_words[];
/* By the number of the measure's bit. */
extern const char *const measure_words[];

/* A sentence for each way in which the results fall short of all that happened; empty if they do not. */
GStrv words_for_shortfalls(const Snapshot *snapshot);
