/* The prompt's earlier lines, kept in the user's state folder from one run to the next. */
#pragma once

/* Until this is called, lines are remembered for this run only. */
void prompt_history_load(void);
void prompt_history_remember(const char *line);
