/* Events in time order. One thread appends to a log; a Timeline is an immutable view of what it held. */
#pragma once

#include "engine/results/store.h"

#define TIMELINE_CAPACITY 1000000

typedef enum {
	EVENT_INSTANT,    /* no return was looked for */
	EVENT_RETURNED,   /* a whole call, stamped at its return */
	EVENT_UNFINISHED, /* a call that never returned, stamped at its entry */
	EVENT_NO_ENTRY,   /* the return of a call that was already running */
} EventKind;

typedef struct {
	uint64_t time_ns;
	uint64_t duration_ns; /* for EVENT_RETURNED */
	uint32_t pid;
	uint32_t tid;
	uint16_t cpu;
	uint8_t kind; /* EventKind */
	uint8_t argument_count;
	uint32_t details_size; /* of what follows the arguments: see event_values.h; 0 if nothing does */
	const char *comm;      /* in the store */
	const char *probe;     /* its name, in the store */
	const char *arguments; /* "name\0value\0" for each */
	const char *result;    /* NULL if there is none */
	const char *group; /* its key's JSON, if the probe is grouped and the key could be read; otherwise NULL */
} Event;

/* Reads the argument at *cursor, which starts at event->arguments, and moves on. */
void event_next_argument(const char **cursor, const char **name, const char **value);
/* The bytes that its arguments and their details take up. */
size_t event_arguments_size(const Event *event);

/* When a call that returned began; for any other event, its time. */
uint64_t event_start_ns(const Event *event);

/* A copy with its own arguments, result and group, which event_clear() frees. */
Event event_copy(const Event *event);
void event_clear(Event *event);

typedef struct TimelineLog TimelineLog;
typedef struct Timeline Timeline;

TimelineLog *timeline_log_new(void);
/* One that goes on from a log which had evicted so many. */
TimelineLog *timeline_log_new_after(uint64_t evicted);
void timeline_log_free(TimelineLog *log);
/* Copies the event with its arguments and result. Beyond the capacity the oldest is evicted. */
void timeline_log_append(TimelineLog *log, const Event *event);
/* Costs a reference for every few thousand events. The view may outlive the log. */
Timeline *timeline_log_view(TimelineLog *log);
/* The same, and frees the log. */
Timeline *timeline_log_close(TimelineLog *log);

/* A copy of the events that are wanted, which says that so many were evicted. NULL for NULL. */
Timeline *timeline_filter(const Timeline *timeline, bool (*is_wanted)(const Event *event, const void *data),
                          const void *data, uint64_t evicted);
void timeline_free(Timeline *timeline);
/* NULL is an empty timeline. */
size_t timeline_length(const Timeline *timeline);
/* Added to an index, it numbers an event the same in every view of one log. */
uint64_t timeline_evicted(const Timeline *timeline);
const Event *timeline_at(const Timeline *timeline, size_t index);
/* Pointers to its Events by time. The log holds a call that never returned from when that became known. */
GPtrArray *timeline_sorted(const Timeline *timeline);
