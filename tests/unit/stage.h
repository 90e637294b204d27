/* The console without a terminal or a kernel: made-up snapshots in, keys pressed, the screen read back. */
#pragma once

#include "tests/support/support.h"
#include "tui/wiring.h"

/* Lasts until the test ends. It has no engine, so it refuses the commands that trace. */
Console *stage_console(int columns, int rows);
void stage_resize(Console *console, int columns, int rows);
/* Presses keys by the names that `bind` knows, between spaces; 'text' in single quotes is typed. */
void stage_press(Console *console, const char *keys);
void stage_click(Console *console, const char *text_on_screen);
const char *stage_screen(Console *console);
/* The selected row of the pane that has the focus. */
const char *stage_selected_row(Console *console);

/* Of a running process, with no probes and no points. */
Snapshot *stage_snapshot(void);
/* Gives the console a reference, so the snapshot must not be changed afterwards. */
void stage_publish(Console *console, Snapshot *snapshot);
/* Adds a module of functions, whose specs are MODULE:NAME. */
PointList *stage_module(Snapshot *snapshot, const char *module, const char *const *names);
/* An attached probe on a function of the module "server". It moves when another is added. */
Probe *stage_probe(Snapshot *snapshot, const char *name);
/* "leaf:12<caller:30<main", innermost first. A name that ends in ~ is inlined; a last "?" cuts the path. */
const Path *stage_path(Snapshot *snapshot, const char *frames);
/* Adds to the probe's hits too. */
void stage_stack(Snapshot *snapshot, Probe *probe, const char *frames, uint64_t count, int64_t recent);
