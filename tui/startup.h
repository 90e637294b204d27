/* Turns the command line into an engine and its first requests, for the console and for batch mode. */
#pragma once

#include "tui/options.h"

/* The console's engine browses, and captures a command's output. Asks for the target and every probe. */
Engine *startup_engine(const Options *options, bool for_console, Ticket *attached);

/* Whether anything is measured from the start, so that a held command need not wait for a key. */
bool startup_measures_anything(const Options *options);
bool startup_records_events(const Options *options);
/* A bit for each GraphKind that is measured from the start. */
unsigned startup_graphs(const Options *options);
/* Such a command is only held, and must not be run without the user's word. */
bool startup_command_is_from_file(const Options *options);
