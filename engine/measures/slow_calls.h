/* Takes in the calls that the kernel side finds to be among a probe's slowest of the current interval. */
#pragma once

#include "engine/attach/plans.h"
#include "engine/measures/journals.h"
#include "engine/results/recorder.h"
#include "engine/stacks/stack_table.h"

typedef struct SlowCallReader SlowCallReader;

SlowCallReader *slow_call_reader_new(Programs *programs, ProbeTable *probes, Plans *plans, StackTable *stacks,
                                     Journals *journals, Store *store);
void slow_call_reader_free(SlowCallReader *reader);

/* After the tallies have been read: hands over the calls that returned within the draft's time. */
void slow_call_reader_read(SlowCallReader *reader, Draft *draft);
void slow_call_reader_clear(SlowCallReader *reader);
