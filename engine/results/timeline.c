#include "engine/results/timeline.h"

#define BLOCK_EVENTS 4096

/* Only ever appended to, so a view can read its own part of a block while the log fills the rest. */
typedef struct {
	GStringChunk *text;
	Event events[BLOCK_EVENTS];
} Block;

struct Timeline {
	GPtrArray *blocks; /* from the one that holds the oldest event */
	uint64_t evicted;
	size_t length;
};

struct TimelineLog {
	Timeline held;
};

void event_next_argument(const char **cursor, const char **name, const char **value)
{
	*name = *cursor;
	*value = *name + strlen(*name) + 1;
	*cursor = *value + strlen(*value) + 1;
}

uint64_t event_start_ns(const Event *event)
{
	return event->time_ns - (event->kind == EVENT_RETURNED ? MIN(event->duration_ns, event->time_ns) : 0);
}

Event event_copy(const Event *event)
{
	Event copy = *event;
	size_t size = event_arguments_size(event);

	copy.arguments = size ? g_memdup2(event->arguments, size) : g_strdup("");
	copy.result = g_strdup(event->result);
	copy.group = g_strdup(event->group);
	return copy;
}

void event_clear(Event *event)
{
	g_free((char *)event->arguments);
	g_free((char *)event->result);
	g_free((char *)event->group);
}

size_t event_arguments_size(const Event *event)
{
	const char *cursor = event->arguments;
	const char *name;
	const char *value;

	for (unsigned i = 0; i < event->argument_count; i++)
		event_next_argument(&cursor, &name, &value);
	return (size_t)(cursor - event->arguments) + event->details_size;
}

static void block_clear(void *block)
{
	g_string_chunk_free(((Block *)block)->text);
}

static void block_unref(void *block)
{
	g_atomic_rc_box_release_full(block, block_clear);
}

static void *block_ref(const void *block, G_GNUC_UNUSED void *unused)
{
	return g_atomic_rc_box_acquire((void *)block);
}

TimelineLog *timeline_log_new(void)
{
	TimelineLog *log = g_new0(TimelineLog, 1);

	log->held.blocks = g_ptr_array_new_with_free_func(block_unref);
	return log;
}

TimelineLog *timeline_log_new_after(uint64_t evicted)
{
	TimelineLog *log = timeline_log_new();

	log->held.evicted = evicted;
	return log;
}

void timeline_log_free(TimelineLog *log)
{
	if (log)
		g_ptr_array_unref(log->held.blocks);
	g_free(log);
}

void timeline_log_append(TimelineLog *log, const Event *event)
{
	Timeline *held = &log->held;
	size_t slot = (held->evicted + held->length) % BLOCK_EVENTS;

	if (slot == 0 || !held->length) {
		Block *fresh = g_atomic_rc_box_new(Block);

		fresh->text = g_string_chunk_new(16384);
		g_ptr_array_add(held->blocks, fresh);
	}

	Block *block = held->blocks->pdata[held->blocks->len - 1];
	Event *kept = &block->events[slot];
	size_t size = event_arguments_size(event);

	*kept = *event;
	kept->arguments = size ? g_string_chunk_insert_len(block->text, event->arguments, (gssize)size) : "";
	kept->group = event->group ? g_string_chunk_insert(block->text, event->group) : NULL;
	kept->result = event->result ? g_string_chunk_insert(block->text, event->result) : NULL;

	if (held->length < TIMELINE_CAPACITY)
		held->length++;
	else if (++held->evicted % BLOCK_EVENTS == 0)
		g_ptr_array_remove_index(held->blocks, 0);
}

Timeline *timeline_log_view(TimelineLog *log)
{
	Timeline *view = g_memdup2(&log->held, sizeof *view);

	view->blocks = g_ptr_array_copy(log->held.blocks, block_ref, NULL);
	return view;
}

Timeline *timeline_log_close(TimelineLog *log)
{
	Timeline *view = timeline_log_view(log);

	timeline_log_free(log);
	return view;
}

void timeline_free(Timeline *timeline)
{
	if (timeline)
		g_ptr_array_unref(timeline->blocks);
	g_free(timeline);
}

size_t timeline_length(const Timeline *timeline)
{
	return timeline ? timeline->length : 0;
}

uint64_t timeline_evicted(const Timeline *timeline)
{
	return timeline ? timeline->evicted : 0;
}

const Event *timeline_at(const Timeline *timeline, size_t index)
{
	size_t position = timeline->evicted % BLOCK_EVENTS + index;
	const Block *block = timeline->blocks->pdata[position / BLOCK_EVENTS];

	return &block->events[position % BLOCK_EVENTS];
}

Timeline *timeline_filter(const Timeline *timeline, bool (*is_wanted)(const Event *event, const void *data),
                          const void *data, uint64_t evicted)
{
	if (!timeline)
		return NULL;

	TimelineLog *log = timeline_log_new_after(evicted);

	for (size_t i = 0; i < timeline->length; i++)
		if (is_wanted(timeline_at(timeline, i), data))
			timeline_log_append(log, timeline_at(timeline, i));
	return timeline_log_close(log);
}

static int compare_times(const void *left, const void *right)
{
	const Event *a = *(const Event *const *)left;
	const Event *b = *(const Event *const *)right;

	return (a->time_ns > b->time_ns) - (a->time_ns < b->time_ns);
}

GPtrArray *timeline_sorted(const Timeline *timeline)
{
	GPtrArray *events = g_ptr_array_sized_new((guint)timeline_length(timeline));

	for (size_t i = 0; i < timeline_length(timeline); i++)
		g_ptr_array_add(events, (void *)timeline_at(timeline, i));
	g_ptr_array_sort(events, compare_times);
	return events;
}
