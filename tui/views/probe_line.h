/* Draws the rows of the Probes view. */
#pragma once

#include "tui/core/view.h"
#include "tui/views/probe_rows.h"

void probe_line_set_columns(const Pane *pane, const CpuShares *shares, Table *table);
void probe_line_draw(const Pane *pane, const CpuShares *shares, const ProbeRow *listed, const TableRow *row);
