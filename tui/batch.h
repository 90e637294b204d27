/* Tracing without a screen: attach, wait for the end, write a report. */
#pragma once

#include "tui/options.h"
#include "tui/status.h"

ExitStatus batch_run(const Options *options);
