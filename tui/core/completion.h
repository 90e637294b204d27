/*
 * Collects the ways in which a line that is being typed could go on. Each part of a spec is completed: points
 * (also after `..` and `in(`), values (also after `by`, `on` and `if`), members, formats and constants.
 */
#pragma once

#include "tui/core/state.h"

typedef struct {
	/* From the start of what is being completed to the cursor. Move it on to complete only the end. */
	const char *word;
	GPtrArray *candidates; /* the first few hundred, to replace the word */
	size_t count;          /* of all of them */
	GString *common;       /* what all of them start with */
	Ticket awaited;        /* if not 0, there will be more once the engine has done this */
} Completion;

void completion_init(Completion *completion, const char *line);
void completion_clear(Completion *completion);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Completion, completion_clear)

/* Ignored unless it starts with the word. The ending, such as a space, follows it. */
void completion_offer(Completion *completion, const char *text, const char *ending);
/* Offers the small-letter words of a text such as "[on|off]". */
void completion_offer_choices(Completion *completion, const char *choices);
/* Whether the word is more than one, and so whether the first is finished. */
bool completion_has_more_words(const Completion *completion);

void complete_point(Console *console, Completion *completion);
/* The last word, as a value or in a condition at the point with that spec or name. */
void complete_value(Console *console, const char *spec, Completion *completion);
/* The same among the values to group by. */
void complete_key(Console *console, const char *spec, Completion *completion);
/* For a spec whose first word is finished. */
void complete_after_point(Console *console, Completion *completion);
void complete_probe(Console *console, Completion *completion);
void complete_path(Console *console, Completion *completion);
