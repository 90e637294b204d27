#include "engine/target/mapping_feed.h"

#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <time.h>
#include <unistd.h>

#include "engine/programs/perf_events.h"
#include "engine/system/loop.h"
#include "engine/system/procfs.h"

#define BUFFER_PAGES 32
/* Each thread takes an event on each CPU. Past this many, /proc is read instead. */
#define EVENTS_MAX 4096

/* An event of our own holds each CPU's buffer, so that it outlasts the threads that write to it. */
typedef struct {
	int cpu;
	int fd;
	struct perf_event_mmap_page *header;
	GSource *watch;
} Buffer;

struct MappingFeed {
	GMainContext *context;
	FeedHandler *handler;
	void *data;
	GArray *buffers;
	GArray *events; /* descriptors */
};

typedef struct {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t start, length, offset;
	uint32_t major, minor;
	uint64_t inode, generation;
	uint32_t protection, flags;
	char path[];
} MmapRecord;

typedef struct {
	struct perf_event_header header;
	uint32_t pid, parent;
} TaskRecord;

static size_t buffer_bytes(void)
{
	return (BUFFER_PAGES + 1) * (size_t)getpagesize();
}

static int open_event(struct perf_event_attr wanted, pid_t thread, int cpu)
{
	wanted.type = PERF_TYPE_SOFTWARE;
	wanted.config = PERF_COUNT_SW_DUMMY;
	wanted.sample_type = PERF_SAMPLE_TIME;
	wanted.sample_id_all = 1;
	wanted.use_clockid = 1;
	wanted.clockid = CLOCK_MONOTONIC;
	wanted.watermark = 1;
	wanted.wakeup_watermark = 1;
	return perf_open(wanted, thread, cpu);
}

static void on_readable(void *feed)
{
	mapping_feed_drain(feed);
}

static void open_buffers(MappingFeed *feed)
{
	for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++) {
		Buffer buffer = {.cpu = cpu, .fd = open_event((struct perf_event_attr){.disabled = 1}, 0, cpu)};

		if (buffer.fd < 0)
			continue;
		buffer.header = mmap(NULL, buffer_bytes(), PROT_READ | PROT_WRITE, MAP_SHARED, buffer.fd, 0);
		if (buffer.header == MAP_FAILED) {
			close(buffer.fd);
			continue;
		}
		buffer.watch = loop_watch(feed->context, buffer.fd, on_readable, feed);
		g_array_append_val(feed->buffers, buffer);
	}
}

static void buffer_clear(void *data)
{
	Buffer *buffer = data;

	loop_cancel(&buffer->watch);
	munmap(buffer->header, buffer_bytes());
	close(buffer->fd);
}

static void event_clear(void *fd)
{
	close(*(int *)fd);
}

MappingFeed *mapping_feed_new(GMainContext *context, FeedHandler *handler, void *data)
{
	MappingFeed *feed = g_new(MappingFeed, 1);

	*feed = (MappingFeed){.context = context, .handler = handler, .data = data};
	feed->buffers = g_array_new(FALSE, FALSE, sizeof(Buffer));
	g_array_set_clear_func(feed->buffers, buffer_clear);
	feed->events = g_array_new(FALSE, FALSE, sizeof(int));
	g_array_set_clear_func(feed->events, event_clear);
	return feed;
}

void mapping_feed_free(MappingFeed *feed)
{
	if (!feed)
		return;
	g_array_unref(feed->events);
	g_array_unref(feed->buffers);
	g_free(feed);
}

static bool follow_thread(MappingFeed *feed, pid_t thread, bool children)
{
	struct perf_event_attr wanted = {.mmap = 1, .mmap2 = 1, .comm = 1, .comm_exec = 1, .task = 1};

	wanted.inherit = thread > 0;
	wanted.inherit_thread = thread > 0 && !children;
	if (feed->buffers->len == 0)
		open_buffers(feed);
	if (feed->buffers->len == 0 || feed->events->len + feed->buffers->len > EVENTS_MAX)
		return false;
	for (guint i = 0; i < feed->buffers->len; i++) {
		const Buffer *buffer = &g_array_index(feed->buffers, Buffer, i);
		int fd = open_event(wanted, thread, buffer->cpu);

		if (fd < 0)
			return false;
		g_array_append_val(feed->events, fd);
		if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, buffer->fd) != 0)
			return false;
	}
	return true;
}

bool mapping_feed_follow(MappingFeed *feed, uint32_t pid, bool children)
{
	g_autoptr(GArray) threads = procfs_list_threads(pid);
	bool whole = true;

	for (guint i = 0; i < threads->len; i++)
		whole &= follow_thread(feed, (pid_t)g_array_index(threads, uint32_t, i), children);
	return whole;
}

bool mapping_feed_follow_everything(MappingFeed *feed)
{
	return follow_thread(feed, -1, true);
}

static MappedCode code_of(const MmapRecord *record)
{
	char *path = g_strdup(record->path);

	procfs_drop_deleted_mark(path);
	return (MappedCode){
		.start = record->start,
		.end = record->start + record->length,
		.offset = record->offset,
		.device = makedev(record->major, record->minor),
		.inode = record->inode,
		.executable = true,
		.writable = record->protection & PROT_WRITE,
		.shared = record->flags & MAP_SHARED,
		.path = path,
	};
}

static void decode(const struct perf_event_header *header, GArray *records)
{
	const TaskRecord *task = (const TaskRecord *)header;
	FeedRecord record = {.pid = task->pid};

	memcpy(&record.time_ns, (const char *)header + header->size - sizeof(uint64_t), sizeof(uint64_t));
	if (header->type == PERF_RECORD_MMAP2) {
		record.kind = FEED_MAPPED;
		record.code = code_of((const MmapRecord *)header);
	} else if (header->type == PERF_RECORD_FORK && task->pid != task->parent) {
		record.kind = FEED_FORKED;
		record.parent = task->parent;
	} else if (header->type == PERF_RECORD_COMM && header->misc & PERF_RECORD_MISC_COMM_EXEC) {
		record.kind = FEED_EXECUTED;
	} else if (header->type == PERF_RECORD_LOST) {
		record.kind = FEED_GAP;
	} else {
		return;
	}
	g_array_append_val(records, record);
}

static void read_buffer(const Buffer *buffer, GArray *records)
{
	struct perf_event_mmap_page *header = buffer->header;
	uint64_t head = __atomic_load_n(&header->data_head, __ATOMIC_ACQUIRE);
	size_t length = head - header->data_tail;

	if (length == 0)
		return;

	g_autofree char *bytes = g_malloc(length);

	perf_cursor_read(&(PerfCursor){header, header->data_tail}, bytes, length);
	__atomic_store_n(&header->data_tail, head, __ATOMIC_RELEASE);
	for (size_t at = 0; at < length;) {
		const struct perf_event_header *record = (const void *)(bytes + at);

		decode(record, records);
		at += record->size;
	}
}

static int compare_times(const void *left, const void *right)
{
	const FeedRecord *a = left;
	const FeedRecord *b = right;

	return (a->time_ns > b->time_ns) - (a->time_ns < b->time_ns);
}

void mapping_feed_drain(MappingFeed *feed)
{
	g_autoptr(GArray) records = g_array_new(FALSE, FALSE, sizeof(FeedRecord));

	/* Twice, for a process that wrote to one buffer and then another while they were being read. */
	for (guint i = 0; i < 2 * feed->buffers->len; i++)
		read_buffer(&g_array_index(feed->buffers, Buffer, i % feed->buffers->len), records);
	g_array_sort(records, compare_times);
	for (guint i = 0; i < records->len; i++) {
		FeedRecord *record = &g_array_index(records, FeedRecord, i);

		feed->handler(feed->data, record);
		g_free(record->code.path);
	}
}
