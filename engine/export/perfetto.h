/* The timeline as trace-event JSON, which Perfetto and chrome://tracing open. */
#pragma once

#include "engine/results/snapshot.h"

#include <stdio.h>

void perfetto_write(const Snapshot *snapshot, FILE *out);
