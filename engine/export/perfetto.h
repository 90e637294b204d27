/* The timeline as trace-event JSON, which Perfetto and chrome://tracing open. */
#pragma once

#include "engine/results/snapshot.h"

#include <stdio.h>

void perfetto_write(const Snapshot *snapshot, FILE *out);
/* Whether there are neither events nor explained calls. */
bool perfetto_has_nothing(const Snapshot *snapshot);
