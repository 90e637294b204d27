/*
 * Collects events from the kernel side into the timeline, in time order.
 *
 * Their ring is polled, because a wake-up would cost the target more than the event.
 */
#pragma once

#include "engine/attach/probe_table.h"
#include "engine/client/notices.h"

typedef struct Events Events;

Events *events_new(GMainContext *context, Programs *programs, const ProbeTable *probes, Plans *plans,
                   Notices *notices);
void events_free(Events *events);

/* Makes the ring, which takes memory, if there is none yet. */
bool events_start(Events *events, GError **error);

/* For an event that the engine has found itself. It is copied. */
void events_add(Events *events, const struct event_record *record, size_t size);
/* Takes in all that has happened, without waiting for stragglers. */
void events_flush(Events *events);
/* Keeps the events so far apart and begins a new timeline, or drops that and goes on with the former one. */
void events_set_aside(Events *events, bool aside);
void events_clear(Events *events);

/* NULL if events were never asked for. */
Timeline *events_publish(Events *events);
