#include "engine/measures/events.h"

#include <errno.h>
#include <unistd.h>

#include "engine/programs/ring.h"
#include "engine/system/loop.h"
#include "symbols/error.h"

#define RING_BYTES (16 << 20)
#define POLL_NS (25 * NS_PER_MS)
/* A thread can be preempted between taking the time and writing its event. */
#define REORDER_WINDOW_NS (100 * NS_PER_MS)

typedef struct {
	uint64_t time_ns;
	struct event_record *record;
} Waiting;

struct Events {
	GMainContext *context;
	Programs *programs;
	const ProbeTable *probes;
	Plans *plans;
	Notices *notices;
	int ring_fd;
	Ring *ring; /* NULL in the basic tier, whose handlers hand events over themselves */
	GSource *poll;
	GArray *waiting; /* by time */
	TimelineLog *log;
	TimelineLog *aside; /* or NULL */
};

static void waiting_clear(void *waiting)
{
	g_free(((Waiting *)waiting)->record);
}

Events *events_new(GMainContext *context, Programs *programs, const ProbeTable *probes, Plans *plans,
                   Notices *notices)
{
	Events *events = g_new(Events, 1);

	*events = (Events){
		.context = context,
		.programs = programs,
		.probes = probes,
		.plans = plans,
		.notices = notices,
		.ring_fd = -1,
		.waiting = g_array_new(FALSE, FALSE, sizeof(Waiting)),
	};
	g_array_set_clear_func(events->waiting, waiting_clear);
	return events;
}

void events_free(Events *events)
{
	if (!events)
		return;
	loop_cancel(&events->poll);
	programs_on_record(events->programs, RECORD_EVENT, NULL, NULL);
	ring_free(events->ring);
	if (events->ring_fd >= 0)
		close(events->ring_fd);
	g_array_unref(events->waiting);
	g_clear_pointer(&events->log, timeline_log_free);
	g_clear_pointer(&events->aside, timeline_log_free);
	g_free(events);
}

void events_add(Events *events, const struct event_record *record, size_t size)
{
	Waiting added = {.time_ns = record->time_ns, .record = g_memdup2(record, size)};
	guint place = events->waiting->len;

	while (place > 0 && g_array_index(events->waiting, Waiting, place - 1).time_ns > added.time_ns)
		place--;
	g_array_insert_val(events->waiting, place, added);
}

static void on_record(void *events, const void *record, size_t size)
{
	events_add(events, record, size);
}

static void drain(const Events *events)
{
	if (events->ring)
		ring_drain(events->ring);
	programs_replay(events->programs, REPLAY_SO_FAR);
}

static void take_in(Events *events, uint64_t until_ns)
{
	guint taken = 0;

	drain(events);
	for (; taken < events->waiting->len; taken++) {
		const Waiting *waiting = &g_array_index(events->waiting, Waiting, taken);
		const TracedProbe *probe = probe_table_get(events->probes, waiting->record->hook.probe);
		Event event;

		if (waiting->time_ns > until_ns)
			break;
		if (!probe)
			continue;
		plans_decode(events->plans, &probe->shown, waiting->record, &event);
		timeline_log_append(events->log, &event);
	}
	if (taken == 0)
		return;
	g_array_remove_range(events->waiting, 0, taken);
	notices_announce(events->notices, NEWS_STREAMING);
}

static void on_poll(void *events)
{
	take_in(events, loop_now_ns() - REORDER_WINDOW_NS);
}

static bool open_ring(Events *events)
{
	if (events->ring_fd < 0)
		events->ring_fd = bpf_map_create(BPF_MAP_TYPE_RINGBUF, "events", 0, 0, RING_BYTES, NULL);
	if (events->ring_fd >= 0 && map_update(programs_map(events->programs, "event_ring"), &(uint32_t){0},
	                                       &events->ring_fd, BPF_ANY) == 0)
		events->ring = ring_new(events->ring_fd, on_record, events);
	return events->ring;
}

bool events_start(Events *events, GError **error)
{
	if (events->log)
		return true;
	if (programs_are_replayed(events->programs))
		programs_on_record(events->programs, RECORD_EVENT, on_record, events);
	else if (!open_ring(events))
		return refuse(error, ERROR_FAILED, "the kernel gave no ring for events: %s", g_strerror(errno));
	events->log = timeline_log_new();
	events->poll = loop_every(events->context, POLL_NS, on_poll, events);
	return true;
}

void events_flush(Events *events)
{
	if (events->log)
		take_in(events, UINT64_MAX);
}

void events_set_aside(Events *events, bool aside)
{
	if (!events->log)
		return;
	events_flush(events);
	if (aside)
		events->aside = events->log;
	else
		timeline_log_free(events->log);
	events->log = aside || !events->aside ? timeline_log_new() : g_steal_pointer(&events->aside);
}

void events_clear(Events *events)
{
	g_clear_pointer(&events->aside, timeline_log_free);
	if (!events->log)
		return;
	drain(events);
	g_array_set_size(events->waiting, 0);
	timeline_log_free(events->log);
	events->log = timeline_log_new();
}

Timeline *events_publish(Events *events)
{
	return events->log ? timeline_log_view(events->log) : NULL;
}
