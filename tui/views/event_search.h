/*
 * The events that a filter matches. A million of them take too long for one keystroke, so the search goes on
 * in short steps, from the newest back, and takes in new events as they come. Events are known by their
 * numbers: the index in a timeline plus what that has evicted.
 */
#pragma once

#include "engine/results/timeline.h"
#include "tui/screen/filter.h"

typedef struct EventSearch EventSearch;

EventSearch *event_search_new(const char *text, const Timeline *timeline);
void event_search_free(EventSearch *search);

const char *event_search_text(const EventSearch *search);
/* Takes one step through a later view of the same log. True once nothing is left to look at. */
bool event_search_step(EventSearch *search, const Timeline *timeline);

size_t event_search_count(const EventSearch *search);
/* The number of a match, oldest first. */
uint64_t event_search_at(const EventSearch *search, size_t index);
/* How many matches come before that number. */
size_t event_search_position(const EventSearch *search, uint64_t number);
