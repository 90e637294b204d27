/* The prompt's earlier lines, kept in the user's state folder from one run to the next. */
#pragma once

/* Until this is called, lines are remembered for this run only. */
void history_load(void);
void history_remember(const char *line);
