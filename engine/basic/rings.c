#include "engine/basic/rings.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

#include "engine/programs/perf_events.h"
#include "engine/system/arrays.h"
#include "engine/system/loop.h"

#define POLL_MS 20
/* For the records of programs that have found room and have not yet written them. */
#define SPARE_BYTES 16384
/* Beyond this the rings are left to fill, and the kernel counts what it drops. */
#define QUEUE_BYTES_MAX (64 << 20)

typedef struct {
	RingKind kind;
	int cpu;
	int fd;
	struct perf_event_mmap_page *page;
	size_t mapped_bytes;
	uint64_t head;
	uint64_t allowed;
	Captured *next; /* read, but not yet queued */
} Ring;

struct Rings {
	pthread_mutex_t lock;
	GArray *rings; /* those of stacks come last */
	GQueue queue;
	size_t queued_bytes;
	int allowed_fd;
	int wake_up_fd;
	int stop_fd;
	GThread *pump;
};

static void unlock(Rings *const *rings)
{
	pthread_mutex_unlock(&(*rings)->lock);
}

/* Until the end of the function. */
#define HOLD_LOCK(rings)                                                                                     \
	__attribute__((cleanup(unlock), unused)) Rings *const locked =                                           \
		(pthread_mutex_lock(&(rings)->lock), (rings))

static uint64_t read_number(PerfCursor *cursor, size_t size)
{
	uint64_t number = 0;

	perf_cursor_read(cursor, &number, size);
	return number;
}

static Captured *captured_new(size_t size)
{
	Captured *captured = g_malloc(sizeof(Captured) + size);

	captured->size = size;
	return captured;
}

static Captured *read_raw(PerfCursor *cursor)
{
	Captured *captured = captured_new(read_number(cursor, sizeof(uint32_t)));

	perf_cursor_read(cursor, captured->bytes, captured->size);
	return captured;
}

static Captured *read_stack(PerfCursor *cursor)
{
	StackSample sample = {0};

	for (uint64_t left = read_number(cursor, sizeof(uint64_t)); left > 0; left--) {
		uint64_t frame = read_number(cursor, sizeof(uint64_t));

		if (frame < PERF_CONTEXT_MAX && sample.kernel_depth < KERNEL_FRAMES_MAX)
			sample.kernel_frames[sample.kernel_depth++] = frame;
	}

	g_autofree Captured *raw = read_raw(cursor);
	const struct captured_stack *own = (const struct captured_stack *)raw->bytes;
	uint64_t abi = read_number(cursor, sizeof(uint64_t));

	sample.header = own->header;
	for (int i = 0; abi != PERF_SAMPLE_REGS_ABI_NONE && i < __builtin_popcountll(SAMPLED_REGISTERS.mask); i++)
		sample.registers[SAMPLED_REGISTERS.words[i]] = read_number(cursor, sizeof(uint64_t));
	/* No 64-bit program has such registers, on either processor. */
	if (abi == PERF_SAMPLE_REGS_ABI_32)
		memset(sample.registers, 0xff, sizeof(sample.registers));

	uint64_t room = read_number(cursor, sizeof(uint64_t));
	uint64_t length =
		room ? read_number(&(PerfCursor){cursor->page, cursor->position + room}, sizeof(uint64_t)) : 0;
	Captured *captured = captured_new(sizeof(sample) + CAPTURE_RED_ZONE + length);
	StackSample *whole = memcpy(captured->bytes, &sample, sizeof(sample));

	whole->length = CAPTURE_RED_ZONE + length;
	memcpy(whole->bytes, own->red_zone, CAPTURE_RED_ZONE);
	perf_cursor_read(cursor, whole->bytes + CAPTURE_RED_ZONE, length);
	return captured;
}

/* NULL if the ring is empty. */
static const struct capture_header *peek(Ring *ring)
{
	while (!ring->next && ring->page->data_tail < ring->head) {
		PerfCursor cursor = {ring->page, ring->page->data_tail};
		struct perf_event_header header;

		perf_cursor_read(&cursor, &header, sizeof(header));
		if (header.type == PERF_RECORD_SAMPLE)
			ring->next = ring->kind == RING_OF_STACKS ? read_stack(&cursor) : read_raw(&cursor);
		__atomic_store_n(&ring->page->data_tail, ring->page->data_tail + header.size, __ATOMIC_RELEASE);
	}
	return ring->next ? (const struct capture_header *)ring->next->bytes : NULL;
}

static bool comes_before(const struct capture_header *a, const struct capture_header *b)
{
	return a->time_ns != b->time_ns ? a->time_ns < b->time_ns : a->part < b->part;
}

/* A stack that finds no room is missed by its handler, so that ring needs no account. */
static void give_room(const Rings *rings, Ring *ring)
{
	uint64_t allowed = ring->page->data_tail + ring->page->data_size - SPARE_BYTES;
	uint32_t index = CAPTURE_RING(ring->cpu, ring->kind == RING_OF_TASK_CHANGES);

	if (ring->kind != RING_OF_STACKS && allowed != ring->allowed &&
	    bpf_map_update_elem(rings->allowed_fd, &index, &allowed, BPF_ANY) == 0)
		ring->allowed = allowed;
}

/* Whatever led to a hit from before `now_ns` was written by then, whichever CPU it was on. */
void rings_pump(Rings *rings)
{
	HOLD_LOCK(rings);
	g_autoptr(GPtrArray) active = g_ptr_array_new();
	uint64_t now_ns = loop_now_ns();

	ARRAY_FOREACH (Ring, ring, rings->rings) {
		ring->head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
		if (peek(ring))
			g_ptr_array_add(active, ring);
	}
	while (active->len > 0 && rings->queued_bytes < QUEUE_BYTES_MAX) {
		guint first = 0;

		for (guint i = 1; i < active->len; i++)
			first = comes_before(peek(active->pdata[i]), peek(active->pdata[first])) ? i : first;

		Ring *ring = active->pdata[first];

		if (peek(ring)->time_ns > now_ns)
			break;
		rings->queued_bytes += ring->next->size;
		g_queue_push_tail(&rings->queue, g_steal_pointer(&ring->next));
		if (!peek(ring))
			g_ptr_array_remove_index_fast(active, first);
	}
	ARRAY_FOREACH (Ring, ring, rings->rings)
		give_room(rings, ring);
}

Captured *rings_take(Rings *rings, uint64_t before_ns)
{
	HOLD_LOCK(rings);
	const Captured *oldest = g_queue_peek_head(&rings->queue);

	if (!oldest || ((const struct capture_header *)oldest->bytes)->time_ns > before_ns)
		return NULL;
	rings->queued_bytes -= oldest->size;
	return g_queue_pop_head(&rings->queue);
}

static void *keep_pumping(void *data)
{
	Rings *rings = data;
	g_autoptr(GArray) fds = g_array_new(FALSE, FALSE, sizeof(struct pollfd));

	g_array_append_vals(fds, &(struct pollfd){rings->stop_fd, POLLIN, 0}, 1);
	while (!g_array_index(fds, struct pollfd, 0).revents) {
		rings_pump(rings);
		pthread_mutex_lock(&rings->lock);
		if (rings->queue.length > 0)
			rings_wake(rings);
		while (fds->len <= rings->rings->len)
			g_array_append_vals(
				fds, &(struct pollfd){g_array_index(rings->rings, Ring, fds->len - 1).fd, POLLIN, 0}, 1);
		pthread_mutex_unlock(&rings->lock);
		poll((struct pollfd *)fds->data, fds->len, POLL_MS);
	}
	return NULL;
}

static void ring_clear(void *data)
{
	Ring *ring = data;

	munmap(ring->page, ring->mapped_bytes);
	close(ring->fd);
	g_free(ring->next);
}

Rings *rings_new(int allowed_fd)
{
	Rings *rings = g_new0(Rings, 1);

	rings->rings = g_array_new(FALSE, FALSE, sizeof(Ring));
	g_array_set_clear_func(rings->rings, ring_clear);
	pthread_mutex_init(&rings->lock, NULL);
	rings->allowed_fd = allowed_fd;
	rings->wake_up_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	rings->stop_fd = eventfd(0, EFD_CLOEXEC);
	return rings;
}

void rings_free(Rings *rings)
{
	eventfd_write(rings->stop_fd, 1);
	g_clear_pointer(&rings->pump, g_thread_join);
	close(rings->stop_fd);
	close(rings->wake_up_fd);
	g_array_unref(rings->rings);
	g_queue_clear_full(&rings->queue, g_free);
	g_free(rings);
}

/* A power of two: the kind's memory shared among the CPUs, within bounds. */
static uint32_t ring_bytes(RingKind kind, int cpus)
{
	static const struct {
		uint32_t most, least, for_all;
	} sizes[] = {
		[RING_OF_HITS] = {8 << 20, 512 << 10, 16 << 20},
		[RING_OF_TASK_CHANGES] = {256 << 10, 256 << 10, 0},
		[RING_OF_STACKS] = {32 << 20, 2 << 20, 64 << 20},
	};
	uint32_t bytes = sizes[kind].most;

	while (bytes > sizes[kind].least && bytes > sizes[kind].for_all / cpus)
		bytes /= 2;
	return bytes;
}

/* A new child waits for its probes, so a change of tasks wakes the reader at once. */
static struct perf_event_attr describe_ring(RingKind kind, uint32_t bytes)
{
	bool has_stacks = kind == RING_OF_STACKS;

	return (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_BPF_OUTPUT,
		.sample_period = 1,
		.sample_type =
			PERF_SAMPLE_RAW |
			(has_stacks ? PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER : 0),
		.exclude_callchain_user = 1,
		.sample_regs_user = has_stacks ? SAMPLED_REGISTERS.mask : 0,
		.sample_stack_user = has_stacks ? STACK_COPY_BYTES : 0,
		.watermark = 1,
		.wakeup_watermark = kind == RING_OF_TASK_CHANGES ? 1 : bytes / 16,
	};
}

bool rings_open(Rings *rings, RingKind kind, int map_fd)
{
	HOLD_LOCK(rings);
	uint32_t bytes = ring_bytes(kind, (int)sysconf(_SC_NPROCESSORS_ONLN));

	for (int cpu = 0; cpu < libbpf_num_possible_cpus(); cpu++) {
		Ring ring = {kind, cpu, perf_open(describe_ring(kind, bytes), -1, cpu),
		             .mapped_bytes = bytes + (size_t)getpagesize()};

		if (ring.fd < 0 && errno == ENODEV)
			continue;
		if (ring.fd < 0)
			return false;
		ring.page = mmap(NULL, ring.mapped_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, ring.fd, 0);
		if (ring.page == MAP_FAILED) {
			close(ring.fd);
			return false;
		}
		give_room(rings, &ring);
		g_array_append_val(rings->rings, ring);
		if (bpf_map_update_elem(map_fd, &cpu, &ring.fd, BPF_ANY) != 0)
			return false;
	}
	if (!rings->pump && rings->stop_fd >= 0 && rings->wake_up_fd >= 0)
		rings->pump = g_thread_try_new("pump", keep_pumping, rings, NULL);
	return rings->pump;
}

int rings_wake_up_fd(const Rings *rings)
{
	return rings->wake_up_fd;
}

void rings_wake(const Rings *rings)
{
	eventfd_write(rings->wake_up_fd, 1);
}

void rings_note_wake_up(const Rings *rings)
{
	eventfd_read(rings->wake_up_fd, &(eventfd_t){0});
}
