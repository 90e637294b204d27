/* The line at the bottom, edited by readline while the screen goes on updating. There is only ever one. */
#pragma once

#include "tui/core/state.h"
#include "tui/screen/keys.h"
#include "tui/screen/pen.h"

typedef struct Prompt Prompt;

typedef enum {
	PROMPT_CLOSED,
	PROMPT_COMMAND,
	PROMPT_SEARCH, /* filters the active pane with every key */
} PromptKind;

Prompt *prompt_new(Console *console);
void prompt_free(Prompt *prompt);

/* Starts with this text already typed. */
void prompt_open(Prompt *prompt, PromptKind kind, const char *text);
PromptKind prompt_kind(const Prompt *prompt);
void prompt_feed(Prompt *prompt, const Input *input);

/* Draws on the last line of the area, with completions above it. Returns the cursor's column. */
int prompt_draw(Prompt *prompt, Area area);
