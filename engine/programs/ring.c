#include "engine/programs/ring.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>

#include "engine/system/loop.h"

struct Ring {
	struct ring_buffer *buffer;
	GSource *watch;
	RingHandler *handler;
	void *data;
	size_t capacity;
	size_t taken; /* by the current drain */
};

static int on_record(void *data, void *record, size_t size)
{
	Ring *ring = data;

	ring->handler(ring->data, record, size);
	ring->taken += size;
	return ring->taken < ring->capacity ? 0 : -EAGAIN;
}

Ring *ring_new(int map_fd, RingHandler *handler, void *data)
{
	struct bpf_map_info info = {0};
	uint32_t length = sizeof(info);

	if (bpf_obj_get_info_by_fd(map_fd, &info, &length) != 0)
		return NULL;

	Ring *ring = g_new(Ring, 1);

	*ring = (Ring){.handler = handler, .data = data, .capacity = info.max_entries};
	ring->buffer = ring_buffer__new(map_fd, on_record, ring, NULL);
	if (!ring->buffer)
		g_clear_pointer(&ring, g_free);
	return ring;
}

void ring_free(Ring *ring)
{
	if (!ring)
		return;
	loop_cancel(&ring->watch);
	ring_buffer__free(ring->buffer);
	g_free(ring);
}

void ring_drain(Ring *ring)
{
	ring->taken = 0;
	ring_buffer__consume(ring->buffer);
}

static void on_wake_up(void *ring)
{
	ring_drain(ring);
}

void ring_watch(Ring *ring, GMainContext *context)
{
	ring->watch = loop_watch(context, ring_buffer__epoll_fd(ring->buffer), on_wake_up, ring);
}
